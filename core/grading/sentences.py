"""The conventions that several types of question share, as a student's copy states them."""

from collections.abc import Iterable

from core.grading import spelling
from linsep.codec import Json

_ZERO = {
    "fires": "A unit fires when its net input is zero or more (>=).",
    "silent": "A unit fires only when its net input is above zero (>).",
    "keeps": "A unit fires above zero, is silent below zero, and keeps its state at zero.",
    "mistake": "A unit fires above zero and is silent below; exactly zero is wrong for any row.",
}
_BIAS = {
    "subtracted": "The bias is subtracted, like a threshold: the net input is w·x − bias.",
    "added": "The bias is added: the net input is w·x + bias, or w·x − threshold.",
    "none": "There is no bias: the net input is w·x.",
}
_ACTIVATIONS = {
    "step": "A step unit gives 1 when it fires, and otherwise 0.",
    "sign": "A sign unit gives 1 when it fires, and otherwise −1.",
    "relu": "A ReLU unit gives max(0, net input).",
    "linear": "A linear unit gives its net input.",
    "sigmoid": "A sigmoid unit gives 1/(1 + exp(−net input)).",
    "tanh": "A tanh unit gives tanh(net input).",
}
ROW_PER_UNIT = "A matrix of weights has a row for each unit, with the weights that lead into it."


def units(bias: str, on_zero: str, activations: Iterable[str] = ()) -> list[str]:
    """With no `activations`, of a single threshold unit."""
    used = dict.fromkeys(activations)
    has_steps = not used or "step" in used or "sign" in used
    return [_BIAS[bias], *[_ZERO[on_zero]] * has_steps, *(_ACTIVATIONS[name] for name in used)]


def positive_class(labels: list[Json], positive: Iterable[bool]) -> str:
    firing = next((label for label, fires in zip(labels, positive, strict=True) if fires), None)
    if firing is None:
        return "No row is of the positive class, on which a unit fires."
    return f"The positive class, on which a unit fires, is {spelling.text(firing)}."


def tolerance(shown: Json) -> str:
    absolute, relative = shown["tolerance"], shown["relative_tolerance"]
    limits = [absolute] * (absolute != "0") + [f"{relative} times its size"] * (relative != "0")
    if not limits:
        return "Values must be exact."
    return f"A value may be off by {' or '.join(limits)}{', whichever is more' * len(limits[1:])}."
