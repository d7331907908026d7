"""Puts a standing into the delivery queue, for each platform's column that should show it.

A column and an account have one delivery between them, which always holds the newest score.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, exists, select

from core.grading import reports
from linsep import codec
from linsep.codec import Json
from store.grading.assignments import AssignmentRow
from store.lti.tables import Account, Context, Link
from store.webhooks import deliveries
from store.webhooks.tables import Delivery

if TYPE_CHECKING:
    from store.grading.standings import StudentStanding

IS_CONNECTED = exists().where(Context.course_id == bindparam("course"))
_COLUMNS = (
    select(Link.seq.label("link_seq"), Account.seq.label("account_seq"), Context.platform_id)
    .add_columns(Link.line_item, Account.subject, Account.student_id)
    .join_from(Link, Context)
    .join(Account)
    .where(Link.assignment_seq == bindparam("assignment"))
    .where(Account.student_id.in_(bindparam("students", expanding=True)))
    .order_by(Link.seq, Account.seq)
)
_QUEUED = (
    select(Delivery)
    .where(Delivery.link_seq.in_(bindparam("links", expanding=True)))
    .where(Delivery.account_seq.in_(bindparam("accounts", expanding=True)))
    .order_by(Delivery.link_seq, Delivery.account_seq)
    .with_for_update()
)


def notice(
    connection: Connection, found: AssignmentRow, standings: Iterable["StudentStanding"]
) -> None:
    """The students' copies are locked, so these calls take turns."""
    by_id = {each.student.id: each for each in standings}
    asked = {"assignment": found.seq, "students": list(by_id)}
    if not (columns := connection.execute(_COLUMNS, asked).all()):
        return
    links, accounts = {c.link_seq for c in columns}, {c.account_seq for c in columns}
    rows = connection.execute(_QUEUED, {"links": list(links), "accounts": list(accounts)})
    by_place = {(row.link_seq, row.account_seq): row for row in rows}
    for column in columns:
        queued = by_place.get((column.link_seq, column.account_seq))
        _queue(connection, found, by_id[column.student_id], column, queued)


def _queue(
    connection: Connection, found: AssignmentRow, now: "StudentStanding", column: Any, queued: Any
) -> None:
    terms, standing = now.terms, now.standing
    if queued is None and standing.status in ("missing", "pending"):
        return
    place = {name: getattr(column, name) for name in ("link_seq", "account_seq", "platform_id")}
    payload = _payload(found, now, column, queued)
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


def _payload(found: AssignmentRow, now: "StudentStanding", column: Any, queued: Any) -> Json:
    """The one that is queued, unless the score or its place has changed."""
    before, standing = queued.payload if queued else {}, now.standing
    shown = reports.standing_report(found.outline, standing, reports.View(level="score"))
    score = {name: shown[name] for name in ("status", "score", "max_score")}
    score |= {"line_item": column.line_item, "subject": column.subject}
    is_same = codec.dumps(score) == codec.dumps({name: before.get(name) for name in score})
    if is_same or standing.status == "pending":
        return before
    counting = {kept.submission_id for kept in standing.questions}
    times = (work.submitted_at for work in now.history if work.id in counting)
    submitted_at = max(times, default=None)
    is_newer = submitted_at is not None and submitted_at > float(before.get("submitted_at") or 0)
    is_untold = bool(queued) and queued.status != "delivered" and before["is_new_work"]
    is_moved = submitted_at is not None and column.line_item != before.get("line_item")
    return score | {"submitted_at": submitted_at, "is_new_work": is_newer or is_untold or is_moved}
