"""The firing rule, which every unit in linsep follows, and the words for its two forms."""

from typing import Any, Literal

Comparison = Literal[">=", ">"]
"""A unit fires when w·x >= threshold, or only when w·x > threshold."""
OnZero = Literal["fires", "silent"]
"""The same choice, by what the unit does at a net input of exactly zero."""
ON_ZERO: dict[str, OnZero] = {">=": "fires", ">": "silent"}

BiasSign = Literal["subtracted", "added"]
CONSTANT_INPUT: dict[BiasSign, int] = {"subtracted": -1, "added": 1}
"""What a bias weighs. A subtracted bias is a threshold."""


def comparison_of(on_zero: str) -> Comparison:
    """A convention that does something else at zero, such as `keeps`, fires only above it."""
    return ">=" if on_zero == "fires" else ">"


def fires(net: Any, comparison: Comparison) -> Any:
    """For one net input, threshold subtracted, or for an array of them."""
    return net >= 0 if comparison == ">=" else net > 0
