"""Courses, students with several names, and each student's copy of an assignment.

Each key that had assignments, students or members becomes the instructor of a course.
"""

import hashlib
import secrets
from collections import Counter, defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from linsep import codec

revision = "0005"
down_revision = "0004"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ADDED: dict[str, dict[str, Any]] = {
    "students": {"id": sa.Text(), "variant_name": sa.Text(), "status": sa.Text()},
    "variants": {"recipe": sa.Text(), "earlier": sa.Text()},
    "submissions": {"copy_seq": INTEGER, "digests": sa.Text()},
}


def upgrade() -> None:
    # Only additions: SQLite alters a table by dropping it, which would cascade to the grades.
    for table, columns in ADDED.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.create_index("ix_students_id", "students", ["id"], unique=True)
    _create_tables()
    owners = (
        "SELECT id, name FROM keys WHERE role IN ('instructor', 'admin') AND ("
        "id IN (SELECT key_id FROM assignments) OR id IN (SELECT key_id FROM students) OR "
        "id IN (SELECT made_by FROM keys WHERE role IN ('grader', 'student'))) ORDER BY seq"
    )
    for key_id, name in _run(owners).all():
        _found_course(key_id, name)


def _refers(table: str, column: str, target: str, **options: Any) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], op.f(f"fk_{table}_{column}"), **options)


