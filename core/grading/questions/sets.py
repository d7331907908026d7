"""`set`: numbers, points or words, in any order."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.data.cells import text_of
from core.grading import forms, lists, reading, sentences
from core.grading.question import RIGHT, Verdict, wrong
from core.grading.questions.numbers import OfJob, WithTolerance, as_answer
from core.grading.reading import Quantity
from linsep.codec import Json

Member = tuple[Quantity, ...] | str


class SetQuestion(OfJob, WithTolerance):
    """A set of numbers, points or words, in any order. Its size is secret."""

    answer_format = "a list of the members in any order, or [] for the empty set"
    public = ("members", "tolerance", "relative_tolerance")

    type: Literal["set"]
    value: list[Any] | None = Field(None, max_length=100)
    members: Literal["numbers", "points", "words"] = "numbers"

    @cached_property
    def _rights(self) -> list[Member]:
        return self._members(self._in_full, "value")

    @property
    def _in_full(self) -> Json:
        return self.value if self.members == "words" else as_answer(self.value)

    def settle(self, context: Context) -> Self:
        try:
            rights = self._rights
        except (ValueError, Refusal):
            raise Refusal(f"should hold {self.members}; or change `members`", "value") from None
        for index, member in enumerate(rights):
            if any(self._matches(other, member) for other in rights[:index]):
                raise Refusal("cannot be told from an earlier member", f"value[{index}]")
        return self

    def solve(self, context: Context) -> Json:
        return self._in_full

    def rules(self, shown: Json) -> list[str]:
        order = "List every member and nothing else, in any order. The set may be empty."
        return [order] if self.members == "words" else [order, sentences.tolerance(shown)]

    def form(self, context: Context) -> list[forms.FormField]:
        cells: dict[str, forms.Cell] = {
            "numbers": forms.Number(label="Number", path=[]),
            "points": forms.TextField(label="Point, such as (1, 2)", path=[]),
            "words": forms.TextField(label="Word", path=[]),
        }
        return [forms.TableField(label="Members", path=[], columns=[cells[self.members]])]

    def read(self, answer: Json, context: Context) -> list[Member]:
        return self._members(answer, "")

    def _members(self, answer: Json, field: str) -> list[Member]:
        points, words = self.members == "points", self.members == "words"
        found: list[Member] = []
        for place, member in lists.members(answer, field, points=points, words=words):
            if words and isinstance(member, list | dict):
                raise Refusal("should be a word", place)
            if words:  # not as a number, since 01 and 1 are different strings of bits
                found.append(reading.folded(text_of(member)))
            else:
                cells: Sequence[Json] = lists.entries(member, place) if points else [member]
                found.append(tuple(reading.quantity(cell, place) for cell in cells))
        if points and (len(set(map(len, found))) > 1 or any(len(each) < 2 for each in found)):
            raise Refusal("write each point in full, such as (1, 2)", field)
        return found

    def _matches(self, given: Member, right: Member) -> bool:
        if isinstance(given, str) or isinstance(right, str):
            return given == right
        return len(given) == len(right) and all(map(self.is_close, given, right))

    def judge(self, given: list[Member], context: Context) -> Verdict:
        """All or nothing, and silent on which member is wrong: a long list would find them all."""
        different = list(dict.fromkeys(given))
        is_right = (
            len(different) >= len(self._rights)
            and all(any(self._matches(one, right) for right in self._rights) for one in different)
            and all(any(self._matches(one, right) for one in different) for right in self._rights)
        )
        return RIGHT if is_right else wrong("A member is missing, or one does not belong.")
