"""What can be read off a truth table without solving for weights."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import numpy as np

from core.base.values import Output
from core.threshold.truth_tables import DONT_CARE, input_count, row_inputs, row_signs

Unateness = Literal["unused", "positive", "negative", "binate", "undetermined"]
_BY_CHANGES: dict[tuple[bool, bool], Unateness] = {
    (False, False): "unused",
    (True, False): "positive",
    (False, True): "negative",
    (True, True): "binate",
}


class ChowParameters(Output):
    """No other Boolean function shares a threshold function's Chow parameters."""

    firing_rows: int
    by_input: list[int]
    """For each input, the firing rows in which it is 1."""


def chow_parameters(table: str) -> ChowParameters:
    firing = (row_signs(table) > 0).astype(np.int32)
    by_input = []
    while len(firing) > 1:
        off, on = firing.reshape(2, -1)
        by_input.append(int(on.sum()))
        firing = off + on
    return ChowParameters(firing_rows=int(firing[0]), by_input=by_input)


def unateness(table: str) -> list[Unateness]:
    """Whether turning each input on can raise the output, lower it, do both or do neither."""
    from core.threshold.kernels import first_changes

    changes = first_changes(row_signs(table), input_count(table)).tolist()
    kinds = [_BY_CHANGES[rise >= 0, fall >= 0] for rise, fall in changes]
    if DONT_CARE not in table:
        return kinds
    # Don't-cares can hide every change of an input that no unit can do without, as in 0--1.
    return ["undetermined" if kind == "unused" else kind for kind in kinds]


def shortest_formula(table: str, kinds: Sequence[Unateness], names: Sequence[str]) -> str:
    """Of a unate function with no don't-cares: an OR with a term for each minimal firing row."""
    if set(table) != {"0", "1"}:
        return table[0]
    bits = [len(table) >> place + 1 for place in range(len(names))]
    negated = sum(bit for bit, kind in zip(bits, kinds, strict=True) if kind == "negative")
    literals = [
        f"!{name}" if bit & negated else name for name, bit in zip(names, bits, strict=True)
    ]
    firing = {row ^ negated for row, output in enumerate(table) if output == "1"}
    minimal = [row for row in firing if not any(row & bit and row ^ bit in firing for bit in bits)]
    return " | ".join(
        " & ".join(compress(literals, row_inputs(row, len(names))))
        for row in sorted(minimal, reverse=True)
    )