def _create_tables() -> None:
    op.create_table(
        "courses",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("default_of", sa.Text()),
        sa.Column("has_roster", sa.Boolean(), nullable=False),
        sa.Column("email_domain", sa.Text()),
        _refers("courses", "id", "keys.id"),
        _refers("courses", "default_of", "keys.id"),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_courses")),
        sa.UniqueConstraint("id", name=op.f("uq_courses_id")),
        sa.UniqueConstraint("default_of", name=op.f("uq_courses_default_of")),
    )
    op.create_table(
        "members",
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("course_id", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Text()),
        _refers("members", "key_id", "keys.id"),
        _refers("members", "course_id", "courses.id"),
        sa.PrimaryKeyConstraint("key_id", "course_id", name=op.f("pk_members")),
    )
    lasts = {
        "student_names": sa.Column("student_id", sa.Text(), nullable=False),
        "unmatched_names": sa.Column("created_at", sa.Double(), nullable=False),
    }
    for table, last in lasts.items():
        op.create_table(
            table,
            sa.Column("course_id", sa.Text(), nullable=False),
            sa.Column("name", sa.Text(), nullable=False),
            last,
            _refers(table, "course_id", "courses.id"),
            sa.PrimaryKeyConstraint("course_id", "name", name=op.f(f"pk_{table}")),
        )
    op.create_table(
        "copies",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("assignment_seq", INTEGER, nullable=False),
        sa.Column("student_id", sa.Text()),
        sa.Column("variant_name", sa.Text(), nullable=False),
        sa.Column("kept", sa.Text()),
        sa.Column("extension", sa.Text()),
        sa.Column("platform_due", sa.Double()),
        sa.Column("overrides", sa.Text()),
        sa.Column("announced", sa.Text()),
        _refers("copies", "assignment_seq", "assignments.seq", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_copies")),
        sa.UniqueConstraint(
            "assignment_seq", "student_id", name=op.f("uq_copies_assignment_seq_student_id")
        ),
    )
    op.create_index("ix_members_course_id", "members", ["course_id"])
    for table in ("members", "student_names", "copies"):
        op.create_index(f"ix_{table}_student_id", table, ["student_id"])


def _run(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _insert(table: str, **row: Any) -> None:
    _run(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)


def _student_name(typed: str) -> str:
    return typed.lower() if "@" in typed else typed


def _found_course(key_id: str, title: str) -> None:
    course = secrets.token_hex(12)
    since = _run("SELECT created_at FROM keys WHERE id = :id", id=key_id).scalar_one()
    account = {"name": title, "role": "course", "secret_hash": f"none:{course}"}
    _insert("keys", id=course, created_at=since, **account)
    for table in ("assignments", "students"):
        _run(f"UPDATE {table} SET key_id = :course WHERE key_id = :key", course=course, key=key_id)
    rows = _run("SELECT name, details FROM students WHERE key_id = :course", course=course)
    details = {name: written and codec.loads(written) for name, written in rows.all()}
    has_roster = any(each is not None for each in details.values())
    about = {"title": title, "created_at": since, "default_of": key_id, "has_roster": has_roster}
    _insert("courses", id=course, **about)

    members = _run(
        "SELECT id, name, role, revoked_at FROM keys "
        "WHERE made_by = :key AND role IN ('grader', 'student')",
        key=key_id,
    ).all()
    statuses = {name: "unlisted" if own is None else "enrolled" for name, own in details.items()}
    for key in (each for each in members if each.role == "student"):
        if (name := _student_name(key.name)) not in statuses:
            _insert("students", key_id=course, name=name)
            statuses[name] = "unlisted"
        if has_roster and key.revoked_at is None:
            statuses[name] = "enrolled"
    ids = _name_students(course, statuses, details)
    _insert("members", key_id=key_id, course_id=course)
    for key in members:
        student_id = ids[_student_name(key.name)] if key.role == "student" else None
        _insert("members", key_id=key.id, course_id=course, student_id=student_id)
    _give_copies(course)


def _name_students(course: str, statuses: dict[str, str], details: Any) -> dict[str, str]:
    """A detail becomes a further name only where it can mean nobody else."""
    ids = {name: secrets.token_hex(12) for name in statuses}
    names = {name: {name, ids[name]} for name in statuses}
    for name, own in details.items():
        names[name] |= {
            _student_name(own[k]) for k in ("email", "login", "sis_id") if k in (own or ())
        }
    times = Counter(each for own in names.values() for each in own)
    for name, status in statuses.items():
        _run(
            "UPDATE students SET id = :id, variant_name = name, status = :status "
            "WHERE key_id = :course AND name = :name",
            id=ids[name],
            status=status,
            course=course,
            name=name,
        )
        for each in names[name]:
            if each == name or (times[each] == 1 and each.isprintable()):
                _insert("student_names", course_id=course, name=each, student_id=ids[name])
    return ids


def _give_copies(course: str) -> None:
    """Any student may have seen any assignment, and so keeps their variants of all."""
    _run(
        "INSERT INTO copies (assignment_seq, student_id, variant_name) "
        "SELECT a.seq, s.id, s.name FROM assignments a JOIN students s ON s.key_id = a.key_id "
        "WHERE a.key_id = :course",
        course=course,
    )
    sent = _run(
        "SELECT b.seq, c.seq, c.student_id FROM submissions b "
        "JOIN assignments a ON a.seq = b.assignment_seq "
        "JOIN copies c ON c.assignment_seq = a.seq AND c.variant_name = b.student "
        "WHERE a.key_id = :course ORDER BY b.submitted_at DESC, b.seq DESC",
        course=course,
    )
    settled: dict[int, set[str]] = defaultdict(set)
    for seq, copy, student_id in sent.all():
        row = _run("SELECT answers, carried, counted FROM submissions WHERE seq = :seq", seq=seq)
        answers, carried, counted = map(codec.loads, row.one())
        # Only a student's last answer gets its true digest, so that past attempts and late
        # penalties stay as they were counted.
        last = set(counted) - settled[copy]
        settled[copy] |= last
        digests = {
            question: _digest(answer) if question in last else f"submission {seq}"
            for question, answer in answers.items()
            if question not in carried
        }
        _run(
            "UPDATE submissions SET student = :student, copy_seq = :copy, digests = :digests "
            "WHERE seq = :seq",
            student=student_id,
            copy=copy,
            digests=codec.dumps(digests),
            seq=seq,
        )


def _digest(answer: Any) -> str:
    return hashlib.sha256(codec.dumps(answer, sort_keys=True).encode()).hexdigest()[:24]
