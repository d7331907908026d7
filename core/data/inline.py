"""A data set written into a job's parameters."""

import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Context, Decimal, localcontext
from functools import cache
from itertools import chain
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    Field,
    GetPydanticSchema,
    PrivateAttr,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import core_schema, from_json

from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.data.cells import Cell, number_in
from core.data.columns import DistinctCells, read_json_columns
from core.data.dataset import Dataset, Feature, Target, numbered_features
from core.data.matching import values_for
from core.exact.rational_rows import SAFE_DIGITS, Number, RationalRows
from core.exact.reader import CELL, Notation, to_fraction

_LONGEST_CELL = 10_000
_LONGEST_PLAIN = 300
"""Characters. An integer with no more fits a double."""
_NUMBERS = {int, float, Decimal}


def _cell(value: object) -> object:
    if isinstance(value, str):
        if len(value) > _LONGEST_CELL or "\0" in value:
            raise ValueError(f"should be at most {_LONGEST_CELL} characters, none of them NUL")
        value.encode()
    elif isinstance(value, float | Decimal):
        if not math.isfinite(value):
            to_fraction(value)
    elif value is not None and not isinstance(value, int):
        raise ValueError("should be a number, a string, true, false or null")
    return value


RawCell = Annotated[
    Any,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(_cell)),
    WithJsonSchema({"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}),
]
"""A cell as the user wrote it."""


def _checked_rows(rows: Any, one_by_one: ValidatorFunctionWrapHandler) -> Any:
    """A table of ordinary numbers, which is the usual one, has no cell to find fault with."""
    if type(rows) is list and set(map(type, rows)) == {list}:
        types = _cell_types(rows)
        if types == {int} or (types <= {int, Decimal} and _are_moderate(rows)):
            return rows
    return one_by_one(rows)


RawRows = Annotated[list[list[RawCell]], Field(min_length=1), WrapValidator(_checked_rows)]


class InlineDataset(Strict):
    rows: RawRows
    """Numbers (`0.1` and `"1/3"` are exact), text for categories, and null for a missing cell."""
    labels: list[RawCell]
    """One for each row: all numbers, all text, or all true and false."""
    features: list[Name] | None = None
    """The columns' names. By default x1, x2, …"""
    _types: set[type] = PrivateAttr()

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        width = len(self.rows[0])
        if not width:
            raise ValueError("rows[0] is empty; a row needs at least one value")
        for index, row in enumerate(self.rows):
            if len(row) != width:
                raise ValueError(f"rows[{index}] has {len(row)} values, but rows[0] has {width}")
        if len(self.labels) != len(self.rows):
            raise ValueError(
                f"there are {len(self.rows)} rows and {len(self.labels)} labels; "
                "give one label for each row"
            )
        names = self.features
        if names is not None and not len(names) == len(set(names)) == width:
            raise ValueError(f"features should be {width} different names, one for each column")
        self._types = _cell_types(self.rows)
        return self

    def dataset(self, field: str) -> Dataset:
        features = self.typed_features(field)
        return Dataset(
            features, values_for(features, self.rows, f"{field}.rows"), self.target(field)
        )

    def exact_rows(self, field: str) -> RationalRows:
        if plain := _plain_rows(self.rows, self._types):
            return plain
        written = read_json_columns(self._columns(), "number", f"{field}.rows", _plain_texts)

        def exact(row: int, column: int) -> Number:
            cell = written[column][row] if column in written else self.rows[row][column]
            try:
                if cell is None:
                    raise ValueError("is missing, and exact arithmetic needs every cell")
                return to_fraction(int(cell) if isinstance(cell, bool) else cell)
            except ValueError as error:
                raise Refusal(str(error), f"{field}.rows[{row}][{column}]") from None

        columns = range(len(self.rows[0]))
        return RationalRows.of(
            [[exact(row, at) for at in columns] for row in range(len(self.rows))]
        )

    def typed_features(self, field: str) -> tuple[Feature, ...]:
        typed = read_json_columns(self._columns(), "any", f"{field}.rows", _typed)
        if type(None) in self._types:
            for at, cells in enumerate(zip(*self.rows, strict=True)):
                if at not in typed and set(cells) == {None, 1}:
                    typed[at] = _typed(DistinctCells.of_json(cells, "any"), CELL)
        names = self.features or [f.name for f in numbered_features(len(self.rows[0]))]
        return tuple(Feature(name, *typed.get(at, ())) for at, name in enumerate(names))

    def _columns(self) -> Iterable[tuple[int, Sequence[Cell]]]:
        """Only strings need typing, and most tables have none."""
        return enumerate(zip(*self.rows, strict=True) if str in self._types else ())

    def target(self, field: str) -> Target:
        kind = "a number" if set(map(type, self.labels)) <= _NUMBERS else self._label_kind(field)
        if kind != "a number":
            labels = _classes(self.labels) if kind == "text" else self.labels
            return Target.of_names("label", labels, f"{field}.labels")
        numbers = np.array(list(map(cache(number_in), self.labels)), np.float64)
        for index in np.flatnonzero(~np.isfinite(numbers))[:1]:
            raise Refusal("is too large for a label", f"{field}.labels[{index}]")
        return Target.of_numbers("label", numbers)

    def _label_kind(self, field: str) -> str:
        kinds = [_kind(label) for label in self.labels]
        for index, kind in enumerate(kinds):
            if kind == "null":
                raise Refusal("every row needs a label", f"{field}.labels[{index}]")
            if kind != kinds[0]:
                message = f"is {kind}, but labels[0] is {kinds[0]}; give labels of one kind"
                raise Refusal(message, f"{field}.labels[{index}]")
        return kinds[0]


def _cell_types(rows: list[list[Any]]) -> set[type]:
    return set(map(type, chain(*rows)))


def _are_moderate(rows: list[list[Any]]) -> bool:
    """Adding them up is the quickest look at each."""
    with localcontext(Context(Emax=_LONGEST_PLAIN, traps=[])):
        return sum(chain(*rows), Decimal()).is_finite()


def _plain_rows(rows: list[list[Any]], types: set[type]) -> RationalRows | None:
    """If all cells are numbers that are plainly within the limits. No `Fraction` is made."""
    shape = len(rows), len(rows[0])
    with suppress(OverflowError):
        if types <= {int, bool}:
            doubles = np.fromiter(chain(*rows), np.float64).reshape(shape)
            faithful = np.abs(doubles).max(axis=1) < 10**SAFE_DIGITS
            return RationalRows(doubles, faithful, rows.__getitem__)
    if not types <= {int, Decimal}:
        return None
    # A JSON parser rounds as `float` does, in a fraction of the time.
    text = f"[{','.join(map(str, chain(*rows)))}]".encode()
    commas = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(","))
    lengths = np.diff(commas, prepend=0, append=len(text) - 1) - 1
    if lengths.max() > _LONGEST_PLAIN:
        return None
    doubles = np.array(from_json(text), np.float64)
    # Below the normal doubles, even a short decimal may not be its double's shortest form.
    tiny = np.flatnonzero(np.abs(doubles) < sys.float_info.min).tolist()
    if np.isinf(doubles).any() or any(rows[at // shape[1]][at % shape[1]] for at in tiny):
        return None
    faithful = lengths.reshape(shape).max(axis=1) <= SAFE_DIGITS
    return RationalRows(doubles.reshape(shape), faithful, rows.__getitem__)


def _typed(cells: DistinctCells, notation: Notation) -> tuple[tuple[str, ...] | None, str]:
    """Its categories and its unit. A number that a double cannot hold is not yet refused."""
    numbers = () if cells.is_text else set(cells.plain_numbers(notation).values())
    if cells.is_text or set(map(number_in, numbers)) == {1}:
        if categories := cells.column(notation).with_ticks().categories:
            return categories, ""
        if cells.is_text:
            return (), ""
    return None, cells.unit


def _plain_texts(cells: DistinctCells, notation: Notation) -> list[str | None]:
    return list(map(cells.plain_numbers(notation).get, cells.codes.tolist()))


def _classes(labels: list[Cell]) -> list[str]:
    """No row is left out, so `NA` is a class like any other, and so is the empty text."""
    column = DistinctCells.of_json(labels, "category", missing=()).column(CELL)
    names = [*(column.categories or ()), ""]
    return [names[code] for code in np.nan_to_num(column.values, nan=-1).astype(int).tolist()]


def _kind(label: Cell) -> str:
    if isinstance(label, str | bool):
        return "text" if isinstance(label, str) else "true or false"
    return "null" if label is None else "a number"
