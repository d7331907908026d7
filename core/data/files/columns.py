"""A table's columns as arrays: bare numbers at once, and all others by their vocabulary."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.data.cells import number_in
from core.data.dataset import Values
from core.data.files.gatherers import Allowance, Plain, Worded
from core.data.files.options import TYPED_FORMATS, Mark, ReadOptions
from core.data.files.scanning import scan
from core.data.files.table import Table
from core.data.files.vocabulary import Column, Type, Vocabulary
from linsep.limits import Limits


@dataclass(frozen=True)
class Columns:
    by_position: dict[int, Column]
    lines: NDArray[np.int64]
    decimal: Mark | None
    exact: bool
    """Whether the long cells were kept."""


def read_columns(
    table: Table, types: Mapping[int, Type], options: ReadOptions, limits: Limits
) -> Columns:
    allowance = Allowance()
    fresh: dict[int, Plain | Worded] = {
        at: Worded() if kind in ("text", "label") else Plain(options.missing, allowance)
        for at, kind in types.items()
    }
    scanned, lines = scan(table, fresh, allowance, limits)
    plain = {at: column for at, column in scanned.items() if isinstance(column, Plain)}

    def gaps(at: int) -> list[str] | None:
        """A declared category is never a gap by default."""
        return options.missing or [] if table.declared.get(at) else options.missing

    def vocabularies(columns: Mapping[int, Plain | Worded]) -> dict[int, Vocabulary]:
        return {
            at: Vocabulary(table.names[at], column, lines, types[at], gaps(at))
            for at, column in columns.items()
            if isinstance(column, Worded)
        }

    def read_again(positions: Collection[int]) -> dict[int, Vocabulary]:
        again = {at: Worded() for at in positions}
        return vocabularies(scan(table, again, allowance, limits)[0]) if again else {}

    worded = vocabularies(scanned) | read_again(types.keys() - scanned.keys())
    marks = {column.mark for column in plain.values() if column.proven and column.mark}
    marks.update(*(column.marks for column in worded.values()))
    chosen = "point" if table.reading.format in ("arff", "libsvm") else options.decimal
    decimal = chosen or _decimal_mark(marks, table)
    # The plain reading of 1,234 or 1.234 holds only if the file's mark bears it out.
    doubted = [at for at, c in plain.items() if c.mark not in (None, decimal) and not c.proven]
    worded |= read_again(doubted)
    # The points of stored numbers say nothing about a comma that someone typed.
    commas_part_thousands = bool(chosen or (marks and table.reading.format not in TYPED_FORMATS))
    columns = {
        at: worded[at].column(chosen, decimal, commas_part_thousands)
        if at in worded
        else _bare(plain[at])
        for at in sorted(types)
    }
    for column in columns.values():
        if options.missing and column.categories is None:
            column.values = column.values.astype(np.float64, copy=False)
            blank_out(column.values, options.missing)
    return Columns(columns, lines, decimal, allowance.exact)


def _bare(column: Plain) -> Column:
    values = np.concatenate(column.blocks)
    column.blocks.clear()
    return Column(values, None, column.long_cells)


def blank_out(values: Values, missing: Collection[str]) -> None:
    """`missing=-999` also covers -999.0."""
    numbers = [number for cell in missing if (number := number_in(cell)) is not None]
    values[np.isin(values, numbers)] = np.nan


def _decimal_mark(proven: set[Mark], table: Table) -> Mark | None:
    """Semicolons come from places where 1.234 is above a thousand, so they allow no default."""
    if len(proven) == 1:
        return next(iter(proven))
    return None if proven or table.reading.separator == ";" else "point"
