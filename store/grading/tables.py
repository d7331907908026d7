"""The SQLAlchemy models of grading."""

from typing import Annotated, Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from store.tables import Base, Created, JsonText, OfKey, Serial

OfAssignment = Annotated[int, mapped_column(ForeignKey("assignments.seq", ondelete="CASCADE"))]


class Assignment(Base):
    __tablename__ = "assignments"

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[OfKey] = mapped_column(index=True)
    version: Mapped[int]
    seed: Mapped[str]
    created_at: Mapped[Created]
    updated_at: Mapped[Created]
    outline: Mapped[Any] = mapped_column(JsonText)
    """The present rules and list of questions, which every submission reads."""


class Edition(Base):
    """An assignment as its instructor wrote it."""

    __tablename__ = "editions"

    assignment_seq: Mapped[OfAssignment] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[Created]
    document: Mapped[Any] = mapped_column(JsonText)


class Variant(Base):
    """One form of a question, checked to be solvable. Versions share those that are unchanged."""

    __tablename__ = "variants"

    assignment_seq: Mapped[OfAssignment] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    statement: Mapped[Any] = mapped_column(JsonText)
    posed: Mapped[str]
    """The question with its key, which only a worker reads."""


class Student(Base):
    """Its row is locked while a submission's attempts are counted."""

    __tablename__ = "students"

    key_id: Mapped[OfKey] = mapped_column(primary_key=True)
    """The instructor's."""
    name: Mapped[str] = mapped_column(primary_key=True)
    details: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """From the roster, if the student is on it."""


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (Index(None, "assignment_seq", "student", "seq"),)

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    assignment_seq: Mapped[OfAssignment]
    student: Mapped[str]
    key_id: Mapped[OfKey]
    """Who sent it."""
    submitted_at: Mapped[float]
    counted: Mapped[Any] = mapped_column(JsonText)
    """The questions on which it uses an attempt. Until it is graded, all that it answers."""
    carried: Mapped[Any] = mapped_column(JsonText)
    """The questions with no attempt left, for which it repeats the last answer that counted."""
    notes: Mapped[Any] = mapped_column(JsonText)
    answers: Mapped[Any] = mapped_column(JsonText)


class Grade(Base):
    """A submission's highest `number` is its present grade. One that has ended never changes."""

    __tablename__ = "grades"
    __table_args__ = (UniqueConstraint("submission_seq", "number"),)

    seq: Mapped[Serial]
    submission_seq: Mapped[int] = mapped_column(ForeignKey("submissions.seq", ondelete="CASCADE"))
    number: Mapped[int]
    version: Mapped[int]
    """Of the assignment."""
    job_id: Mapped[str] = mapped_column(unique=True)
    """No foreign key: the job is deleted soon after it ends."""
    status: Mapped[str]
    graded_at: Mapped[float | None]
    marking: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """None while it is queued, and if its job failed."""
    error: Mapped[str | None]
