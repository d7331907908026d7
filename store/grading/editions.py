"""Stores the next version of an assignment, and takes students' variants and work along."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select, update

from core.grading.assignment import Outline
from core.grading.edits import Succession
from store.database import Database, Now, insert_if_new
from store.errors import Conflict
from store.grading import assignments, copies, standings, students, submissions
from store.grading.assignments import AssignmentRow, Checked
from store.grading.copies import CopyRow
from store.grading.tables import Assignment, Copy, Submission, Variant

MOST_EARLIER_FORMS = 10


class Overtaken(Conflict):
    """A student was shown a variant while the edit was being checked. Checking again mends it."""


def shown_variants(database: Database, found: AssignmentRow) -> dict[str, set[str]]:
    """By question, the names of the variants that students have been shown.

    Once work has come in, that is every student's: their copies may have gone out on paper.
    """
    if submissions.exist(database, found):
        with database.write() as connection:
            new = {"assignment_seq": found.seq}
            rows = [
                new | {"student_id": student.id, "variant_name": student.variant_name}
                for student in students.of_course(connection, found.course)
            ]
            connection.execute(insert_if_new(connection, Copy), rows)
    elif found.outline.draft:
        return {}
    shown = defaultdict(set)
    with database.read() as connection:
        for copy in copies.of_assignment(connection, found):
            for question, name in copy.variant_names(found).items():
                shown[question].add(name)
    for item in (each for each in found.outline.questions if each.slots == 1):
        shown[item.id].add(item.variant_name(0))
    return shown


def save(
    database: Database,
    before: AssignmentRow,
    checked: Checked,
    succession: Succession,
    *,
    may_drop: bool,
) -> None:
    """Refuses an edit that would leave grades without their question, unless `may_drop`."""
    version, outline = before.version + 1, checked.outline
    moves = _moves(before.outline, outline, succession)
    is_alike = outline.grades_like(before.outline) and not moves and not succession.redrawn
    graded_from = before.outline.graded_from if is_alike else version
    values = {"version": version, "seed": checked.seed, "updated_at": Now()}
    values["outline"] = outline.model_dump() | {"graded_from": graded_from}
    unchanged = (Assignment.seq == before.seq) & (Assignment.version == before.version)
    with database.write() as connection:
        if not connection.execute(update(Assignment).where(unchanged).values(values)).rowcount:
            raise Conflict("the assignment was changed meanwhile; look at it, and send this again")
        stored = copies.of_assignment(connection, before, lock=True)
        answered = _answered(connection, before)
        if not may_drop:
            _check_nothing_drops(before, succession, stored, answered)
        assignments.add_edition(connection, before.seq, version, checked)
        after = assignments.by_seq(connection, before.seq)
        _link_forms(connection, before, succession)
        is_shown = bool(answered) or not before.outline.draft
        for copy in stored:
            kept = _kept_variants(copy, before, after, succession) if is_shown else {}
            overrides = copy.overrides and copy.overrides | {
                "questions": _moved(copy.overrides["questions"], moves)
            }
            if (kept, overrides) != (copy.kept or {}, copy.overrides):
                copies.change(connection, copy, kept=kept, overrides=overrides)
        if moves:
            _move_answers(connection, before, moves)
        standings.notice_class(connection, after, "edit")


def _answered(connection: Connection, found: AssignmentRow) -> dict[str, set[str]]:
    """By question, the students who have answered it readably."""
    query = select(Submission.student, Submission.counted).filter_by(assignment_seq=found.seq)
    answered = defaultdict(set)
    for student, questions in connection.execute(query):
        for question in questions:
            answered[question].add(student)
    return dict(answered)


def _check_nothing_drops(
    before: AssignmentRow,
    succession: Succession,
    stored: list[CopyRow],
    answered: Mapping[str, set[str]],
) -> None:
    losses = []
    for item in before.outline.questions:
        if item.id in succession.ids and succession.ids[item.id] not in succession.redrawn:
            continue
        overridden = (c for c in stored if c.overrides and item.id in c.overrides["questions"])
        if graded := answered.get(item.id, set()) | {c.student_id for c in overridden}:
            losses.append(f"{item.id!r} ({len(graded)})")
    if losses:
        raise Conflict(
            f"this would drop students' grades on {', '.join(losses)}. If a question is renamed, "
            "give it `was: OLD_ID`. To go ahead, add ?drop_grades=true, or --drop-grades on the "
            "command line"
        )


def _link_forms(connection: Connection, before: AssignmentRow, succession: Succession) -> None:
    """Each variant remembers its earlier forms, for `accept_earlier`."""
    moved = {old: new for old, new in succession.names.items() if old != new}
    known = assignments.variants(connection, before, [*moved, *moved.values()], "earlier")
    forms: dict[str, list[str]] = defaultdict(list)
    for old, new in moved.items():
        forms[new] += [old, *(known[old] or ()), *(known[new] or ())]
    for new, names in forms.items():
        earlier = [name for name in dict.fromkeys(names) if name != new][:MOST_EARLIER_FORMS]
        this = update(Variant).filter_by(assignment_seq=before.seq, name=new)
        connection.execute(this.values(earlier=earlier))


def _kept_variants(
    copy: CopyRow, before: AssignmentRow, after: AssignmentRow, succession: Succession
) -> dict[str, str]:
    picked, kept = after.outline.variant_names(after.seed, copy.variant_name, {}), {}
    for was, name in copy.variant_names(before).items():
        if (now := succession.ids.get(was)) is None or now in succession.redrawn:
            continue
        is_untouched = name.partition("/")[0] == picked[now].partition("/")[0]
        if not is_untouched and name not in succession.names:
            raise Overtaken("students opened the assignment meanwhile; send this again")
        if (following := name if is_untouched else succession.names[name]) != picked[now]:
            kept[now] = following
    return kept


def _moves(before: Outline, after: Outline, succession: Succession) -> dict[str, str | None]:
    """By each id whose answers must move, their new id, or None if another question takes it.

    What a removed question had otherwise stays, in case it is put back.
    """
    renamed = {was: now for was, now in succession.ids.items() if was != now}
    ended = {item.id for item in before.questions} - succession.ids.keys()
    taken = ended & {item.id for item in after.questions} | set(renamed.values())
    return {**dict.fromkeys(taken), **renamed}


def _moved(by_id: Mapping[str, Any], moves: Mapping[str, str | None]) -> dict[str, Any]:
    return {now: value for was, value in by_id.items() if (now := moves.get(was, was))}


def _move_answers(
    connection: Connection, before: AssignmentRow, moves: Mapping[str, str | None]
) -> None:
    seqs = select(Submission.seq).filter_by(assignment_seq=before.seq).order_by(Submission.seq)
    for seq in connection.scalars(seqs).all():
        this = Submission.seq == seq
        row = connection.execute(select(Submission).where(this).with_for_update()).one()
        values = {name: _moved(getattr(row, name), moves) for name in ("answers", "digests")}
        lists = {
            name: list(_moved(dict.fromkeys(getattr(row, name)), moves))
            for name in ("counted", "carried")
        }
        connection.execute(update(Submission).where(this).values(**values, **lists))
