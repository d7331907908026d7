"""The jobs behind an assignment and a submission. Users cannot submit them by name."""

from typing import Any

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.grading.assignment import AssignmentDocument
from core.grading.marking import Marking, Sheet, mark_sheet
from core.grading.questions.numbers import JobToRun
from core.grading.variants import Posed, Poser, outline_of, pointing_at
from core.jobs import steps
from core.jobs.catalogue import offered_kind
from core.jobs.kind import AnyKind, Kind
from linsep import codec
from linsep.codec import Json

SECONDS_PER_ANSWER = 0.002


class Grade(Kind[Sheet]):
    """Grades one student's answers."""

    name = "grade"
    params = Sheet
    results = (Marking,)
    examples = {}
    slow_lane = "quick"

    def cost(self, params: Sheet, inputs: Inputs) -> float:
        return SECONDS_PER_ANSWER * len(params.tasks)

    def run(self, params: Sheet, context: Context) -> Marking:
        return mark_sheet(params, context)


class PoseParams(Strict):
    document: AssignmentDocument
    seed: str
    stamps: list[str] = []
    """Of the questions whose variants are stored already."""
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


class PoseQuestions(Kind[PoseParams]):
    """Draws an assignment's variants, and checks that each can be solved."""

    name = "grade.pose"
    params = PoseParams
    results = (PosedVariants,)
    examples = {}
    slow_lane = "quick"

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
        return PosedVariants(variants=variants)


def _quick_result(job: JobToRun, context: Context) -> Json:
    from core.jobs.local import MemoryContext, run_job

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


GRADE, POSE = Grade(), PoseQuestions()
KINDS: dict[str, AnyKind] = {kind.name: kind for kind in (GRADE, POSE)}
