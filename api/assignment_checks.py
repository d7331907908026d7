"""Has workers check that an assignment's variants can be solved, and then stores it."""

import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from api.auth import caller
from api.dispatch import compute, new_job, submit
from api.problems import Problem
from api.service import database, service
from core.base.errors import Refusal
from core.grading import reports
from core.grading.assignment import AssignmentDocument, Outline
from core.grading.draws import has_draws
from core.grading.edits import Succession, new_ids
from core.grading.jobs import POSE, KeptVariant, PoseParams, checked_job, job_text
from core.grading.questions import catalogue
from core.grading.questions.numbers import JobToRun, OfJob
from core.grading.variants import Recipe, outline_of, pointing_at, recipe_of
from linsep.codec import Json
from store import admission, jobs
from store.grading import assignments, courses, editions, students
from store.grading.assignments import AssignmentRow, Checked
from store.tables import UNFINISHED

SLOW_JOBS_SECONDS = 45


def create(course_id: str, document: AssignmentDocument, written: Json) -> str:
    """`written` is the document as it was sent, which keeps the form of its numbers."""
    _check_extensions(course_id, document)
    seed = document.seed or secrets.token_urlsafe(24)
    outline = outline_of(document, seed)
    variants = _posed(document, seed, outline, [], {})
    return assignments.create(database(), course_id, Checked(seed, written, outline, variants))


def sample_copy(document: AssignmentDocument, student: str) -> dict[str, Json]:
    """One student's copy, once every variant has been checked. Nothing is stored."""
    seed = document.seed or secrets.token_urlsafe(24)
    outline = outline_of(document, seed)
    variants = _posed(document, seed, outline, [], {})
    own = outline.variant_names(seed, student, {})
    statements = {question: variants[name]["statement"] for question, name in own.items()}
    return reports.statement(outline, student, outline.terms(), statements)


def edit(
    before: AssignmentRow,
    document: AssignmentDocument,
    written: Json,
    *,
    redraw: Collection[str] = (),
    may_drop: bool = False,
) -> None:
    _check_extensions(before.course_id, document)
    seed = document.seed or before.seed
    outline = outline_of(document, seed)
    if unknown := set(redraw) - {item.id for item in outline.questions}:
        raise Refusal(f"there is no question {min(unknown)!r}", "redraw")

    def check_and_save() -> None:
        succession = _succession(before, document, outline, seed, redraw)
        stamps = [item.stamp for item in before.outline.questions]
        variants = _posed(document, seed, outline, stamps, succession.kept)
        checked = Checked(seed, written, outline, variants)
        editions.save(database(), before, checked, succession, may_drop=may_drop)

    with suppress(editions.Overtaken):
        return check_and_save()
    return check_and_save()


def _check_extensions(course_id: str, document: AssignmentDocument) -> None:
    with database().read() as connection:
        course = courses.rules(connection, caller(), course_id)
        known = students.matching(connection, course, document.extensions)
    for name in document.extensions:
        if course.has_roster and name not in known:
            raise students.Unmatched(name, f"extensions.{name}")


def _succession(
    before: AssignmentRow,
    document: AssignmentDocument,
    outline: Outline,
    seed: str,
    redraw: Collection[str],
) -> Succession:
    earlier = assignments.edition(database(), before, None)["document"]
    old = AssignmentDocument.model_validate(earlier)
    succession = Succession(new_ids(old, document), redraw)
    shown = editions.shown_variants(database(), before)
    places = {item.id: (index, item, seed) for index, item in enumerate(outline.questions)}
    for question, item in zip(old.questions, before.outline.questions, strict=True):
        if (now := succession.ids.get(item.id)) is None or now in redraw:
            continue
        if places[now][1].stamp == item.stamp:
            continue
        with database().read() as connection:
            stored = assignments.variants(connection, before, shown.get(item.id, ()), "recipe")
        recipes = {
            name: Recipe(**recipe) if recipe else recipe_of(question, before.seed, _slot(name))
            for name, recipe in stored.items()
        }
        succession.carry(recipes, question, document.questions[places[now][0]], places[now])
    return succession


def _slot(variant_name: str) -> int:
    return int(variant_name.partition("/")[2])


def _posed(
    document: AssignmentDocument,
    seed: str,
    outline: Outline,
    stamps: list[str],
    kept: dict[str, KeptVariant],
) -> dict[str, Json]:
    """The variants that are not stored yet. `stamps` are those of the questions that are."""
    recipes = [(each.index, each.recipe) for each in kept.values()] + [
        (index, recipe_of(question, seed, slot))
        for index, question in enumerate(document.questions)
        if outline.questions[index].stamp not in stamps
        for slot in range(len(question.variants) or 1)
    ]
    if not recipes:
        return {}
    started = {
        text: (job_id, f"questions[{index}].of")
        for index, recipe in recipes
        for text, job_id in _start_slow_job(recipe.written, f"questions[{index}].of")
    }
    deadline = time.monotonic() + SLOW_JOBS_SECONDS
    results = {text: _result(*job, deadline) for text, job in started.items()}
    params = PoseParams(document=document, seed=seed, stamps=stamps, kept=kept, results=results)
    try:
        variants: dict[str, Json] = compute(POSE, params)["variants"]
    except Problem as problem:
        if problem.status != 503:
            raise
        detail = "the questions were not checked in time; try again, or lower their `pool`"
        raise Problem(503, detail) from None
    for name, each in kept.items():
        variants[name]["recipe"] = each.recipe.model_dump()
    return variants


def _start_slow_job(fields: dict[str, Json], field: str) -> Iterator[tuple[str, str]]:
    """It runs as the instructor's own job, in its own lane. A tag finds it again."""
    written = fields.get("of") if issubclass(catalogue.class_of(fields), OfJob) else None
    if written is None or has_draws(written):
        return
    with pointing_at(field, written):
        kind, params = checked_job(wanted := JobToRun.model_validate(written))
        with pointing_at("params"):
            job = new_job(kind, params)
    if job.lane == "quick":
        return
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
