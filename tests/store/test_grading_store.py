"""A grade is written exactly once, and outlives its job."""

import pytest
from sqlalchemy import delete

from core.grading.assignment import AssignmentDocument
from core.grading.jobs import POSE, PoseParams
from core.grading.marking import Sheet, mark_sheet
from core.grading.variants import outline_of
from core.jobs.local import MemoryContext
from core.jobs.steps import Advance
from linsep import codec
from linsep.settings import Settings
from store import keys, queue, upkeep, workers
from store.database import Database
from store.grading import assignments, submissions
from store.tables import Job

ADMIN = keys.Caller(keys.ROOT_ID, "admin", "admin", None)
WRITTEN = {
    "title": "t",
    "max_attempts": 1,
    "questions": [{"id": "n", "type": "number", "value": 1}],
}


@pytest.fixture
def submit(database):
    keys.set_root(database, "secret")
    document = AssignmentDocument.model_validate(WRITTEN)
    posed = POSE.run(PoseParams(document=document, seed="s"), MemoryContext()).model_dump()
    outline = outline_of(document, "s")
    made = assignments.save(database, ADMIN, None, "s", WRITTEN, outline, posed["variants"])
    return lambda: submissions.submit(
        database, ADMIN, made, submissions.NewSubmission("ada", {"n": 1}, []), None, 9
    )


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
