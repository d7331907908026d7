"""The Coxeter arrangements: the mirrors of the finite reflection groups."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from core.base.errors import Refusal
from core.exact.algebraic import Real, real_root
from core.regions.arrangement import Arrangement, refuse_if_too_many

_TYPE = re.compile(r"([A-H])_?([1-9]\d{0,2})|I_?2\(([2-9]|[1-9]\d{1,2})\)")
_EXCEPTIONAL = {
    "E6": [1, 4, 5, 7, 8, 11],
    "E7": [1, 5, 7, 9, 11, 13, 17],
    "E8": [1, 7, 11, 13, 17, 19, 23, 29],
    "F4": [1, 5, 7, 11],
    "G2": [1, 5],
    "H2": [1, 4],
    "H3": [1, 5, 9],
    "H4": [1, 11, 19, 29],
}
_LEAST_RANK = {"A": 1, "B": 2, "C": 2, "D": 3}
_MOST_DEGREE = 32


def _checked(name: str) -> str:
    if match := _TYPE.fullmatch(name.strip().upper()):
        plain = match[0].replace("_", "")
        if match[3] or plain in _EXCEPTIONAL or int(match[2]) >= _LEAST_RANK.get(match[1], 1000):
            return plain
    raise ValueError("should be An, Bn, Cn, Dn, E6, E7, E8, F4, G2, H3, H4 or I2(m), such as B4")


CoxeterType = Annotated[str, AfterValidator(_checked), Field(examples=["H3"])]


def exponents(name: str) -> list[int]:
    """The roots of the characteristic polynomial. They add up to the number of mirrors."""
    if name.startswith("I"):
        return [1, int(name[3:-1]) - 1]
    rank = int(name[1:])
    odd = list(range(1, 2 * rank, 2))
    series = {"A": list(range(1, rank + 1)), "B": odd, "C": odd, "D": [*odd[:-1], rank - 1]}
    return series.get(name[0]) or _EXCEPTIONAL[name]


def arrangement(name: str) -> Arrangement:
    """The positive roots in terms of the simple ones, found by reflecting those."""
    rank, links = len(exponents(name)), _diagram(name)
    refuse_if_too_many(sum(exponents(name)) * (rank + 1), "type")
    neighbours: list[list[tuple[int, Real]]] = [[] for _ in range(rank)]
    for (one, other), order in links.items():
        neighbours[one].append((other, {3: 1, 4: 2, 6: 3}.get(order) or _twice_cosine(order)))
        neighbours[other].append((one, 1 if order in (3, 4, 6) else _twice_cosine(order)))
    roots: list[tuple[Real, ...]] = [tuple(int(i == j) for j in range(rank)) for i in range(rank)]
    seen = set(roots)
    for number, root in enumerate(roots):
        for axis in set(range(rank)) - {number}:  # only a simple root's own mirror negates it
            size = sum((root[j] * weight for j, weight in neighbours[axis]), -root[axis])
            if (
                size != root[axis]
                and (image := (*root[:axis], size, *root[axis + 1 :])) not in seen
            ):
                seen.add(image)
                roots.append(image)
    return Arrangement.of([(*root, 0) for root in roots], rank, "type")


def _diagram(name: str) -> dict[tuple[int, int], int]:
    """The order of the product of two simple reflections, for those that do not commute."""
    if name.startswith("I"):
        return {(0, 1): int(name[3:-1])}
    links = {(node, node + 1): 3 for node in range(int(name[1:]) - 1)}
    if name[0] in "DE":
        del links[0, 1]
        return links | {(0, 2 if name[0] == "D" else 3): 3}
    marked = {
        "B": {(0, 1): 4},
        "C": {(0, 1): 4},
        "F": {(1, 2): 4},
        "G": {(0, 1): 6},
        "H": {(0, 1): 5},
    }
    return links | marked.get(name[0], {})


def _twice_cosine(order: int) -> Real:
    """2 cos(π / order)."""
    from flint import fmpz_poly

    coefficients = [int(size) for size in fmpz_poly.cos_minpoly(2 * order).coeffs()]
    if len(coefficients) > _MOST_DEGREE + 1:
        message = f"its rows need a root of degree {len(coefficients) - 1}; ask for the count alone"
        raise Refusal(message, "type")
    return real_root(coefficients[::-1])
