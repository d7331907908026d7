"""The platforms' columns for an assignment, and how far each student's score has got."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select, update

from core.grading import reports
from store.database import Database
from store.grading import assignments, copies, standings, students
from store.grading.assignments import AssignmentRow
from store.grading.students import StudentRow
from store.grading.tables import Copy, Student
from store.lti import scores
from store.lti.tables import Account, Context, Link
from store.webhooks import deliveries
from store.webhooks.tables import Delivery

State = Literal["delivered", "pending", "failed", "withheld", "grading", "no_account", "no_column"]
_REASONS: dict[State, str] = {
    "withheld": "Students cannot see this score yet, so neither can the platform.",
    "grading": "An answer waits to be graded, or met an error and needs a regrade.",
    "no_account": (
        "The platform's account of this student is not known. Pull the class list, and merge "
        "them if they are then listed twice."
    ),
    "no_column": (
        "The platform has named no column for this assignment. Open its link there once, and "
        "check that the link takes grades."
    ),
}


def note(
    connection: Connection,
    context_seq: int,
    resource_link_id: str,
    found: AssignmentRow,
    line_item: str,
) -> None:
    """Learns a link's column from a launch. A new column is sent the whole class's scores."""
    this = {"context_seq": context_seq, "resource_link_id": resource_link_id}
    values = {"assignment_seq": found.seq, "line_item": line_item}
    known = connection.execute(select(Link).filter_by(**this)).first()
    if known and (known.assignment_seq, known.line_item) == (found.seq, line_item):
        return
    # A column shows one assignment, whichever link it comes with.
    rivals = delete(Link).filter_by(context_seq=context_seq, line_item=line_item)
    connection.execute(rivals.where(Link.resource_link_id != resource_link_id))
    stored = update(Link).filter_by(**this) if known else insert(Link).values(this)
    connection.execute(stored.values(values))
    # Those who have a score in it from another assignment need that cleared.
    shown = select(*students.COLUMNS).join(Account, Account.student_id == Student.id)
    if known:
        shown = shown.join(Delivery).where(Delivery.link_seq == known.seq)
        for row in connection.execute(shown).all():
            copies.lock(connection, found, StudentRow(*row))
    _catch_up(connection, found.seq)


def catch_up(connection: Connection, course_id: str, student_ids: Collection[str]) -> None:
    """Queues the scores that these students had before their accounts were known."""
    linked = select(Link.assignment_seq).join(Context).where(Context.course_id == course_id)
    for seq in sorted(set(connection.scalars(linked))):
        _catch_up(connection, seq, Copy.student_id.in_(student_ids))


def _catch_up(connection: Connection, assignment_seq: int, *whose: Any) -> None:
    holders = standings.lock_holders(connection, assignment_seq, *whose)
    # Read once the copies are locked, since an edit may have withheld the grades meanwhile.
    found = assignments.by_seq(connection, assignment_seq)
    scores.notice(connection, found, standings.of_students(connection, found, holders))


def send_again(database: Database, found: AssignmentRow) -> int:
    """Tries at once each score that is on its way or has failed. Returns how many."""
    links = select(Link.seq).where(Link.assignment_seq == found.seq)
    unsent = Delivery.link_seq.in_(links) & Delivery.status.in_(("pending", "failed"))
    with database.write() as connection:
        _catch_up(connection, found.seq)
        rows = connection.execute(select(Delivery).where(unsent).with_for_update()).all()
        for queued in rows:
            deliveries.start_again(connection, queued, queued.payload)
    return len(rows)


def progress(database: Database, found: AssignmentRow) -> list[dict[str, Any]]:
    """For each student who has a score, and each column that should show it."""
    sent = (
        select(Account.student_id, Context.title, Delivery.status, Delivery.attempts)
        .add_columns(Delivery.next_attempt_at)
        .join_from(Delivery, Account)
        .join(Context)
        .join(Link, Link.seq == Delivery.link_seq)
        .where(Link.assignment_seq == found.seq)
        .order_by(Link.seq, Account.seq)
    )
    known = select(Account.student_id).join(Context).where(Context.course_id == found.course_id)
    everyone, by_student = standings.of_class(database, found), defaultdict(list)
    with database.snapshot() as connection:
        if not connection.scalar(select(scores.IS_CONNECTED), {"course": found.course_id}):
            return []
        with_account = set(connection.scalars(known))
        for row in connection.execute(sent):
            by_student[row.student_id].append(row)
    lines = []
    for each in everyone:
        shown = reports.standing_report(found.outline, each.standing, reports.View(level="score"))
        about = {"student": each.student.name, "student_id": each.student.id}
        about |= {"score": shown["score"], "max_score": shown["max_score"]}
        if each.standing.status == "pending":
            lines.append(about | _line("grading"))
        elif rows := by_student[each.student.id]:
            lines += [about | _line(row.status, row) for row in rows]
        elif each.standing.status != "missing":
            has_account = each.student.id in with_account
            lines.append(about | _line("no_column" if has_account else "no_account"))
    return lines


def _line(state: State, delivery: Any = None) -> dict[str, Any]:
    last = delivery.attempts[-1] if delivery and delivery.attempts else {}
    return {
        "state": state,
        "reason": _REASONS.get(state) or last.get("error"),
        "platform_course": delivery and delivery.title,
        "last_attempt_at": last.get("at"),
        "next_attempt_at": delivery and delivery.next_attempt_at,
    }
