"""A grade is written exactly once, and outlives its job."""

import pytest
from sqlalchemy import delete, event, select

from core.grading.assignment import AssignmentDocument, Extension
from core.grading.jobs import POSE, PoseParams
from core.grading.marking import Sheet, mark_sheet
from core.grading.variants import outline_of
from core.jobs.local import MemoryContext
from core.jobs.steps import Advance
from linsep import codec
from linsep.settings import Settings
from store import keys, queue, upkeep, workers
from store.database import Database
from store.errors import Conflict, QueueFull
from store.grading import adjustments, assignments, courses, grades, rosters, standings, submissions
from store.tables import Job, JobBody
from store.webhooks import deliveries, endpoints

ADMIN = keys.Caller(keys.ROOT_ID, "admin", "admin", None)
WRITTEN = {
    "title": "t",
    "max_attempts": 1,
    "extensions": {"ada@example.edu": {"due": "2998-01-01T00:00:00Z"}},
    "due": "2001-01-01T00:00:00Z",
    "late": {"until": "2999-01-01T00:00:00Z", "penalty": "0.5"},
    "questions": [{"id": "n", "type": "number", "value": 1}],
}


@pytest.fixture
def submit(database):
    keys.set_root(database, "secret")
    document = AssignmentDocument.model_validate(WRITTEN)
    posed = POSE.run(PoseParams(document=document, seed="s"), MemoryContext()).model_dump()
    outline = outline_of(document, "s")
    checked = assignments.Checked("s", WRITTEN, outline, posed["variants"])
    made = assignments.create(database, courses.chosen(database, ADMIN, None), checked)

    def send(student="ada", answer=1):
        new = submissions.NewSubmission(student, {"n": answer}, [])
        return submissions.submit(database, ADMIN, made, new, None, 3)

    send.assignment = made
    return send


def finish(database, held):
    marking = mark_sheet(Sheet.model_validate(codec.loads(held.params_text)), MemoryContext())
    return queue.finish(database, held, Advance(marking.model_dump()), {}, queue.Usage(0, 0))


def statuses(database, submission):
    return [grade["status"] for grade in submissions.grades(database, ADMIN, submission)]


def test_only_the_worker_that_holds_the_job_writes_the_grade(database, submit, tmp_path):
    made, lost = submit(), queue.claim(database, "quick", "lost", 60)
    workers.release_workers(database, ["lost"], "by SIGKILL")
    assert not finish(database, lost) and statuses(database, made) == ["queued"]
    assert finish(database, queue.claim(database, "quick", "next", 60))
    queue.fail(database, lost, "too late")
    with database.write() as connection:
        connection.execute(delete(Job))
    upkeep.back_up(database, tmp_path / "backup.db")
    restored = Database(Settings(data_dir=tmp_path / "restored"))
    upkeep.restore(restored, tmp_path / "backup.db")
    assert statuses(database, made) == statuses(restored, made) == ["graded"]
    restored.engine.dispose()


def test_a_job_that_keeps_killing_workers_hands_the_attempt_back(database, submit):
    made = submit()
    while queue.claim(database, "quick", "doomed", 60):
        workers.release_workers(database, ["doomed"], "by SIGKILL")
    assert statuses(database, made) == ["error"]
    assert statuses(database, submit()) == ["queued"]


def test_students_take_turns_and_have_limits_of_their_own(database, submit):
    adjustments.extend(database, (ADMIN, submit.assignment, "ada"), Extension(extra_attempts=9))
    for answer in range(3):
        submit("ada", answer)
    with pytest.raises(QueueFull):
        submit("ada", 3)
    classmates = submit("bo")
    [waiting] = grades.waiting(database)
    assert (waiting["title"], waiting["submissions"], waiting["students"]) == ("admin", 4, 2)
    for _ in range(3):
        finish(database, queue.claim(database, "quick", "worker", 60))
    assert statuses(database, classmates) == ["graded"]


def test_a_students_answers_take_bounded_room(database, submit, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_STORED_MB", 1)
    adjustments.extend(database, (ADMIN, submit.assignment, "ada"), Extension(extra_attempts=9))
    submit(answer="x" * 600_000)
    with pytest.raises(Conflict, match="may hold 1 MB"):
        submit(answer="y" * 600_000)
    finish(database, queue.claim(database, "quick", "worker", 60))
    with database.read() as connection:
        assert connection.scalars(select(JobBody.params)).all() == [{}]
    assert statuses(database, submit(answer="y" * 600_000)) == ["queued"]


def test_a_name_that_brings_or_takes_an_extension_is_announced(database, submit):
    hook = endpoints.create(database, ADMIN, "https://example.edu/", ["grade.finished"])
    submit()
    finish(database, queue.claim(database, "quick", "worker", 60))
    for domain in ("example.edu", None):
        course = courses.chosen(database, ADMIN, None)
        rosters.change_course(database, ADMIN, course, {"email_domain": domain})
    log = deliveries.page(database, ADMIN, hook["id"], None, None, 10).items
    assert [each["payload"]["data"]["standing"]["score"] for each in log] == [0.5, 1, 0.5]


def test_each_change_of_a_standing_is_announced_once(database, submit):
    hook = endpoints.create(database, ADMIN, "https://example.edu/", ["grade.finished"])
    place, extension = (ADMIN, submit.assignment, "ada"), Extension(due="2998-01-01T00:00:00Z")
    made = submit()
    finish(database, queue.claim(database, "quick", "worker", 60))
    for _ in range(2):
        adjustments.extend(database, place, extension)
    adjustments.override(database, place, None, 0, "Copied.")
    log = deliveries.page(database, ADMIN, hook["id"], None, None, 10).items
    sent = [each["payload"]["data"] for each in reversed(log)]
    assert {each["submission_id"] for each in sent} == {made}
    assert [(e["cause"], e["standing"]["score"], e["standing"]["revision"]) for e in sent] == [
        ("submission", 0.5, 1),
        ("extension", 1, 2),
        ("override", 0, 3),
    ]


def test_a_larger_class_takes_no_more_statements(database, submit, monkeypatch):
    """Apart from one for each new key."""
    course, statements = courses.chosen(database, ADMIN, None), []
    event.listen(database.engine, "before_cursor_execute", lambda *of: statements.append(of[2]))

    def counted(names):
        roster = {name: {"email": f"{name}@example.edu"} for name in names}
        statements.clear()
        rosters.enrol(database, ADMIN, course, roster, new_keys=False, drop_missing=False)
        enrolling = len(statements) - len(names)
        for name in names:
            submit(f"{name}@example.edu")
        while queue.claim(database, "quick", "doomed", 60):
            workers.release_workers(database, ["doomed"], "by SIGKILL")
        statements.clear()
        assert submissions.regrade(database, ADMIN, submit.assignment) >= len(names)
        listed = standings.of_class(database, assignments.get(database, ADMIN, submit.assignment))
        assert [each.standing.submissions for each in listed] == [1] * len(listed)
        return enrolling, len(statements), len(listed)

    few, many = counted("ab"), counted("cdefg")
    assert (few[:2], few[2], many[2]) == (many[:2], 2, 7)
    monkeypatch.setattr(standings, "READ_AT_ONCE", 3)
    assert counted("hi")[2] == 9
