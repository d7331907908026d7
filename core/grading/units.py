"""A unit as a student writes it: `{weights, threshold}`, `{w, b}` or `x1 + x2 >= 1.5`."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from core.base.errors import Refusal
from core.exact.algebraic import Algebraic, Real
from core.exact.linear import CONSTANT, Junction, Relation, read_condition
from core.grading import forms, lists, reading
from core.networks.description import numbered
from linsep.codec import Json

NAMES = ("weights", "threshold", "bias")
_RELATION = re.compile("[<>≤≥=]")
_LONGEST_INEQUALITY, _MOST_ROOTS = 2000, 24


class Unit(NamedTuple):
    weights: list[Real]
    threshold: Real
    sign: str | None = None
    """`>=`, `>` or `=`, if the student wrote one."""
    named_threshold: bool = False

    @property
    def is_rational(self) -> bool:
        return not any(isinstance(each, Algebraic) for each in (*self.weights, self.threshold))

    def net(self, point: Sequence[Real]) -> Real:
        """The weighted sum, without the threshold."""
        return sum(weight * x for weight, x in zip(self.weights, point, strict=True) if x)


def is_inequality(answer: Json) -> bool:
    is_text = isinstance(answer, str) and ": " not in answer and "{" not in answer
    return is_text and bool(_RELATION.search(answer.strip().lstrip("<")))


def read_unit(answer: Json, field: str, inputs: Sequence[str], bias: str) -> Unit:
    """`bias` is the question's convention. Under `none` there need be no threshold."""
    if is_inequality(answer):
        return _read_inequality(answer, field, inputs)
    if bias == "none" and not isinstance(reading.structure(answer), dict):
        answer = {"weights": answer}
    single = numbered("w", len(inputs))
    if isinstance(answer, dict) and all(name in answer for name in single):
        rest = {name: value for name, value in answer.items() if name not in single}
        reading.add_once(rest, "weights", [answer[name] for name in single], field)
        answer = rest
    given = reading.fields(answer, field, NAMES[:1], NAMES[1:])
    place = reading.within(field, "weights")
    listed = enumerate(lists.entries(given["weights"], place, len(inputs)))
    weights = [reading.real(weight, f"{place}[{index}]") for index, weight in listed]
    if not (ends := [name for name in NAMES[1:] if name in given]) and bias == "none":
        return Unit(weights, 0)
    if len(ends) != 1:
        raise Refusal("give either `threshold` or `bias`", reading.within(field, _usual(bias)))
    value = reading.real(given[ends[0]], reading.within(field, ends[0]))
    if ends == ["threshold"]:
        return Unit(weights, value, named_threshold=True)
    return Unit(weights, -value if bias == "added" else value)


def unit_fields(
    inputs: Sequence[str], bias: str, within: forms.Path, **common: Json
) -> list[forms.FormField]:
    weights = forms.Vector(label="Weights", path=[*within, "weights"], entries=[*inputs], **common)
    last = forms.Number(label=_usual(bias).title(), path=[*within, _usual(bias)], **common)
    return [weights] if bias == "none" else [weights, last]


def unit_answer(weights: Sequence[Json], threshold: Json, bias: str) -> dict[str, Json]:
    """In the form of `unit_fields`."""
    last = {"none": {}, "added": {"bias": -threshold}, "subtracted": {"threshold": threshold}}
    return {"weights": list(weights)} | last[bias]


def _usual(bias: str) -> str:
    return "bias" if bias == "added" else "threshold"


def _read_inequality(text: str, field: str, inputs: Sequence[str]) -> Unit:
    if len(text) > _LONGEST_INEQUALITY or len(reading.POWER_OR_ROOT.findall(text)) > _MOST_ROOTS:
        raise Refusal("is too long for an inequality; give `weights` and `threshold`", field)
    places = {_plain(name): place for place, name in enumerate(inputs)}
    usual = {name: place for place, name in enumerate(numbered("x", len(inputs)))}
    if len(places) == len(inputs) and not places.keys() & usual.keys():
        places |= usual
    try:
        found = read_condition(text, inputs)
    except (ValueError, RecursionError) as error:
        raise Refusal(str(error), field) from None
    parts = found.operands if isinstance(found, Junction) and found.operator == "and" else ()
    only = parts[0] if len(parts) == 1 else None
    if not isinstance(only, Relation) or only.sign == "!=":
        raise Refusal(f"should be one inequality, such as {inputs[0]} >= 0.5", field)
    side = -1 if only.sign.startswith("<") else 1
    weights: list[Real] = [0] * len(inputs)
    for name, size in only.form.items():
        if name != CONSTANT:
            place = inputs.index(name) if name in inputs else places.get(_plain(name))
            if place is None:
                raise Refusal(f"{name[:40]!r} is not an input; use {', '.join(inputs)}", field)
            weights[place] += side * size
    return Unit(weights, -side * only.form.get(CONSTANT, 0), only.sign.replace("<", ">"))


def _plain(name: str) -> str:
    """`X_1` and `x₁` are `x1`."""
    return unicodedata.normalize("NFKC", name).casefold().replace("_", "")
