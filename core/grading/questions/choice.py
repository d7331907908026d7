"""`choice`: one option, or all those that apply."""

from fractions import Fraction
from functools import cached_property
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.data.cells import text_of
from core.grading import forms, lists, reading, spelling
from core.grading.question import RIGHT, Question, Verdict, wrong
from linsep.codec import Json


def _as_text(value: Json) -> Json:
    return value if isinstance(value, dict) else spelling.text(value)


OptionText = Annotated[str, Field(min_length=1, max_length=2000), BeforeValidator(_as_text)]


class ChoiceQuestion(Question):
    """Options are named by their letters or by their text."""

    answer_format = "an option's letter or its text; a list of them if `several` may apply"
    public = ("options", "several", "partial_credit")

    type: Literal["choice"]
    options: list[OptionText] = Field(min_length=2, max_length=len(ascii_uppercase))
    value: Any
    """Secret: the right option, or a list of all that are right."""
    several: bool = False
    """By default, whether `value` is a list."""
    partial_credit: bool = False
    """The share of the right options that are chosen, less the share of the wrong ones."""

    @model_validator(mode="before")
    @classmethod
    def _a_list_asks_for_several(cls, given: Json) -> Json:
        return {"several": isinstance(given.get("value"), list)} | given

    @cached_property
    def _names(self) -> list[str]:
        """Letters, unless one is the text of another option."""
        letters = list(ascii_uppercase[: len(self.options)])
        own = enumerate(map(reading.folded, self.options))
        clash = any(text.upper() in letters and text.upper() != letters[n] for n, text in own)
        return self.options if clash else letters

    @cached_property
    def _rights(self) -> set[int]:
        return self._chosen(self.value, "value")

    def settle(self, context: Context) -> Self:
        if len({reading.meaning(text) for text in self.options}) < len(self.options):
            raise Refusal("two of them are the same", "options")
        _ = self._rights
        return self

    def solve(self, context: Context) -> Json:
        names = [self._names[index] for index in sorted(self._rights)]
        return names if self.several else names[0]

    def derived(self, context: Context) -> dict[str, Json]:
        return {} if self._names is self.options else {"letters": self._names}

    def rules(self, shown: Json) -> list[str]:
        if not self.several:
            return ["Choose one."]
        marks = "A wrong choice takes credit away." if self.partial_credit else "All must be right."
        return ["Choose all that apply, which may be none.", marks]

    def form(self, context: Context) -> list[forms.FormField]:
        pairs = zip(self._names, self.options, strict=True)
        options = [forms.Option(value=name, label=text, markdown=True) for name, text in pairs]
        return [forms.Choices(label="Choice", path=[], options=options, several=self.several)]

    def read(self, answer: Json, context: Context) -> set[int]:
        return self._chosen(answer, "")

    def _chosen(self, answer: Json, field: str) -> set[int]:
        try:
            return {self._option(answer, field)}
        except Refusal:
            members = lists.members(answer, field, words=True)
            if len(members) == 1 and members[0][1] == answer:
                raise
        chosen = {self._option(member, place) for place, member in members}
        if not self.several and len(chosen) != 1:
            raise Refusal("choose exactly one option", field)
        return chosen

    def _option(self, given: Json, field: str) -> int:
        letter = "" if isinstance(given, list | dict) else text_of(given).strip("(). ").upper()
        if self._names is not self.options and letter in self._names:
            return self._names.index(letter)
        return reading.one_of(given, self.options, field)

    def judge(self, given: set[int], context: Context) -> Verdict:
        if given == self._rights:
            return RIGHT
        if not self.several:
            return wrong("This is not the right option.")
        others = len(self.options) - len(self._rights)
        found = Fraction(len(given & self._rights), len(self._rights) or 1)
        share = max(found - Fraction(len(given - self._rights), others or 1), Fraction(0))
        return Verdict(share * self.partial_credit, "An option is missing, or one does not apply.")
