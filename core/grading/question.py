"""What a type of question declares."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    model_validator,
)

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.exact.firing import BiasSign, OnZero
from core.exact.reader import Exact
from core.grading import display, forms, reading, spelling
from core.grading.failures import Failure
from core.threshold.truth_tables import TruthTable
from linsep.codec import Json


class Undecided(Exception):
    """The service could not tell whether the answer is right. It is never the student's fault."""


@dataclass(frozen=True)
class Verdict:
    credit: Fraction
    """From 0 to 1."""
    reason: str
    """It never holds the right answer."""
    failure: Failure | None = None


RIGHT = Verdict(Fraction(1), "Correct.")


def wrong(reason: str, failure: Failure | None = None) -> Verdict:
    return Verdict(Fraction(0), reason, failure)


def hint_at(convention: str) -> str:
    return f"It would be right if {convention}; check this question's conventions."


def _share(value: Fraction) -> Fraction:
    if not 0 <= value <= 1:
        raise ValueError("should lie between 0 and 1")
    return value


def _not_negative(value: Fraction) -> Fraction:
    if not 0 <= value <= 10**9:
        raise ValueError("should lie between 0 and 1,000,000,000")
    return value


def _digits_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


Share = Annotated[Exact, AfterValidator(_share)]
Amount = Annotated[Exact, AfterValidator(_not_negative)]
AsText = BeforeValidator(_digits_as_text)
"""YAML reads a bare 1110 as a number."""
Table = Annotated[TruthTable, AsText]

Alternatives = Mapping[str, Mapping[Any, str]]
ZERO: Mapping[Any, str] = {
    "fires": "a unit fired at a net input of exactly zero (>=)",
    "silent": "a unit fired only above zero (>)",
}
BIAS: Mapping[Any, str] = {
    "added": "the bias had the opposite sign (added to the net input)",
    "subtracted": "the bias had the opposite sign (subtracted, like a threshold)",
}


class FiringConventions(Strict):
    on_zero: OnZero = "fires"
    """`fires` is >=, and `silent` is >."""
    bias: BiasSign = "subtracted"
    """How an answer's `bias` counts. A `threshold` is always subtracted."""


class Question(Strict):
    """An answer is first read, and then judged.

    Reading uses nothing secret, and only reading can refuse an answer. So a refusal, which costs
    no attempt, never tells whether a guess was right.
    """

    answer_format: ClassVar[str]
    public: ClassVar[tuple[str, ...]]
    """The fields that a student may see. All others are secret."""
    alternatives: ClassVar[Alternatives] = {}
    """By convention, the values that other courses use, each in words."""

    takes_long_answers: ClassVar[bool] = False

    prompt: str = Field("", max_length=20_000)
    solution: Any = None
    """An answer that must earn full marks."""
    _written: Json = PrivateAttr(None)

    @model_validator(mode="wrap")
    @classmethod
    def _keep_spelling(cls, given: Json, make: ModelWrapValidatorHandler[Self]) -> Self:
        made = make(given)
        made._written = given
        return made

    @abstractmethod
    def read(self, answer: Json, context: Context) -> Any:
        """What `judge` takes. Raises `Refusal` if the answer cannot be read."""

    @abstractmethod
    def judge(self, given: Any, context: Context) -> Verdict:
        """Raises `Undecided` if time runs out."""

    @abstractmethod
    def form(self, context: Context) -> list[forms.FormField]: ...

    @abstractmethod
    def rules(self, shown: Json) -> list[str]:
        """Every convention on which the answer depends, in sentences. See `subject`."""

    def subject(self, shown: Json) -> list[display.Block]:
        """What the question is about. `shown` has its public fields, as they were written."""
        return []

    def derived(self, context: Context) -> dict[str, Json]:
        """Public facts that are no fields."""
        return {}

    def solve(self, context: Context) -> Json:
        """A right answer, or None if none is needed. Raises `Refusal` if there is none."""
        raise Refusal("is required, to show that the question can be solved", "solution")

    def settle(self, context: Context) -> Self:
        """The question with all that it refers to written into it. Raises `Refusal`."""
        return self

    def statement(self, context: Context) -> dict[str, Json]:
        """The student's copy."""
        dumped = self.model_dump(include={"prompt", *self.public}, exclude_none=True)
        shown: dict[str, Json] = spelling.as_written(dumped, self._written) | self.derived(context)
        blocks: list[display.Block] = [display.Text(markdown=self.prompt)] if self.prompt else []
        blocks += self.subject(shown)
        if sentences := self.rules(shown):
            blocks.append(display.Conventions(sentences=sentences))
        return shown | {
            "answer_format": self.answer_format,
            "display": [block.model_dump() for block in blocks],
            "form": [field.model_dump() for field in self.form(context)],
        }

    def changed(self, **changes: Json) -> Self:
        made = self.model_validate(self.model_dump() | changes)
        made._written = self._written | changes
        return made

    def unreadable(self, answer: Json, context: Context) -> forms.Unreadable | None:
        """Why `grade` would refuse the answer, or None if it would not. Nothing is judged."""
        try:
            self._read_filled(answer, context)
        except Refusal as refusal:
            return forms.unreadable(refusal, self.form(context))
        return None

    def grade(self, answer: Json, context: Context) -> Verdict:
        """Raises `Refusal` if the answer cannot be read, and `Undecided` if time runs out."""
        given = self._read_filled(answer, context)
        try:
            verdict = self.judge(given, context)
        except Refusal as refusal:  # such as a sum past the limits, which may depend on secrets
            return wrong(f"This answer cannot be worked through: {refusal.message}.")
        if verdict.credit < 1 and (hint := self.hint(answer, given, context)):
            return replace(verdict, reason=f"{verdict.reason} {hint}")
        return verdict

    def hint(self, answer: Json, given: Any, context: Context) -> str | None:
        """For a wrong answer that is right under another course's conventions."""
        for words, other in self.under_other_conventions:
            with suppress(Refusal, Undecided):
                if other.judge(other.read(answer, context), context).credit == 1:
                    return hint_at(words)
        return None

    def _read_filled(self, answer: Json, context: Context) -> Any:
        if reading.is_blank(answer):
            raise Refusal("nothing is filled in")
        return self.read(answer, context)

    @cached_property
    def under_other_conventions(self) -> list[tuple[str, Self]]:
        """This question with each of its `alternatives`, and that change in words."""
        own = self.model_dump(include={"conventions"}).get("conventions", {})
        return [
            (words, self.changed(conventions=own | change))
            for words, change in _changes(self.alternatives, own)
        ]


def _changes(alternatives: Alternatives, own: Json) -> Iterator[tuple[str, dict[str, Json]]]:
    """Each convention alone, and then the two commonest together."""
    others = {
        name: [(words, {name: value}) for value, words in values.items() if value != own[name]]
        for name, values in alternatives.items()
    }
    for changes in others.values():
        yield from changes
    for zero_words, zero in others.get("on_zero", ()):
        for bias_words, bias in others.get("bias", ()):
            yield f"{zero_words} and {bias_words}", zero | bias
