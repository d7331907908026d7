"""From a question's fields to its class."""

import functools
from typing import get_args

from core.base.errors import Refusal
from core.exact.firing import ON_ZERO
from core.grading.question import Question
from core.grading.questions.backprop import BackpropQuestion
from core.grading.questions.choice import ChoiceQuestion
from core.grading.questions.knn import KnnQuestion
from core.grading.questions.margin import MarginQuestion
from core.grading.questions.model import ModelQuestion
from core.grading.questions.network import NetworkQuestion
from core.grading.questions.numbers import CountQuestion, NumberQuestion
from core.grading.questions.recurrent import DesignQuestion, SequenceQuestion
from core.grading.questions.separable import SeparableQuestion
from core.grading.questions.sets import SetQuestion
from core.grading.questions.trace import TraceQuestion
from core.grading.questions.tree import TreeQuestion
from core.grading.questions.unit import UnitQuestion
from linsep import codec
from linsep.codec import Json

CLASSES: tuple[type[Question], ...] = (
    UnitQuestion,
    SeparableQuestion,
    NetworkQuestion,
    SequenceQuestion,
    DesignQuestion,
    TraceQuestion,
    BackpropQuestion,
    NumberQuestion,
    CountQuestion,
    TreeQuestion,
    ModelQuestion,
    ChoiceQuestion,
    SetQuestion,
    MarginQuestion,
    KnnQuestion,
)
_BY_TYPE = {get_args(each.model_fields["type"].annotation)[0]: each for each in CLASSES}
TYPES: tuple[str, ...] = tuple(_BY_TYPE)
"""What a question's `type` may be."""
_LONGEST_REMEMBERED = 20_000


def class_of(fields: dict[str, Json]) -> type[Question]:
    is_sequence = fields["type"] == "recurrent" and "network" in fields
    return SequenceQuestion if is_sequence else _BY_TYPE[fields["type"]]


def convention_names(question: type[Question]) -> set[str]:
    field = question.model_fields.get("conventions")
    return set(type(field.default).model_fields) if field else set()


def spelled_out(conventions: Json) -> dict[str, Json]:
    """With `comparison`, as the threshold jobs write it, turned into `on_zero`."""
    if not isinstance(conventions, dict):
        raise Refusal("should be an object", "conventions")
    rest = dict(conventions)
    if "comparison" in rest:
        if (sign := str(rest.pop("comparison"))) not in ON_ZERO or "on_zero" in rest:
            raise Refusal('should be ">=" or ">", in place of on_zero', "conventions.comparison")
        rest["on_zero"] = ON_ZERO[sign]
    return rest


def revive(posed: str) -> Question:
    """Small questions are remembered, with all that they have worked out about themselves."""
    return (_remembered if len(posed) <= _LONGEST_REMEMBERED else _parse)(posed)


def _parse(posed: str) -> Question:
    fields = codec.loads(posed)
    return class_of(fields).model_validate(fields)


_remembered = functools.lru_cache(512)(_parse)
