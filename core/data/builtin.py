"""The built-in problems: Boolean functions of n inputs, and the textbook's restaurant."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.dataset import Dataset, Feature, Label, Target, numbered_features

MAX_INPUTS = 1000
MAX_LISTED_ROWS = 2**20
NAMES = "majority-N, parity-N, and-N, or-N, xor-N, restaurant, restaurant-all, restaurant-N"

Codes = NDArray[np.uint8]
_OF_ONES: dict[str, Callable[[NDArray[Any], int], NDArray[np.bool_]]] = {
    "majority": lambda ones, n: 2 * ones > n,
    "parity": lambda ones, n: ones % 2 == 1,
    "xor": lambda ones, n: ones % 2 == 1,
    "and": lambda ones, n: ones == n,
    "or": lambda ones, n: ones > 0,
}
_USUAL_INPUTS = {"majority": 3, "parity": 3, "xor": 2, "and": 2, "or": 2}
_NAME = re.compile(rf"({'|'.join(_OF_ONES)}|restaurant)(?:-([0-9]{{1,9}}|all))?")


@dataclass(frozen=True)
class BuiltIn:
    """A known function of discrete inputs, from which any number of examples can be drawn."""

    name: str
    features: tuple[Feature, ...]
    target: str
    classes: tuple[Label, Label]
    truth: Callable[[Codes], NDArray[np.bool_]]
    rows: int
    """The length of `dataset()`."""
    fixed: Callable[["BuiltIn"], Dataset]
    integer_coded: bool = False

    @property
    def levels(self) -> list[int]:
        """How many values each feature takes."""
        return [len(feature.categories or (0, 1)) for feature in self.features]

    @property
    def population(self) -> int:
        """How many different inputs there are: the length of `everything()`."""
        return math.prod(self.levels)

    def dataset(self) -> Dataset:
        """What the name stands for when a job wants one table."""
        return self.fixed(self)

    def sample(self, rows: int, random: np.random.Generator) -> Dataset:
        """Independent rows, with each feature uniform over its values."""
        return self.labelled(random.integers(self.levels, size=(rows, len(self.features))))

    def everything(self) -> Dataset:
        """Every input once, with the first feature changing slowest, as in a truth table."""
        return self.labelled(np.indices(self.levels, np.uint8).reshape(len(self.features), -1).T)

    def labelled(self, codes: NDArray[Any]) -> Dataset:
        answers = self.truth(codes).astype(np.int32)
        numbers = answers.astype(np.float64) if self.classes == (0, 1) else None
        return Dataset(
            self.features,
            np.ascontiguousarray(codes, np.float64),
            Target(self.target, self.classes, answers, numbers),
            integer_coded=self.integer_coded,
        )


def find(name: str, field: str) -> BuiltIn | None:
    """None if no built-in problem has such a name. Raises `Refusal` if its size is wrong."""
    if not (match := _NAME.fullmatch(name.lower())):
        return None
    family, size = match.groups()
    if family == "restaurant":
        return _restaurant(match[0], size, field)
    if size == "all":
        return None
    inputs = int(size or _USUAL_INPUTS[family])
    if not 1 <= inputs <= MAX_INPUTS:
        raise Refusal(f"{family}-N takes 1 to {MAX_INPUTS} inputs", field)
    return BuiltIn(
        match[0],
        numbered_features(inputs),
        family,
        (0, 1),
        lambda codes: _OF_ONES[family](codes.sum(axis=1, dtype=np.int64), inputs),
        2**inputs,
        BuiltIn.everything,
    )


def _restaurant(name: str, size: str | None, field: str) -> BuiltIn:
    fixed: Callable[[BuiltIn], Dataset]
    if size is None:
        rows, fixed = len(_TEXTBOOK_ROWS), lambda it: it.labelled(_TEXTBOOK_ROWS)
    elif size == "all":
        rows, fixed = math.prod(map(len, _ATTRIBUTES.values())), BuiltIn.everything
    elif 1 <= int(size) <= MAX_LISTED_ROWS:
        rows, fixed = int(size), lambda it: it.sample(it.rows, np.random.default_rng(0))
    else:
        raise Refusal(f"restaurant-N takes 1 to {MAX_LISTED_ROWS} rows", field)
    features = tuple(Feature(name, values) for name, values in _ATTRIBUTES.items())
    return BuiltIn(name, features, "WillWait", ("No", "Yes"), _will_wait, rows, fixed, True)


# Whether to wait for a table: Russell and Norvig, Artificial Intelligence, chapter 18.
_NO_YES = ("No", "Yes")
_ATTRIBUTES = {
    "Alternate": _NO_YES,
    "Bar": _NO_YES,
    "Fri/Sat": _NO_YES,
    "Hungry": _NO_YES,
    "Patrons": ("None", "Some", "Full"),
    "Price": ("$", "$$", "$$$"),
    "Raining": _NO_YES,
    "Reservation": _NO_YES,
    "Type": ("French", "Italian", "Thai", "Burger"),
    "WaitEstimate": ("0-10", "10-30", "30-60", ">60"),
}
_TEXTBOOK = """\
Yes No  No  Yes Some $$$ No  Yes French  0-10
Yes No  No  Yes Full $   No  No  Thai    30-60
No  Yes No  No  Some $   No  No  Burger  0-10
Yes No  Yes Yes Full $   Yes No  Thai    10-30
Yes No  Yes No  Full $$$ No  Yes French  >60
No  Yes No  Yes Some $$  Yes Yes Italian 0-10
No  Yes No  No  None $   Yes No  Burger  0-10
No  No  No  Yes Some $$  Yes Yes Thai    0-10
No  Yes Yes No  Full $   Yes No  Burger  >60
Yes Yes Yes Yes Full $$$ No  Yes Italian 10-30
No  No  No  No  None $   No  No  Thai    0-10
Yes Yes Yes Yes Full $   No  No  Burger  30-60
"""

_TEXTBOOK_ROWS = np.array(
    [list(map(tuple.index, _ATTRIBUTES.values(), line.split())) for line in _TEXTBOOK.splitlines()]
)


def _will_wait(codes: NDArray[Any]) -> NDArray[np.bool_]:
    """The true tree, on rows of category codes."""

    def has(name: str, value: str = "Yes") -> NDArray[np.bool_]:
        column = codes[:, list(_ATTRIBUTES).index(name)]
        return np.asarray(column == _ATTRIBUTES[name].index(value))

    short_wait = ~has("Hungry") | ~has("Alternate") | has("Raining")
    long_wait = np.where(has("Alternate"), has("Fri/Sat"), has("Reservation") | has("Bar"))
    when_full = (
        has("WaitEstimate", "0-10")
        | has("WaitEstimate", "10-30") & short_wait
        | has("WaitEstimate", "30-60") & long_wait
    )
    return np.asarray(has("Patrons", "Some") | has("Patrons", "Full") & when_full)
