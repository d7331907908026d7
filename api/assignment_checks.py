"""Has workers check that an assignment's variants can be solved, and then stores it."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import replace

from api.auth import caller
from api.dispatch import compute, new_job, submit
from api.problems import Problem
from api.service import database, service
from core.base.errors import Refusal
from core.grading.assignment import AssignmentDocument, WrittenQuestion
from core.grading.draws import has_draws
from core.grading.jobs import POSE, PoseParams, checked_job, job_text
from core.grading.questions.numbers import JobToRun
from core.grading.variants import outline_of, pointing_at, written_fields
from linsep.codec import Json
from store import admission, jobs
from store.grading import assignments
from store.tables import UNFINISHED

SLOW_JOBS_SECONDS = 45


def check_and_save(document: AssignmentDocument, before: assignments.AssignmentRow | None) -> str:
    seed = document.seed or (before.seed if before else secrets.token_urlsafe(24))
    outline = outline_of(document, seed)
    stamps = [item.stamp for item in before.outline.questions] if before else []
    started = {
        text: (job_id, f"questions[{index}].of")
        for index, question in enumerate(document.questions)
        if outline.questions[index].stamp not in stamps
        for text, job_id in _start_slow_jobs(question, f"questions[{index}].of")
    }
    deadline = time.monotonic() + SLOW_JOBS_SECONDS
    results = {text: _result(*job, deadline) for text, job in started.items()}
    try:
        posed = compute(
            POSE, PoseParams(document=document, seed=seed, stamps=stamps, results=results)
        )
    except Problem as problem:
        if problem.status != 503:
            raise
        detail = "the questions were not checked in time; try again, or lower their `pool`"
        raise Problem(503, detail) from None
    written = document.model_dump(exclude_unset=True)
    return assignments.save(database(), caller(), before, seed, written, outline, posed["variants"])


def _start_slow_jobs(question: WrittenQuestion, field: str) -> Iterator[tuple[str, str]]:
    """They run as the instructor's own jobs, in their own lanes. A tag finds them again."""
    for slot in range(len(question.variants) or 1) if question.type in ("count", "number") else ():
        if (written := written_fields(question, slot).get("of")) is None or has_draws(written):
            continue
        with pointing_at(field, written):
            kind, params = checked_job(wanted := JobToRun.model_validate(written))
            with pointing_at("params"):
                job = new_job(kind, params)
        if job.lane == "quick":
            continue
        tag = f"question-{admission.fingerprint(job_text(wanted))[:24]}"
        usable = [*UNFINISHED, "succeeded"]
        earlier = jobs.page(
            database(), caller(), None, 10, statuses=usable, kinds=[kind.name], tags=[tag]
        )
        own = next((each["id"] for each in earlier.items if each["key_id"] == caller().id), None)
        tagged = replace(job, tags=[tag], reusable=kind.reusable(params))
        yield job_text(wanted), own or submit(tagged)


def _result(job_id: str, field: str, deadline: float) -> Json:
    service().waiters.wait(job_id, deadline - time.monotonic())
    job = jobs.get(database(), caller(), job_id)
    if job["status"] in UNFINISHED:
        raise Problem(409, f"job {job_id} is computing {field}; send this again once it has ended")
    if job["status"] != "succeeded":
        raise Refusal(job["error"]["detail"] if job["error"] else "its job was cancelled", field)
    return job["result"]
