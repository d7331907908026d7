"""The ways to give an arrangement, which `regions.count` and `regions.list` share."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.reader import Exact
from core.regions import families
from core.regions.arrangement import Arrangement, perceptron_variables, refuse_if_too_many
from core.regions.families import Family

MAX_DIMENSION = 100_000
MAX_CHARACTERS = 1_000_000
"""Of all the equations together."""
_SOURCES = ("hyperplanes", "equations", "points", "family")


def _not_too_many(rows: object) -> object:
    """Checked before the numbers are read, which is the slow part."""
    if isinstance(rows, list):
        try:
            refuse_if_too_many(sum(len(row) if isinstance(row, list) else 1 for row in rows), "")
        except Refusal as refusal:
            raise ValueError(refusal.message) from None
    return rows


Matrix = Annotated[list[list[Exact]], BeforeValidator(_not_too_many)]


class ArrangementParams(Strict):
    hyperplanes: Matrix | None = None
    """Rows [a1, …, ad, b], each for a·x = b."""
    equations: list[Annotated[str, StringConstraints(max_length=100_000)]] | None = None
    """Linear equations as typed, such as `x + 2y = 1/2`."""
    points: Matrix | None = None
    """Each point x gives the hyperplane w·x = θ, so a region is a labelling by a perceptron."""
    family: Family | None = None
    n: int | None = Field(None, ge=0, le=1000)
    """The family's size: its inputs for `threshold`, and otherwise its dimension."""
    variables: list[Name] | None = Field(None, max_length=MAX_DIMENSION)
    """The coordinates of `equations`, in order. By default, those that occur, alphabetically."""
    dimension: int | None = Field(None, ge=0, le=MAX_DIMENSION)
    """Of `hyperplanes` or `points`. Needed only if there are none; otherwise it is checked."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [source for source in _SOURCES if getattr(self, source) is not None]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of hyperplanes, equations, points or family{found}")
        return self

    def check(self) -> None:
        """Refuse fields that do not go together."""
        if self.family and self.n is None:
            raise Refusal("is required with `family`", "n")
        if not self.family and self.n is not None:
            raise Refusal("goes only with `family`; leave it out", "n")
        if self.n == 0 and self.family != "threshold":
            raise Refusal(f"should be at least 1 for the {self.family} family", "n")
        if self.variables is not None and self.equations is None:
            raise Refusal("goes only with `equations`; leave it out", "variables")
        if self.dimension is not None and self.hyperplanes is None and self.points is None:
            raise Refusal("goes only with `hyperplanes` or `points`; leave it out", "dimension")

    @functools.cached_property
    def arrangement(self) -> Arrangement:
        """Raises `Refusal`, naming the row."""
        self.check()
        if self.family and self.n is not None:
            return families.arrangement(self.family, self.n)
        if self.equations is not None:
            if sum(map(len, self.equations)) > MAX_CHARACTERS:
                message = f"at most {MAX_CHARACTERS:,} characters are read; send `hyperplanes`"
                raise Refusal(message, "equations")
            return from_equations(self.equations, self.variables)
        if self.points is not None:
            inputs = self._width(self.points, "points", extra=0)
            rows = [[*point, Fraction(-1), Fraction(0)] for point in self.points]
            return Arrangement.of(rows, inputs + 1, "points", perceptron_variables(inputs))
        rows = self.hyperplanes or []
        return Arrangement.of(rows, self._width(rows, "hyperplanes", extra=1), "hyperplanes")

    def _width(self, rows: list[list[Fraction]], field: str, extra: int) -> int:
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


def from_equations(equations: Sequence[str], variables: Sequence[str] | None = None) -> Arrangement:
    """Without `variables`, those that occur are taken in alphabetical order, x2 before x10."""
    from core.exact.linear import CONSTANT, in_natural_order, read_equation

    forms = []
    for index, text in enumerate(equations):
        try:
            forms.append(read_equation(text))
        except ValueError as error:
            raise Refusal(str(error), f"equations[{index}]") from None
    if variables is None:
        variables = in_natural_order({name for form in forms for name in form} - {CONSTANT})
    if len(known := {*variables, CONSTANT}) <= len(variables):
        raise Refusal("a name appears twice; give each once", "variables")
    refuse_if_too_many(len(forms) * len(known), "equations")
    for index, form in enumerate(forms):
        if unknown := form.keys() - known:
            message = f"{min(unknown)[:40]!r} is not among `variables`; add it there"
            raise Refusal(message, f"equations[{index}]")
    rows = [[*(form.get(name, 0) for name in variables), -form.get(CONSTANT, 0)] for form in forms]
    return Arrangement.of(rows, len(variables), "equations", list(variables))
