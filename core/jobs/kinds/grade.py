"""The work behind a submission. It cannot be submitted as a job."""

from core.grading.marking import Marking, Sheet, mark_sheet
from core.jobs.context import Context, Inputs
from core.jobs.kind import Kind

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


KIND = Grade()
