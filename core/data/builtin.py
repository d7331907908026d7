"""The built-in problems: Boolean functions of n inputs, and the textbook's restaurant."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data import restaurant
from core.data.dataset import Dataset, Feature, numbered_features
from core.data.target import Label, Target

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
        rows, fixed = len(restaurant.EXAMPLES), lambda it: it.labelled(restaurant.EXAMPLES)
    elif size == "all":
        rows, fixed = restaurant.POPULATION, BuiltIn.everything
    elif 1 <= int(size) <= MAX_LISTED_ROWS:
        rows, fixed = int(size), lambda it: it.sample(it.rows, np.random.default_rng(0))
    else:
        raise Refusal(f"restaurant-N takes 1 to {MAX_LISTED_ROWS} rows", field)
    features, truth = restaurant.FEATURES, restaurant.will_wait
    return BuiltIn(name, features, "WillWait", ("No", "Yes"), truth, rows, fixed, True)
