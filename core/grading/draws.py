"""Random values in a question: any field may be `{"draw": "number", …}` and the like."""

from fractions import Fraction
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from core.base.errors import Refusal
from core.base.values import Strict
from core.exact.reader import Exact
from core.threshold.proofs import net_input
from core.threshold.truth_tables import computed_table
from linsep.codec import Json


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
        drawn = self.low + self.step * _between(random, 0, (self.high - self.low) // self.step)
        return int(drawn) if drawn.denominator == 1 else str(drawn)


class ChoiceDraw(Strict):
    draw: Literal["choice"]
    of: list[Any] = Field(min_length=1)

    def value(self, random: Random) -> Json:
        return resolve(self.of[_between(random, 0, len(self.of) - 1)], random)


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
            points[tuple(_between(random, self.low, self.high) for _ in range(self.features))] = (
                None
            )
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
    if isinstance(value, dict):
        return _is_draw(value) or any(map(has_draws, value.values()))
    return isinstance(value, list) and any(map(has_draws, value))


def resolve(value: Json, random: Random) -> Json:
    """Fields are drawn in the order of their names, so moving a line changes no variant."""
    if _is_draw(value):
        return _DRAW.validate_python(value).value(random)
    if isinstance(value, dict):
        drawn = {name: resolve(value[name], random) for name in sorted(value)}
        return {name: drawn[name] for name in value}
    return [resolve(item, random) for item in value] if isinstance(value, list) else value
