"""Newest-first pages that cost the same however deep they are."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    next_cursor: str | None


def newest_first(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    seq: Any,
    cursor: str | None,
    limit: int,
) -> Page:
    if cursor is not None:
        query = query.where(seq < int(cursor))
    query = query.add_columns(seq.label("cursor")).order_by(seq.desc()).limit(limit + 1)
    items = [dict(row) for row in connection.execute(query).mappings()]
    cursors = [item.pop("cursor") for item in items]
    return Page(items[:limit], str(cursors[limit - 1]) if len(items) > limit else None)
