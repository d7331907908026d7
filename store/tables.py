"""The SQLAlchemy models. Times are seconds since 1970; JSON is text, so that no digit is lost."""

from typing import Annotated, Any, Literal

from sqlalchemy import (
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from linsep import codec
from store.database import Now

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")
Phase = Literal["start", "shard", "merge"]
Role = Literal["admin", "instructor", "user", "grader", "student", "monitor"]


class JsonText(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else codec.dumps(value)

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else codec.loads(value)


Serial = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[float, mapped_column(default=Now())]
OfJob = Annotated[int, mapped_column(ForeignKey("jobs.seq", ondelete="CASCADE"))]
OfKey = Annotated[str, mapped_column(ForeignKey("keys.id"))]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {
        int: BigInteger().with_variant(Integer, "sqlite"),
        float: Double,
        str: Text,
        bytes: LargeBinary,
        Status: Text,
        Phase: Text,
        Role: Text,
    }


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


class Key(Base):
    __tablename__ = "keys"

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[Role]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    made_by: Mapped[str | None] = mapped_column(ForeignKey("keys.id"), index=True)
    created_at: Mapped[Created]
    revoked_at: Mapped[float | None]


class Session(Base):
    """A signed-in browser, or while it has no guard a one-time link."""

    __tablename__ = "sessions"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    key_hash: Mapped[str]
    guard_hash: Mapped[str | None]
    """Of the token against forged requests, which the page keeps apart from its cookie."""
    expires_at: Mapped[float]


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "key_id", "seq"),
        Index(None, "status", "seq"),
        Index(None, "kind", "seq"),
        _partial_index("ix_jobs_turn", "lane", "turn", "seq", where="turn IS NOT NULL"),
        _partial_index("ix_jobs_line", "key_id", "party", "lane", "turn", where="turn IS NOT NULL"),
        _partial_index("ix_jobs_batch", "batch_id", where="batch_id IS NOT NULL"),
        _partial_index("ix_jobs_reuse", "fingerprint", "status", where="fingerprint IS NOT NULL"),
        _partial_index("ix_jobs_source", "source_seq", where="source_seq IS NOT NULL"),
        _partial_index("ix_jobs_expiry", "expires_at", where="expires_at IS NOT NULL"),
        {"sqlite_autoincrement": True},
    )

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[OfKey]
    party: Mapped[str] = mapped_column(server_default="")
    """The student whose turns it takes. Empty if it takes the key's own."""
    batch_id: Mapped[str | None]
    name: Mapped[str | None]
    kind: Mapped[str]
    version: Mapped[int]
    status: Mapped[Status]
    lane: Mapped[str]
    turn: Mapped[int | None]
    """Its place in its lane's queue, while it has a step that no worker holds."""
    fingerprint: Mapped[str | None]
    """Of its kind and parameters, if its result may be reused."""
    reused: Mapped[bool]
    source_seq: Mapped[int | None] = mapped_column(ForeignKey("jobs.seq"))
    """The job that holds its rows and ledger, if that is another."""
    expires_at: Mapped[float | None]
    """Set on the hidden jobs that routes run for themselves."""
    planned_seconds: Mapped[float]
    done_seconds: Mapped[float] = mapped_column(default=0.0)
    """The part of `planned_seconds` that is finished."""
    shard_wall_seconds: Mapped[float] = mapped_column(default=0.0)
    """What that part really took."""
    core_seconds: Mapped[float] = mapped_column(default=0.0)
    created_at: Mapped[Created]
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]
    error: Mapped[Any] = mapped_column(JsonText, nullable=True)


class JobBody(Base):
    """The parts of a job that can be large, kept away from the row that every step updates."""

    __tablename__ = "job_bodies"

    job_seq: Mapped[OfJob] = mapped_column(primary_key=True)
    params: Mapped[Any] = mapped_column(JsonText)
    result: Mapped[Any] = mapped_column(JsonText, nullable=True)


class Tag(Base):
    __tablename__ = "tags"
    __table_args__ = (Index(None, "tag", "job_seq"),)

    job_seq: Mapped[OfJob] = mapped_column(primary_key=True)
    tag: Mapped[str] = mapped_column(primary_key=True)


class Step(Base):
    """Work that is still to do. A worker holds it while `token` is set."""

    __tablename__ = "steps"
    __table_args__ = (
        Index(None, "job_seq", "token", "id"),
        _partial_index("ix_steps_lease", "lease_until", where="lease_until IS NOT NULL"),
    )

    id: Mapped[Serial]
    job_seq: Mapped[OfJob]
    phase: Mapped[Phase]
    definition: Mapped[Any] = mapped_column(JsonText, nullable=True)
    seconds: Mapped[float]
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    token: Mapped[str | None]
    worker_id: Mapped[str | None]
    claimed_at: Mapped[float | None]
    lease_until: Mapped[float | None]


class LedgerEntry(Base):
    __tablename__ = "ledger_entries"
    __table_args__ = (Index(None, "job_seq", "id"),)

    id: Mapped[Serial]
    job_seq: Mapped[OfJob]
    shard: Mapped[Any] = mapped_column(JsonText)
    share: Mapped[Any] = mapped_column(JsonText)


class RowChunk(Base):
    """Rows `stop - len(rows)` up to `stop` of a job's long output."""

    __tablename__ = "row_chunks"

    job_seq: Mapped[OfJob] = mapped_column(primary_key=True)
    stop: Mapped[int] = mapped_column(primary_key=True)
    rows: Mapped[str]
    """As JSON Lines."""


class Checkpoint(Base):
    """Arrays that one step of a job leaves for later ones. They go when the job succeeds."""

    __tablename__ = "checkpoints"

    job_seq: Mapped[OfJob] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    arrays: Mapped[bytes]


class Receipt(Base):
    """What a request with an `Idempotency-Key` made."""

    __tablename__ = "receipts"

    key_id: Mapped[OfKey] = mapped_column(primary_key=True)
    token: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    made_id: Mapped[str]
    created_at: Mapped[Created]


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    lane: Mapped[str]
    alive_until: Mapped[float]


class StoredArtifact(Base):
    __abstract__ = True

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[OfKey] = mapped_column(index=True)
    created_at: Mapped[Created]
    summary: Mapped[Any] = mapped_column(JsonText)
    arrays: Mapped[bytes] = mapped_column(sort_order=1)
    """As `pack` gives them. It is the last column, so that SQLite reads the others without it."""


class Dataset(StoredArtifact):
    __tablename__ = "datasets"


class Model(StoredArtifact):
    __tablename__ = "models"
