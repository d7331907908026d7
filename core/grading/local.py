"""An assignment in this process, with no service. Deadlines and attempts are the caller's."""

import time

from core.base.errors import Refusal
from core.grading import reports
from core.grading.assignment import AssignmentDocument, Level, Terms, student_name
from core.grading.jobs import checked_job, job_text
from core.grading.marking import Sheet, Task, mark_sheet, sort_answers
from core.grading.questions.numbers import JobToRun
from core.grading.variants import Posed, Poser, outline_of, pointing_at
from core.jobs.local import MemoryContext, run_job
from linsep.codec import Json


class LocalAssignment:
    """With the same seed, a student has the same variant here as on a service."""

    def __init__(self, written: Json, context: MemoryContext | None = None) -> None:
        with pointing_at("", written):
            document = AssignmentDocument.model_validate(written)
        self._seed, self._context = document.seed or "", context or MemoryContext()
        self.outline = outline_of(document, self._seed)
        self._results: dict[str, Json] = {}
        self._poser = Poser(document, self._seed, self._context, self._result_of)

    def check(self) -> int:
        """How many different variants there are. Raises `Refusal` unless all can be solved."""
        items = enumerate(self.outline.questions)
        slots = [(index, slot) for index, item in items for slot in range(item.slots)]
        return len({(index, self._poser.variant(index, slot).posed) for index, slot in slots})

    def unasked(self) -> list[str]:
        """The questions that tell a student nothing but the form of the answer."""
        return [
            item.id
            for index, item in enumerate(self.outline.questions)
            if item.type in ("count", "number", "set", "choice")
            and not self._poser.variant(index, 0).statement["prompt"]
        ]

    def statement(self, student: str | None = None) -> Json:
        variants = {name: each.statement for name, each in self.variants(student).items()}
        name = student and student_name(student)
        return reports.statement(self.outline, name, self._terms(student), variants)

    def grade(self, sent: Json, student: str | None = None, level: Level | None = None) -> Json:
        answers, notes = sort_answers([item.id for item in self.outline.questions], sent)
        variants = self.variants(student)
        tasks = [
            Task(id=i.id, points=i.points, posed=variants[i.id].posed, answer=answers.get(i.id))
            for i in self.outline.questions
        ]
        marking = mark_sheet(Sheet(tasks=tasks), self._context)
        terms = self._terms(student)
        is_over = terms.is_practice or terms.is_closed(time.time())
        view = reports.View(level=level, finished=variants.keys() if is_over else ())
        return reports.report(self.outline, marking.status, marking, notes, view)

    def _terms(self, student: str | None) -> Terms:
        return self.outline.terms(self.outline.extensions.get(student_name(student or "")))

    def variants(self, student: str | None) -> dict[str, Posed]:
        items = self.outline.questions
        needs = {"--student": student, "a secret `seed` in the file or as --seed": self._seed}
        lacking = " and ".join(what for what, given in needs.items() if not given)
        if lacking and any(item.slots > 1 for item in items):
            raise Refusal(f"questions vary by student, so give {lacking}")
        name = student_name(student or "")
        return {
            item.id: self._poser.variant(index, item.slot_for(self._seed, name))
            for index, item in enumerate(items)
        }

    def _result_of(self, job: JobToRun) -> Json:
        if (text := job_text(job)) not in self._results:
            kind, params = checked_job(job)
            with pointing_at("params"):
                self._results[text] = run_job(kind.name, params, self._context)
        return self._results[text]
