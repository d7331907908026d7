"""New rows in the terms of the features that a model was trained on. See also `alignment.py`."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from core.base.errors import Refusal
from core.data.cells import (
    GAPS,
    TRUTHS,
    Cell,
    is_gap_among_numbers,
    number_in,
    quoted,
    spelling_matcher,
    stored_text,
    text_of,
    tidy,
)
from core.data.columns import TICKS, TOO_LARGE, DistinctCells, blank_out, read_json_columns
from core.data.dataset import Feature, Values

Unseen = Literal["refuse", "missing"]
"""What becomes of a category that the features do not list."""
_NUMBERED = re.compile(r"x\d+")
_YES, _NO = {"1", "true", "yes", *TICKS}, {"0", "false", "no"}
TICK_WORDS = _YES | _NO
"""What a column of ticks takes beside its own mark."""


def are_names(names: Sequence[str]) -> bool:
    """False for x1, x2, … and for 0, 1, …, which only number the columns."""
    is_counted = all(name == str(at) for at, name in enumerate(names))
    return not is_counted and not all(map(_NUMBERED.fullmatch, names))


def find_names(wanted: Sequence[str], positions: dict[str, int]) -> list[int]:
    """The position of each name, in any case, or -1."""
    exact = set(wanted)
    loose = {name.casefold(): at for name, at in positions.items() if name not in exact}
    return [positions[n] if n in positions else loose.pop(n.casefold(), -1) for n in wanted]


def values_for(
    features: Sequence[Feature],
    rows: Sequence[Sequence[Cell]],
    field: str = "rows",
    unseen: Unseen = "refuse",
) -> Values:
    """Raw rows in feature order as a float64 matrix. A `Refusal` names the cell at fault."""
    for index, row in enumerate(rows):
        if len(row) != len(features):
            names = quoted([feature.name for feature in features])
            message = f"has {len(row)} values, but there are {len(features)} features: {names}"
            raise Refusal(message, f"{field}[{index}]")
    values, columns = np.empty((len(rows), len(features))), list(enumerate(zip(*rows, strict=True)))
    numeric = ((at, cells) for at, cells in columns if features[at].categories is None)
    written = read_json_columns(numeric, "number", field, DistinctCells.column, features)
    for at, cells in columns:
        if at in written:
            values[:, at] = written[at].values
        elif features[at].categories is not None or not _copy_numbers(cells, values[:, at]):
            read = cell_reader(features[at], unseen)
            for index, cell in enumerate(cells):
                try:
                    values[index, at] = read(cell)
                except ValueError as error:
                    raise Refusal(str(error), f"{field}[{index}][{at}]") from None
        if features[at].categories is None:
            blank_out(values[:, at], features[at].missing)
    return values


def _copy_numbers(column: Sequence[Cell], values: Values) -> bool:
    """The fast way, for a column of JSON numbers without gaps."""
    with suppress(OverflowError):
        values[:] = column
        return bool(np.isfinite(values).all())
    return False


def cell_reader(feature: Feature, unseen: Unseen) -> Callable[[Cell], float]:
    """Turns a cell into its number or code, or raises ValueError with the cause."""

    def number(cell: Cell) -> float:
        if is_gap_among_numbers(cell) or cell in feature.missing:
            return math.nan
        if (value := number_in(TRUTHS.get(str(cell), cell))) is None:
            raise ValueError(f"{quoted([cell])} is not a number, which {feature.name!r} must be")
        if not math.isfinite(value):
            raise ValueError(TOO_LARGE)
        return value

    known = feature.categories or ()
    codes = {name: code for code, name in enumerate(known)}
    matched, gaps = spelling_matcher(known), {*GAPS, *feature.missing}

    def code(cell: Cell) -> float:
        text = text_of(cell)
        if text in codes:
            return codes[text]
        if (text := tidy(stored_text(cell))) in gaps and text not in codes:
            return codes.get("", math.nan)
        if (name := matched(text)) in codes:
            return codes[name]
        if (name := text.removesuffix(".0")) in codes:  # pandas makes floats of codes among gaps
            return codes[name]
        if feature.is_tick and text.casefold() in TICK_WORDS:
            return int(text.casefold() in _YES)
        if unseen == "missing":
            return math.nan
        raise ValueError(
            f"{quoted([text])} is not a category of {feature.name!r}, which has {quoted(known)}"
        )

    return number if feature.categories is None else code
