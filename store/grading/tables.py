"""The SQLAlchemy models of grading."""

from typing import Annotated, Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from store.tables import Base, Created, JsonText, OfKey, Serial

OfAssignment = Annotated[int, mapped_column(ForeignKey("assignments.seq", ondelete="CASCADE"))]


OfCourse = Annotated[str, mapped_column(ForeignKey("courses.id"))]


class Course(Base):
    """Its id is that of a row in `keys` which has no secret, and owns its assignments and jobs."""

    __tablename__ = "courses"

    seq: Mapped[Serial]
    id: Mapped[OfKey] = mapped_column(unique=True)
    title: Mapped[str]
    created_at: Mapped[Created]
    default_of: Mapped[str | None] = mapped_column(ForeignKey("keys.id"), unique=True)
    """The key for which it was made, when that key named no course."""
    has_roster: Mapped[bool] = mapped_column(default=False)
    email_domain: Mapped[str | None]
    """With `example.edu`, the names `s1` and `s1@example.edu` are one student's."""
    allows_examples: Mapped[bool] = mapped_column(server_default=false())
    """Whether students may run small jobs while no assignment is open."""


class Member(Base):
    """A key that reaches a course, as far as its role allows."""

    __tablename__ = "members"

    key_id: Mapped[OfKey] = mapped_column(primary_key=True)
    course_id: Mapped[OfCourse] = mapped_column(primary_key=True, index=True)
    student_id: Mapped[str | None] = mapped_column(index=True)


class Assignment(Base):
    __tablename__ = "assignments"

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[OfKey] = mapped_column(index=True)
    """The course's id."""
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
    recipe: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """Set on one that students have kept after the assignment stopped giving it."""
    earlier: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """The names of the forms that it had before edits, newest first."""


class Student(Base):
    __tablename__ = "students"

    key_id: Mapped[OfKey] = mapped_column(primary_key=True)
    """The course's id."""
    name: Mapped[str] = mapped_column(primary_key=True)
    """The one that is shown."""
    details: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """From the roster, if the student is on it."""
    id: Mapped[str] = mapped_column(nullable=True, unique=True, index=True)
    variant_name: Mapped[str] = mapped_column(nullable=True)
    """The name that picks their variants: the first that they had."""
    status: Mapped[str] = mapped_column(nullable=True)
    """`enrolled`, `dropped`, or `unlisted` for one whom no roster or member of staff has listed."""


class StudentName(Base):
    """Whatever finds a student: a login, an e-mail address, an SIS id, or their own id."""

    __tablename__ = "student_names"

    course_id: Mapped[OfCourse] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    student_id: Mapped[str] = mapped_column(index=True)


class UnmatchedName(Base):
    """A name under which a submission was refused."""

    __tablename__ = "unmatched_names"

    course_id: Mapped[OfCourse] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[Created]


class Copy(Base):
    """One student's copy of an assignment. It is locked while their standing changes."""

    __tablename__ = "copies"
    __table_args__ = (UniqueConstraint("assignment_seq", "student_id"),)

    seq: Mapped[Serial]
    assignment_seq: Mapped[OfAssignment]
    student_id: Mapped[str | None] = mapped_column(index=True)
    """None for the spare copy of two merged students, which only their submissions still use."""
    variant_name: Mapped[str]
    kept: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """By question, the variant that was shown, where `variant_name` would now pick another."""
    extension: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """From staff, in place of any in the assignment."""
    platform_due: Mapped[float | None]
    """The due date that another platform has given this student."""
    overrides: Mapped[Any] = mapped_column(JsonText, nullable=True)
    announced: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """The standing that was last sent out, with its `revision`."""


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (Index(None, "assignment_seq", "student", "seq"),)

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    assignment_seq: Mapped[OfAssignment]
    student: Mapped[str]
    """The student's id."""
    key_id: Mapped[OfKey]
    """Who sent it."""
    submitted_at: Mapped[float]
    counted: Mapped[Any] = mapped_column(JsonText)
    """The questions whose answers were graded. Until it is graded, all that it answers."""
    carried: Mapped[Any] = mapped_column(JsonText)
    """The questions with no attempt left, for which it repeats the last answer that counted."""
    notes: Mapped[Any] = mapped_column(JsonText)
    answers: Mapped[Any] = mapped_column(JsonText)
    copy_seq: Mapped[int] = mapped_column(nullable=True)
    """The copy that it answers."""
    digests: Mapped[Any] = mapped_column(JsonText, nullable=True)
    """By question, a hash of each answer that is not carried."""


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
