"""Checks proofs about separability in exact arithmetic. There is no solver in here.

Weights prove that two classes are separable. A certificate proves that they are not: it puts
multipliers on some firing rows and some silent rows, such that both sides have the same total and
the same weighted sum of inputs. Adding the rows' inequalities then gives s >= t and s < t.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from core.base.values import Strict
from core.exact.firing import Comparison, fires
from core.exact.integers import dot_products, whole_multiple
from core.exact.rational_rows import RationalRows, net_bounds, whole_rows
from core.exact.rationals import Rational
from core.exact.reader import Exact
from core.threshold.truth_tables import (
    DONT_CARE,
    computed_table,
    differing_rows,
    input_count,
    input_names,
    row_inputs,
)
from linsep.codec import exact_text


@dataclass(frozen=True)
class Separation:
    """A unit that fires on just the firing rows: when w·x >= threshold, unless `>` was asked."""

    weights: list[int]
    threshold: int
    least: bool = False
    """Whether it is proved that no integer weights have a smaller Σ|w|."""


@dataclass(frozen=True)
class Contradiction:
    """Multipliers by row, with which the firing rows add up to the same as the silent ones."""

    multipliers: Mapping[int, int]

    @classmethod
    def in_lowest_terms(cls, multipliers: Mapping[int, int]) -> "Contradiction":
        divisor = gcd(*multipliers.values())
        return cls({row: times // divisor for row, times in sorted(multipliers.items()) if times})


Verdict = Separation | Contradiction


@dataclass(frozen=True)
class TableRows:
    """The rows of a truth table, each a point and whether a unit must fire on it."""

    table: str

    @property
    def names(self) -> Sequence[str]:
        return input_names(input_count(self.table))

    def __len__(self) -> int:
        return len(self.table)

    def point(self, row: int) -> Sequence[Rational]:
        return row_inputs(row, input_count(self.table))

    def must_fire(self, row: int) -> bool | None:
        """None for a row on which either output will do."""
        return None if self.table[row] == DONT_CARE else self.table[row] == "1"


@dataclass(frozen=True)
class LabelledPoints:
    """The same for a data set."""

    points: Sequence[Sequence[Rational]]
    positive: Sequence[bool]

    @cached_property
    def names(self) -> Sequence[str]:
        return input_names(len(self.points[0]))

    def __len__(self) -> int:
        return len(self.points)

    def point(self, row: int) -> Sequence[Rational]:
        return self.points[row]

    def must_fire(self, row: int) -> bool | None:
        return bool(self.positive[row])

    @cached_property
    def exact(self) -> RationalRows:
        return RationalRows.of(self.points)


Examples = TableRows | LabelledPoints


class RowMultiplier(Strict):
    row: int
    """Counted from 0."""
    multiplier: Exact


class Certificate(Strict):
    """Multiples of some rows' inequalities that add up to a contradiction."""

    positive: list[RowMultiplier]
    """Rows on which the unit must fire."""
    negative: list[RowMultiplier]
    """Rows on which it must stay silent."""


def wrong_rows(
    examples: Examples,
    weights: Sequence[Rational],
    threshold: Rational,
    comparison: Comparison = ">=",
) -> list[int]:
    """The rows that the unit gets wrong. If there are none, it proves separability."""
    if len(weights) != len(examples.names):
        raise ValueError(f"{len(examples.names)} inputs need as many weights, not {len(weights)}")
    if isinstance(examples, TableRows):
        computed = computed_table(weights, threshold, comparison)
        return list(differing_rows(examples.table, computed).tolist())
    *factors, offset = unit = whole_multiple([*weights, -threshold])
    low, high = net_bounds(examples.exact.doubles, factors, offset)
    firing = low > 0
    if len(close := np.flatnonzero(~firing & (high >= 0))):
        excess = dot_products(whole_rows(examples.exact, close), unit)
        firing[close] = fires(excess, comparison)
    return list(np.flatnonzero(firing != np.array(examples.positive, np.bool_)).tolist())


def certificate_flaw(examples: Examples, certificate: Certificate) -> str | None:
    """Why the certificate proves nothing, or None if it holds, under `>=` and `>` alike."""
    sides = (certificate.positive, certificate.negative)
    for side, firing in zip(sides, (True, False), strict=True):
        for term in side:
            if flaw := _term_flaw(examples, term, firing):
                return flaw
    (firing_sums, firing_total), (silent_sums, silent_total) = (
        side_sums(examples, side) for side in sides
    )
    if firing_total == 0 or silent_total == 0:
        return "each side needs a row with a multiplier above 0"
    names = ["the multipliers add", *(f"input {name} adds" for name in examples.names)]
    for name, firing_sum, silent_sum in zip(
        names, [firing_total, *firing_sums], [silent_total, *silent_sums], strict=True
    ):
        if firing_sum != silent_sum:
            return (
                f"{name} up to {exact_text(firing_sum)} over the positive rows and to "
                f"{exact_text(silent_sum)} over the negative rows; these must be equal"
            )
    return None


def side_sums(examples: Examples, side: Sequence[RowMultiplier]) -> tuple[list[Rational], Rational]:
    """Σ multiplier · point and Σ multiplier: the coefficients of w and of θ in one side's sum."""
    multipliers = [term.multiplier for term in side]
    columns = zip(*(examples.point(term.row) for term in side), strict=True)
    return [net_input(multipliers, column) for column in columns], sum(multipliers)


def net_input(weights: Sequence[Rational], point: Sequence[Rational]) -> Rational:
    return sum(weight * value for weight, value in zip(weights, point, strict=True) if value)


def _term_flaw(examples: Examples, term: RowMultiplier, firing: bool) -> str | None:
    if not 0 <= term.row < len(examples):
        return f"there is no row {term.row}; the rows run from 0 to {len(examples) - 1}"
    if examples.must_fire(term.row) != firing:
        side, output = ("positive", 1) if firing else ("negative", 0)
        return f"row {term.row} is listed as {side}, but its output is not {output}"
    if term.multiplier < 0:
        return f"row {term.row} has a multiplier below 0, which would turn its inequality round"
    return None
