"""An arrangement, as rows without denominators."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.exact.algebraic import Algebraic, Real, field_degree
from core.exact.integers import Integers, integers, primitive
from core.regions.modular import roots_in

MAX_NUMBERS = 1_000_000
"""Coefficients in one arrangement. Reading that many takes seconds, before any estimate."""
MAX_IRRATIONAL_WORK = 4_000_000
"""The same when some are irrational, times the square of their field's degree."""
MAX_ROW_BITS = 1 << 17
"""Of a row's common denominator: about 40,000 digits."""


@dataclass(frozen=True, eq=False)
class Arrangement:
    rows: Integers
    """(a1, …, ad, b) for a·x = b, in the order and with the signs given. No a is zero.

    An irrational entry is an `Algebraic` with whole coefficients."""
    variables: list[str] | None = None

    @classmethod
    def of(
        cls,
        rows: Sequence[Sequence[Real]],
        dimension: int,
        field: str,
        variables: list[str] | None = None,
    ) -> "Arrangement":
        """Clear the denominators. Refusals name a row of `field`."""
        cleared = [_cleared(row, f"{field}[{index}]") for index, row in enumerate(rows)]
        table = np.array(cleared, object).reshape(len(rows), dimension + 1)
        try:
            degree = field_degree(roots_in(table))
        except ValueError as error:
            raise Refusal(str(error), field) from None
        if degree == 1:
            return cls(primitive(integers(table)), variables)
        if table.size * degree**2 > MAX_IRRATIONAL_WORK:
            most = MAX_IRRATIONAL_WORK // degree**2
            raise Refusal(
                f"with roots of degree {degree}, at most {most:,} numbers are read", field
            )
        return cls(table, variables)

    @functools.cached_property
    def is_rational(self) -> bool:
        return not roots_in(self.rows)

    @property
    def dimension(self) -> int:
        return int(self.rows.shape[1]) - 1

    @functools.cached_property
    def distinct(self) -> NDArray[np.int64]:
        """The rows that repeat no earlier hyperplane, whatever its scale or sign."""
        leading = self.rows[np.arange(len(self.rows)), (self.rows != 0).argmax(axis=1)]
        scales = np.sign(leading) if self.is_rational else Fraction(1) / leading
        first: dict[tuple[Real, ...], int] = {}
        for index, row in enumerate((self.rows * scales[:, None]).tolist()):
            first.setdefault(tuple(row), index)
        return np.array(list(first.values()), np.int64)


def perceptron_variables(inputs: int) -> list[str]:
    return [*(f"w{index + 1}" for index in range(inputs)), "θ"]


def refuse_if_too_many(numbers: int, field: str) -> None:
    if numbers > MAX_NUMBERS:
        raise Refusal(
            f"this makes {numbers:,} coefficients, and at most {MAX_NUMBERS:,} are read; "
            "give fewer hyperplanes or dimensions",
            field,
        )


def _cleared(row: Sequence[Real], field: str) -> list[Real]:
    if not any(row[:-1]):
        holds = "nowhere" if row[-1] else "everywhere"
        raise Refusal(
            f"every variable's coefficient is zero, so this holds {holds} and is not a "
            "hyperplane; correct it or leave it out",
            field,
        )
    common = 1
    for denominator in {number.denominator for number in row}:
        if (common := math.lcm(common, denominator)).bit_length() > MAX_ROW_BITS:
            raise Refusal("its common denominator has about 40,000 digits or more; round it", field)
    return [
        x * common if isinstance(x, Algebraic) else x.numerator * (common // x.denominator)
        for x in row
    ]
