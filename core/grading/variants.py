"""From an assignment as written to variants that are known to be solvable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

from pydantic import ValidationError

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Output, Strict, faults_of
from core.grading import draws
from core.grading.assignment import (
    AssignmentDocument,
    Item,
    Outline,
    QuestionHeading,
    Rules,
    WrittenQuestion,
    secret_bytes,
)
from core.grading.question import Undecided
from core.grading.questions import catalogue
from core.grading.questions.numbers import JobToRun, OfJob
from core.grading.reading import within
from linsep import codec
from linsep.codec import Json

MAX_DRAWS = 200
"""For one variant."""


class Posed(Output):
    statement: dict[str, Json]
    """All that a student may see."""
    posed: str


class Recipe(Strict):
    """What a variant is made from. The same recipe always draws the same values."""

    written: dict[str, Json]
    """The question's fields, with those of `entry`."""
    entry: dict[str, Json]
    """Its entry in the list of `variants`."""
    drawn_by: list[Json]
    """The seed, the question's id and the slot."""


@contextmanager
def pointing_at(field: str, sent: Json = None) -> Iterator[None]:
    """Turns a fault inside into a `Refusal` of this field."""
    try:
        yield
    except ValidationError as error:
        fault = faults_of(error, sent)[0]
        raise Refusal(fault.message, within(field, fault.field)) from None
    except Refusal as refusal:
        raise Refusal(refusal.message, within(field, refusal.field.lstrip("."))) from None


def outline_of(document: AssignmentDocument, seed: str) -> Outline:
    known = set().union(*map(catalogue.convention_names, catalogue.CLASSES))
    if unknown := catalogue.spelled_out(document.conventions).keys() - known:
        raise Refusal(
            "is no convention of any type of question", f"conventions.{min(unknown)[:80]}"
        )
    items = []
    for question in document.questions:
        body = question.body
        slots = question.pool if draws.has_draws(body) else len(question.variants) or 1
        stamp = secret_bytes(seed, "stamp", body, document.conventions).hex()[:32]
        heading = question.model_dump(include=set(QuestionHeading.model_fields))
        items.append(Item(**heading, stamp=stamp, slots=slots))
    return Outline(**document.model_dump(include=set(Rules.model_fields)), questions=items)


def recipe_of(question: WrittenQuestion, seed: str, slot: int) -> Recipe:
    entry = question.variants[slot % len(question.variants)] if question.variants else {}
    written = (question.model_extra or {}) | entry | {"type": question.type}
    return Recipe(written=written, entry=entry, drawn_by=[seed, question.id, slot])


class Poser:
    def __init__(
        self,
        document: AssignmentDocument,
        seed: str,
        context: Context,
        result_of: Callable[[JobToRun], Json],
    ) -> None:
        self._document, self._seed, self._context = document, seed, context
        self._result_of = result_of
        self._done: dict[str, Posed] = {}

    def variant(self, index: int, slot: int) -> Posed:
        question = self._document.questions[index]
        note = f" (in variants[{slot % len(question.variants)}])" if question.variants else ""
        return self.follow(index, recipe_of(question, self._seed, slot), note)

    def follow(self, index: int, recipe: Recipe, note: str) -> Posed:
        """Draws again until it is solvable. Raises `Refusal`, with the note, if it never is."""
        written, (seed, *place) = recipe.written, recipe.drawn_by
        tries = MAX_DRAWS if draws.has_draws(written) else 1
        for attempt in range(tries):
            self._context.report()
            random = Random(secret_bytes(seed, "draw", *place, attempt))
            try:
                with pointing_at(f"questions[{index}]"):
                    return self._pose(draws.resolve(written, random))
            except Undecided as cause:
                mend = "give a `solution`, or make the question smaller"
                raise Refusal(f"{cause}; {mend}{note}", f"questions[{index}]") from None
            except draws.Misdrawn as cause:
                last = Refusal(str(cause), f"questions[{index}]")
            except Refusal as refusal:
                last = refusal
        note += f"; none of {tries} draws could be used" if tries > 1 else ""
        raise Refusal(last.message + note, last.field)

    def _pose(self, fields: dict[str, Json]) -> Posed:
        if (text := codec.dumps(fields)) not in self._done:
            self._done[text] = self._check(fields)
        return self._done[text]

    def _check(self, fields: dict[str, Json]) -> Posed:
        kind, context = catalogue.class_of(fields), self._context
        if names := catalogue.convention_names(kind):
            shared = catalogue.spelled_out(self._document.conventions)
            own = catalogue.spelled_out(fields.get("conventions", {}))
            fields = fields | {"conventions": {n: shared[n] for n in names & shared.keys()} | own}
        with pointing_at("", fields):
            question = kind.model_validate(fields)
        if isinstance(question, OfJob) and question.of:
            with pointing_at("of"):
                result = self._result_of(question.of)
            question = question.with_result(result)
        written_solution, question = question.solution, question.settle(context)
        solution = question.solve(context) if written_solution is None else written_solution
        solution = codec.loads(codec.dumps(solution))
        if solution is not None:
            with pointing_at("solution"):
                verdict = question.grade(solution, context)
            if verdict.credit < 1:
                raise Refusal(f"does not earn full marks. {verdict.reason}", "solution")
        posed = codec.dumps(question.model_dump() | {"solution": solution})
        return Posed(statement=question.statement(context), posed=posed)
