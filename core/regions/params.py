"""The ways to give an arrangement, which `regions.count` and `regions.list` share."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import core_schema

from core.base.alternatives import alternatives
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.algebraic import Real, real_root
from core.exact.reader import Exact, to_fraction
from core.regions import coxeter, families
from core.regions.arrangement import Arrangement, perceptron_variables, refuse_if_too_many
from core.regions.coxeter import CoxeterType
from core.regions.families import Family
from linsep.codec import Json, exact_text

MAX_DIMENSION = 100_000
MAX_CHARACTERS = 1_000_000
"""Of all the equations together."""
MAX_NUMBER_CHARACTERS = 2000
_IRRATIONAL = re.compile(r"(?![eE][-+]?\d)[^\W\d]|[√^*(]")
_CONSTANT_LETTERS = {"e": {"d", "f"}, "i": {"h", "j"}}
"""Each is a variable when a neighbour in the alphabet is one too."""
_SOURCES = ("hyperplanes", "equations", "points", "family")


def _not_too_many(rows: object) -> object:
    """Checked before the numbers are read, which is the slow part."""
    if isinstance(rows, list):
        try:
            refuse_if_too_many(sum(len(row) if isinstance(row, list) else 1 for row in rows), "")
        except Refusal as refusal:
            raise ValueError(refusal.message) from None
    return rows


class Formula(str):
    """Text such as `1 + sqrt(5)`, which waits until the `root` that it may name is known."""


def _coefficient(value: object) -> Fraction | Formula:
    try:
        return to_fraction(value)
    except ValueError:
        if (
            isinstance(value, str)
            and len(value) <= MAX_NUMBER_CHARACTERS
            and _IRRATIONAL.search(value)
        ):
            return Formula(value)
        raise


Coefficient = Annotated[
    Fraction | Formula,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(_coefficient)),
    PlainSerializer(lambda value: str(value) if isinstance(value, str) else exact_text(value)),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]}),
]
Matrix = Annotated[list[list[Coefficient]], BeforeValidator(_not_too_many)]


class NamedRoot(Strict):
    name: Annotated[str, StringConstraints(pattern=r"^[^\W\d_]\w{0,39}$")]
    polynomial: list[Annotated[int, Field(gt=-(10**24), lt=10**24)]] = Field(max_length=33)
    """Integer coefficients, highest degree first: [1, 0, 0, -2] is x³ - 2."""
    near: Exact | None = None
    """Which real root is meant. By default the greatest."""


class ArrangementParams(Strict):
    model_config = alternatives(
        "Given as",
        "equations variables root",
        "hyperplanes dimension root",
        "points dimension root",
        "family n type",
    )

    hyperplanes: Matrix | None = None
    """Rows [a1, …, ad, b], each for a·x = b."""
    equations: list[Annotated[str, StringConstraints(max_length=100_000)]] | None = None
    """Linear equations as typed, such as `x + 2y = 1/2`."""
    points: Matrix | None = None
    """Each point x gives the hyperplane w·x = θ, so a region is a labelling by a perceptron."""
    family: Family | None = None
    n: int | None = Field(None, ge=0, le=1000)
    """The family's size: its inputs for `threshold`, and otherwise its dimension."""
    type: CoxeterType | None = None
    """Of the `coxeter` family, in place of `n`: such as `B4`, `E8`, `H3` or `I2(7)`."""
    variables: list[Name] | None = Field(None, max_length=MAX_DIMENSION)
    """The coordinates of `equations`, in order. By default, those that occur, alphabetically."""
    dimension: int | None = Field(None, ge=0, le=MAX_DIMENSION)
    """Of `hyperplanes` or `points`. Needed only if there are none; otherwise it is checked."""
    root: NamedRoot | None = None
    """A name for a real root of a polynomial, which coefficients may then use."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [source for source in _SOURCES if getattr(self, source) is not None]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of hyperplanes, equations, points or family{found}")
        return self

    def check(self) -> None:
        """Refuse fields that do not go together."""
        if self.family == "coxeter" and (self.type is None or self.n is not None):
            raise Refusal('is required with this family, in place of `n`; such as "H3"', "type")
        if self.family != "coxeter" and self.type is not None:
            raise Refusal('goes only with "family": "coxeter"; leave it out', "type")
        if self.family and self.n is None and not self.type:
            raise Refusal("is required with `family`", "n")
        if not self.family and self.n is not None:
            raise Refusal("goes only with `family`; leave it out", "n")
        if self.n == 0 and self.family != "threshold":
            raise Refusal(f"should be at least 1 for the {self.family} family", "n")
        if self.root is not None and self.family:
            raise Refusal("does not go with `family`; leave it out", "root")
        if self.variables is not None and self.equations is None:
            raise Refusal("goes only with `equations`; leave it out", "variables")
        if self.dimension is not None and self.hyperplanes is None and self.points is None:
            raise Refusal("goes only with `hyperplanes` or `points`; leave it out", "dimension")

    @functools.cached_property
    def arrangement(self) -> Arrangement:
        """Raises `Refusal`, naming the row."""
        self.check()
        if self.type:
            return coxeter.arrangement(self.type)
        if self.family and self.n is not None:
            return families.arrangement(self.family, self.n)
        if self.equations is not None:
            _refuse_if_too_long(self.equations, "equations")
            return from_equations(self.equations, self.variables, self._known())
        if self.points is not None:
            inputs = self._width(self.points, "points", extra=0)
            rows = [
                [*point, Fraction(-1), Fraction(0)]
                for point in self._numbers(self.points, "points")
            ]
            return Arrangement.of(rows, inputs + 1, "points", perceptron_variables(inputs))
        given = self.hyperplanes or []
        dimension = self._width(given, "hyperplanes", extra=1)
        return Arrangement.of(self._numbers(given, "hyperplanes"), dimension, "hyperplanes")

    def _known(self) -> dict[str, Real]:
        if self.root is None:
            return {}
        if self.root.name in (self.variables or ()):
            raise Refusal("is also among `variables`; give it another name", "root.name")
        try:
            return {self.root.name: real_root(self.root.polynomial, self.root.near)}
        except ValueError as error:
            raise Refusal(str(error), "root.polynomial") from None

    def _numbers(self, rows: Matrix, field: str) -> list[list[Real]]:
        known, numbers = self._known(), {}
        texts = {
            x: (i, j) for i, row in enumerate(rows) for j, x in enumerate(row) if isinstance(x, str)
        }
        _refuse_if_too_long(texts, field)
        for text, (i, j) in texts.items():
            from core.exact.linear import read_real

            try:
                numbers[text] = read_real(text, known)
            except ValueError as error:
                raise Refusal(str(error), f"{field}[{i}][{j}]") from None
        return [[numbers[x] if isinstance(x, str) else x for x in row] for row in rows]

    def _width(self, rows: Matrix, field: str, extra: int) -> int:
        """The dimension of rows that hold `extra` numbers beyond their coordinates."""
        if rows and len(rows[0]) <= extra:
            form = "[a1, …, ad, b], for a·x = b" if extra else "the point's coordinates"
            raise Refusal(f"is too short; give {form}", f"{field}[0]")
        dimension, reason = self.dimension, f"`dimension` is {self.dimension}"
        if dimension is None:
            dimension, reason = len(rows[0]) - extra if rows else 0, "row 0 has"
        for index, row in enumerate(rows):
            if len(row) != dimension + extra:
                message = f"has {len(row)} numbers but should have {dimension + extra}, as {reason}"
                raise Refusal(message, f"{field}[{index}]")
        return dimension


def from_equations(
    equations: Sequence[str], variables: Sequence[str] | None = None, known: Mapping[str, Real] = {}
) -> Arrangement:
    """Without `variables`, those that occur are taken in alphabetical order, x2 before x10."""
    from core.exact.linear import CONSTANT, in_natural_order, read_equation

    forms, declared = [], set(variables or ())
    for index, text in enumerate(equations):
        try:
            forms.append(read_equation(text, declared, known))
        except ValueError as error:
            raise Refusal(str(error), f"equations[{index}]") from None
    if variables is None:
        variables = in_natural_order({name for form in forms for name in form} - {CONSTANT})
        for letter, neighbours in _CONSTANT_LETTERS.items():
            if letter in variables and not neighbours & {*variables}:
                message = f"{letter!r} may be a constant; if it is not, list the variables here"
                raise Refusal(message, "variables")
    if len(names := {*variables, CONSTANT}) <= len(variables):
        raise Refusal("a name appears twice; give each once", "variables")
    refuse_if_too_many(len(forms) * len(names), "equations")
    for index, form in enumerate(forms):
        if unknown := form.keys() - names:
            message = f"{min(unknown)[:40]!r} is not among `variables`; add it there"
            raise Refusal(message, f"equations[{index}]")
    rows = [[*(form.get(name, 0) for name in variables), -form.get(CONSTANT, 0)] for form in forms]
    return Arrangement.of(rows, len(variables), "equations", list(variables))


def as_run(params: Json, result: Json) -> Json:
    """The result's variables are the ones that the equations had, whatever they would be now."""
    is_typed = isinstance(params, dict) and params.get("equations") and result
    return params | {"variables": result.get("variables")} if is_typed else params


def _refuse_if_too_long(texts: Collection[str], field: str) -> None:
    if sum(map(len, texts)) > MAX_CHARACTERS:
        message = f"at most {MAX_CHARACTERS:,} characters are read; send `hyperplanes` as numbers"
        raise Refusal(message, field)


class RegionsCountParams(ArrangementParams):
    polynomial: bool = True
    """False asks for the count alone, which needs less memory for `threshold` and `resonance`."""
    faces: bool = False
    """Also give the faces of each dimension, and the flats of each rank."""
    symmetry: bool | None = None
    """By default symmetries are used where that is faster. True uses any that are found."""
    increments: bool = False
    """Also give the regions that each hyperplane adds to those before it."""
    estimate: bool = False
    """Sample the count and its cost in seconds, instead of counting."""
