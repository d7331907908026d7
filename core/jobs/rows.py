"""A long list that a job both emits as rows and, as far as it is short, keeps for its result."""

from typing import Generic, TypeVar

from pydantic import BaseModel

from core.base.context import Context
from core.base.errors import Refusal
from linsep.codec import Json

Row = TypeVar("Row", bound=BaseModel)

MAX_MB = 100
_KEPT_CHARACTERS = 1_000_000
_BATCH_CHARACTERS = 500_000


class RowWriter(Generic[Row]):
    def __init__(self, context: Context, mend: str) -> None:
        """`mend` tells the user how to ask for fewer rows."""
        self._context, self._mend = context, mend
        self.kept: list[Row] = []
        self.count = self._characters = self._emitted = 0
        self._batch: list[dict[str, Json]] = []

    @property
    def truncated(self) -> bool:
        return len(self.kept) < self.count

    def add(self, row: Row) -> None:
        if self._characters < _KEPT_CHARACTERS:
            self.kept.append(row)
        self.emit(row.model_dump())

    def emit(self, row: dict[str, Json]) -> None:
        """Add a row that is already in its JSON form, and do not keep it."""
        self._batch.append(row)
        self.count += 1
        self._characters += len(repr(row))
        if self._characters > MAX_MB * 1_000_000:
            raise Refusal(f"the rows passed {MAX_MB} MB at row {self.count:,}; {self._mend}")
        if self._characters - self._emitted > _BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        if self._batch:
            self._context.emit(self._batch)
        self._batch, self._emitted = [], self._characters
