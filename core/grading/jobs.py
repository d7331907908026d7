"""The jobs behind an assignment and a submission."""

from contextlib import suppress
from typing import Any

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.grading.assignment import AssignmentDocument
from core.grading.marking import (
    MAX_VALUES,
    Marking,
    Readability,
    Sheet,
    has_too_many_values,
    mark_sheet,
    readability,
    sort_answers,
)
from core.grading.page_jobs import READ_SHEET, TYPESET, WRITE_SHEET
from core.grading.question import Undecided
from core.grading.questions.catalogue import revive
from core.grading.questions.numbers import JobToRun
from core.grading.roster import read_roster
from core.grading.variants import Posed, Poser, Recipe, outline_of, pointing_at
from core.jobs import attachments, steps
from core.jobs.catalogue import offered_kind
from core.jobs.kind import AnyKind, HiddenKind
from core.jobs.local import MemoryContext, run_job
from linsep import codec
from linsep.codec import Json

SECONDS_PER_ANSWER, SECONDS_PER_CHARACTER = 0.002, 1e-6


class Grade(HiddenKind[Sheet]):
    """Grades one student's answers."""

    name = "grade"
    params = Sheet
    results = (Marking,)

    def cost(self, params: Sheet, inputs: Inputs) -> float:
        return SECONDS_PER_ANSWER * len(params.tasks)

    def run(self, params: Sheet, context: Context) -> Marking:
        return mark_sheet(params, context)


class Readabilities(Output):
    questions: list[Readability]


class CheckReadability(HiddenKind[Sheet]):
    """Reads one student's answers, and judges none."""

    name = "grade.readability"
    params = Sheet
    results = (Readabilities,)

    def cost(self, params: Sheet, inputs: Inputs) -> float:
        return SECONDS_PER_ANSWER * len(params.tasks)

    def run(self, params: Sheet, context: Context) -> Readabilities:
        return Readabilities(questions=[readability(task, context) for task in params.tasks])


class StoredVariants(Strict):
    posed: dict[str, str]
    """By name."""


class Presentations(Output):
    variants: dict[str, dict[str, Any]]


class Present(HiddenKind[StoredVariants]):
    """Makes the display and the form of variants that were stored without them."""

    name = "grade.present"
    params = StoredVariants
    results = (Presentations,)

    def cost(self, params: StoredVariants, inputs: Inputs) -> float:
        return SECONDS_PER_ANSWER * len(params.posed)

    def run(self, params: StoredVariants, context: Context) -> Presentations:
        made = {}
        for name, posed in params.posed.items():
            with suppress(Undecided):
                statement = revive(posed).statement(context)
                made[name] = {part: statement[part] for part in ("display", "form")}
        return Presentations(variants=made)


class AnswersFile(Strict):
    text: str
    ids: list[str]


class SortedAnswers(Output):
    answers: dict[str, Any]
    notes: list[str]


class ReadAnswers(HiddenKind[AnswersFile]):
    """Reads a file of answers that is too long for the API to read."""

    name = "grade.read"
    params = AnswersFile
    results = (SortedAnswers,)

    def cost(self, params: AnswersFile, inputs: Inputs) -> float:
        return SECONDS_PER_CHARACTER * len(params.text)

    def run(self, params: AnswersFile, context: Context) -> SortedAnswers:
        answers, notes = sort_answers(params.ids, params.text.encode(errors="replace"))
        if has_too_many_values([codec.dumps(answers).encode()]):
            answers, notes = {}, [f"A submission may have {MAX_VALUES:,} values."]
        return SortedAnswers(answers=answers, notes=notes)


class RosterFile(Strict):
    size: int
    column: str | None


class ListedStudents(Output):
    students: dict[str, dict[str, str]]
    notes: list[str]


class ReadRoster(HiddenKind[RosterFile]):
    """Reads the attached class list."""

    name = "grade.roster"
    params = RosterFile
    results = (ListedStudents,)

    def cost(self, params: RosterFile, inputs: Inputs) -> float:
        return SECONDS_PER_CHARACTER * params.size

    def run(self, params: RosterFile, context: Context) -> ListedStudents:
        roster = read_roster(attachments.read(context, "file"), params.column, context.limits)
        return ListedStudents(**roster._asdict())


class KeptVariant(Strict):
    index: int
    """Of its question."""
    recipe: Recipe


class PoseParams(Strict):
    document: AssignmentDocument
    seed: str
    stamps: list[str] = []
    """Of the questions whose variants are stored already."""
    kept: dict[str, KeptVariant] = {}
    """By name, the variants that the document no longer gives, but that students were shown."""
    results: dict[str, Any] = {}
    """Of the slow jobs that questions refer to, by `job_text`."""


class PosedVariants(Output):
    variants: dict[str, Posed]


def job_text(job: JobToRun) -> str:
    return codec.dumps(job.model_dump(), sort_keys=True)


def checked_job(job: JobToRun) -> tuple[AnyKind, Strict]:
    kind = offered_kind(job.kind)
    with pointing_at("params", job.params):
        return kind, kind.params.model_validate(job.params)


class PoseQuestions(HiddenKind[PoseParams]):
    """Draws an assignment's variants, and checks that each can be solved."""

    name = "grade.pose"
    params = PoseParams
    results = (PosedVariants,)

    def cost(self, params: PoseParams, inputs: Inputs) -> float:
        return 0.003 * sum(i.slots for i in outline_of(params.document, params.seed).questions)

    def run(self, params: PoseParams, context: Context) -> PosedVariants:
        results = dict(params.results)

        def result_of(job: JobToRun) -> Json:
            if (text := job_text(job)) not in results:
                results[text] = _quick_result(job, context)
            return results[text]

        poser = Poser(params.document, params.seed, context, result_of)
        variants, room = {}, context.limits.max_json_mb << 20
        for index, item in enumerate(outline_of(params.document, params.seed).questions):
            for slot in range(0 if item.stamp in params.stamps else item.slots):
                posed = variants[item.variant_name(slot)] = poser.variant(index, slot)
                if (room := room - len(posed.posed)) < 0:
                    message = "its variants are too large; lower `pool`, or upload its data set"
                    raise Refusal(message, f"questions[{index}]")
        note = " (in a variant that students keep; `redraw` this question to replace it)"
        for name, kept in params.kept.items():
            variants[name] = poser.follow(kept.index, kept.recipe, note)
        return PosedVariants(variants=variants)


def _quick_result(job: JobToRun, context: Context) -> Json:
    class ReadOnlyContext(MemoryContext):
        """Reads the instructor's data sets, but keeps what the job lists or trains to itself."""

        summary, load = staticmethod(context.summary), staticmethod(context.load)

        def report(self, progress: float | None = None) -> None:
            context.report()

    kind, params = checked_job(job)
    with pointing_at("params"):
        if steps.admit(kind, params, context)[0] != "quick":
            raise Refusal("a drawn job must take under a second; list slower ones as `variants`")
        return run_job(kind.name, params, ReadOnlyContext(context.limits))


GRADE, POSE, READ, ROSTER = Grade(), PoseQuestions(), ReadAnswers(), ReadRoster()
READABILITY, PRESENT = CheckReadability(), Present()
KINDS: dict[str, AnyKind] = {
    kind.name: kind
    for kind in (GRADE, POSE, READ, ROSTER, READABILITY, PRESENT, TYPESET, READ_SHEET, WRITE_SHEET)
}
