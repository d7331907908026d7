"""Random values in a question: any field may be `{"draw": "number", …}` and the like.

A question's `values` name draws, so that `{{name}}` can stand in its prompt and in other fields.
"""

import re
from fractions import Fraction
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from core.base.errors import Refusal
from core.base.values import Strict
from core.exact.reader import Exact
from core.grading import spelling
from core.threshold.proofs import net_input
from core.threshold.truth_tables import computed_table
from linsep.codec import Json

_PLACEHOLDER = re.compile(r"\{\{ ?([^\W\d]\w*(?:\.\w+)*) ?\}\}")
_NEVER_SHOWN = ("value", "solution")


class Misdrawn(Exception):
    """This draw is of no use, but the next may be."""


def _between(random: Random, low: int, high: int) -> int:
    # Of Python's generator, only random() is promised to stay the same between versions.
    return low + int(Fraction(random.random()) * (high - low + 1))


class NumberDraw(Strict):
    draw: Literal["number"]
    low: Exact
    high: Exact
    step: Exact = Fraction(1)

    def value(self, random: Random) -> Json:
        if self.step <= 0 or self.high < self.low:
            raise Refusal("a drawn number needs low <= high, and a step above 0")
        return self.low + self.step * _between(random, 0, (self.high - self.low) // self.step)


class ChoiceDraw(Strict):
    draw: Literal["choice"]
    of: list[Any] = Field(min_length=1)

    def value(self, random: Random) -> Json:
        return _drawn(self.of[_between(random, 0, len(self.of) - 1)], random)


class FunctionDraw(Strict):
    """A truth table that is not constant."""

    draw: Literal["function"]
    inputs: int = Field(ge=1, le=10)
    separable: bool = True
    """If false, its outputs are tossed coins, so that it may or may not be separable."""

    def value(self, random: Random) -> Json:
        if self.separable:
            weights = [_between(random, -self.inputs, self.inputs) for _ in range(self.inputs)]
            least, most = sum(min(w, 0) for w in weights), sum(max(w, 0) for w in weights)
            table = computed_table(weights, _between(random, least + 1, most))
        else:
            table = "".join(str(_between(random, 0, 1)) for _ in range(2**self.inputs))
        if len(set(table)) == 1:
            raise Misdrawn("the function is constant")
        return table


class PointsDraw(Strict):
    """A data set of different whole-numbered points, with both labels."""

    draw: Literal["points"]
    rows: int = Field(ge=2, le=200)
    features: int = Field(2, ge=1, le=20)
    low: int = Field(-3, ge=-1000, le=1000)
    high: int = Field(3, ge=-1000, le=1000)
    labels: list[Any] = Field([0, 1], min_length=2, max_length=2)
    separable: bool = True
    """If false, the labels are tossed coins."""

    def value(self, random: Random) -> Json:
        if max(self.high - self.low + 1, 0) ** self.features < self.rows:
            raise Refusal("there are not that many different points between low and high")
        points: dict[tuple[int, ...], None] = {}
        while len(points) < self.rows:
            point = tuple(_between(random, self.low, self.high) for _ in range(self.features))
            points[point] = None
        weights = [_between(random, -3, 3) for _ in range(self.features)]
        nets = [net_input(weights, point) for point in points]
        bar = nets[_between(random, 0, self.rows - 1)]
        sides = [net >= bar if self.separable else random.random() < 0.5 for net in nets]
        if len(set(sides)) == 1:
            raise Misdrawn("all the points have one label")
        return {"rows": list(map(list, points)), "labels": [self.labels[side] for side in sides]}


Draw = NumberDraw | ChoiceDraw | FunctionDraw | PointsDraw
_DRAW: TypeAdapter[Draw] = TypeAdapter(Annotated[Draw, Field(discriminator="draw")])


def _is_draw(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("draw"), str)


def has_draws(value: Json) -> bool:
    """Whether it is known only once it is resolved."""
    if isinstance(value, dict):
        return _is_draw(value) or any(map(has_draws, value.values()))
    if isinstance(value, str):
        return bool(_PLACEHOLDER.fullmatch(value))
    return isinstance(value, list) and any(map(has_draws, value))


def resolve(fields: dict[str, Json], random: Random) -> dict[str, Json]:
    """A question's fields with every draw made, and every `{{name}}` filled in."""
    drawn: dict[str, Json] = _drawn(fields, random)
    if not isinstance(values := drawn.pop("values", {}), dict):
        raise Refusal("should be an object, such as {n: {draw: number, low: 2, high: 9}}", "values")
    prompt = drawn.pop("prompt", "")
    if values:
        drawn = {name: _filled(part, values, name, strict=True) for name, part in drawn.items()}
    if isinstance(prompt, str):
        showable = {name: part for name, part in drawn.items() if name not in _NEVER_SHOWN}
        # Where nothing is named, {{x}} may well be LaTeX.
        prompt = spelling.text(_filled(prompt, showable | values, "prompt", strict=bool(values)))
    return drawn | {"prompt": prompt}


def _drawn(value: Json, random: Random) -> Json:
    """Fields are drawn in the order of their names, so moving a line changes no variant."""
    if _is_draw(value):
        if not isinstance(made := _DRAW.validate_python(value).value(random), Fraction):
            return made
        in_fractions = any("/" in str(value.get(name)) for name in ("low", "step"))
        return str(made) if in_fractions and made.denominator > 1 else spelling.plainly(made)
    if isinstance(value, dict):
        drawn = {name: _drawn(value[name], random) for name in sorted(value)}
        return {name: drawn[name] for name in value}
    return [_drawn(item, random) for item in value] if isinstance(value, list) else value


def _filled(value: Json, known: dict[str, Json], field: str, *, strict: bool) -> Json:
    """Text that is just one placeholder becomes the value itself, which may be a list."""
    if isinstance(value, dict):
        return {name: _filled(part, known, field, strict=strict) for name, part in value.items()}
    if isinstance(value, list):
        return [_filled(part, known, field, strict=strict) for part in value]
    if not isinstance(value, str):
        return value

    def meant(placeholder: re.Match[str]) -> Json:
        found: Json = known
        try:
            for step in placeholder[1].split("."):
                found = found[int(step) if isinstance(found, list) else step]
        except (LookupError, ValueError, TypeError):
            if not strict:
                return placeholder[0]
            message = f"{placeholder[0][:80]} is not among `values`; in LaTeX, part the braces"
            raise Refusal(message, field) from None
        return found

    def written(placeholder: re.Match[str]) -> str:
        text = spelling.text(meant(placeholder))
        return f"({text})" if field == "value" else text  # or {{x}}^2 would be −9 for −3

    whole = _PLACEHOLDER.fullmatch(value)
    return meant(whole) if whole else _PLACEHOLDER.sub(written, value)
