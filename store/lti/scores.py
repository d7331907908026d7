"""Puts a standing into the delivery queue, for each platform's column that should show it.

A column and an account have one delivery between them, which always holds the newest score.
"""

from typing import Any

from sqlalchemy import Connection, bindparam, exists, select

from core.grading import reports
from core.grading.assignment import Terms
from core.grading.standing import Standing
from linsep import codec
from linsep.codec import Json
from store.grading.assignments import AssignmentRow
from store.grading.tables import Submission
from store.lti.tables import Account, Context, Link
from store.webhooks import deliveries
from store.webhooks.tables import Delivery

IS_CONNECTED = exists().where(Context.course_id == bindparam("course"))
_COLUMNS = (
    select(Link.seq.label("link_seq"), Account.seq.label("account_seq"), Context.platform_id)
    .add_columns(Link.line_item, Account.subject)
    .join_from(Link, Context)
    .join(Account)
    .where(Link.assignment_seq == bindparam("assignment"))
    .where(Account.student_id == bindparam("student"))
    .order_by(Link.seq, Account.seq)
)


def notice(
    connection: Connection, found: AssignmentRow, student_id: str, terms: Terms, standing: Standing
) -> None:
    """The student's copy is locked, so these calls take turns."""
    asked = {"assignment": found.seq, "student": student_id}
    for column in connection.execute(_COLUMNS, asked).all():
        place = {name: getattr(column, name) for name in ("link_seq", "account_seq", "platform_id")}
        queued = connection.execute(select(Delivery).filter_by(**place).with_for_update()).first()
        if queued is None and standing.status in ("missing", "pending"):
            continue
        payload = _payload(connection, found, standing, column, queued)
        is_shown = found.outline.shows_grades(terms, found.now)
        if standing.status == "pending" and queued and queued.status == "withheld":
            # An outdated score is not released. The grade that is awaited will call this again.
            deliveries.withhold(connection, place, queued, payload, until=None)
        elif is_shown:
            deliveries.renew(connection, place, queued, payload)
        else:
            closes = terms.closes if found.outline.show_grades == "after_due" else None
            until = closes.timestamp() if closes and standing.status != "pending" else None
            deliveries.withhold(connection, place, queued, payload, until)


def _payload(
    connection: Connection, found: AssignmentRow, standing: Standing, column: Any, queued: Any
) -> Json:
    """The one that is queued, unless the score or its place has changed."""
    before = queued.payload if queued else {}
    shown = reports.standing_report(found.outline, standing, reports.View(level="score"))
    score = {name: shown[name] for name in ("status", "score", "max_score")}
    score |= {"line_item": column.line_item, "subject": column.subject}
    is_same = codec.dumps(score) == codec.dumps({name: before.get(name) for name in score})
    if is_same or standing.status == "pending":
        return before
    counting = Submission.id.in_({kept.submission_id for kept in standing.questions} - {None})
    times = connection.scalars(select(Submission.submitted_at).where(counting))
    submitted_at = max(times, default=None)
    is_newer = submitted_at is not None and submitted_at > float(before.get("submitted_at") or 0)
    is_untold = bool(queued) and queued.status != "delivered" and before["is_new_work"]
    is_moved = submitted_at is not None and column.line_item != before.get("line_item")
    return score | {"submitted_at": submitted_at, "is_new_work": is_newer or is_untold or is_moved}
