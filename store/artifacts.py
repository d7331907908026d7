"""Stored data sets and models. Only `load` reads their arrays."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from core.base.artifacts import Artifact, ArtifactType, Packed, unpack
from store.database import Database, Page, newest_first
from store.errors import Missing
from store.keys import Caller
from store.tables import Dataset, Model, StoredArtifact

_TABLES: dict[ArtifactType, type[StoredArtifact]] = {"dataset": Dataset, "model": Model}


def add(
    connection: Connection,
    artifact_type: ArtifactType,
    key_id: str,
    artifact_id: str,
    artifact: Packed,
) -> None:
    row = {"id": artifact_id, "key_id": key_id, **vars(artifact)}
    connection.execute(insert(_TABLES[artifact_type]), row)


def get(
    database: Database, caller: Caller, artifact_type: ArtifactType, artifact_id: str
) -> dict[str, Any]:
    """Its id, `created_at` and summary."""
    return _flat(_one(database, caller, artifact_type, artifact_id, "id", "created_at", "summary"))


def summary(
    database: Database, caller: Caller, artifact_type: ArtifactType, artifact_id: str
) -> dict[str, Any] | None:
    try:
        return dict(_one(database, caller, artifact_type, artifact_id, "summary")["summary"])
    except Missing:
        return None


def load(
    database: Database, caller: Caller, artifact_type: ArtifactType, artifact_id: str
) -> Artifact:
    row = _one(database, caller, artifact_type, artifact_id, "summary", "arrays")
    return Artifact(row["summary"], unpack(row["arrays"]))


def page(
    database: Database, caller: Caller, artifact_type: ArtifactType, cursor: str | None, limit: int
) -> Page:
    table = _TABLES[artifact_type]
    query = select(table.id, table.created_at, table.summary).where(caller.sees(table.key_id))
    with database.read() as connection:
        found = newest_first(connection, query, table.seq, cursor, limit)
    return Page([_flat(item) for item in found.items], found.next_cursor)


def remove(
    database: Database, caller: Caller, artifact_type: ArtifactType, artifact_id: str
) -> None:
    table = _TABLES[artifact_type]
    owned = delete(table).where(table.id == artifact_id, caller.sees(table.key_id))
    with database.write() as connection:
        if not connection.execute(owned).rowcount:
            raise Missing(artifact_type)


def _one(
    database: Database, caller: Caller, artifact_type: ArtifactType, artifact_id: str, *columns: str
) -> dict[str, Any]:
    table = _TABLES[artifact_type]
    query = select(*(getattr(table, name) for name in columns)).where(caller.sees(table.key_id))
    with database.read() as connection:
        if row := connection.execute(query.where(table.id == artifact_id)).mappings().first():
            return dict(row)
    raise Missing(artifact_type)


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    return {"id": row["id"], "created_at": row["created_at"], **row["summary"]}
