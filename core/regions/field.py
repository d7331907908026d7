"""Arithmetic modulo a prime below 2^62, in Montgomery's form.

`times` gives a·b / 2^64. That is the product of a field isomorphic to the usual one, and it keeps
the same vectors dependent, so residues need no conversion.
"""

from typing import NamedTuple

from core.compiled.decorators import inlined
from core.compiled.intrinsics import montgomery_product


class Field(NamedTuple):
    prime: int
    inverse: int
    """Of the prime, modulo 2^64 and signed."""

    @classmethod
    def of(cls, prime: int) -> "Field":
        return cls(prime, (pow(prime, -1, 1 << 64) + (1 << 63)) % (1 << 64) - (1 << 63))


@inlined
def times(left: int, right: int, field: Field) -> int:
    """Factors between -p and p give at most p/4 + p/2 in size, so a zero residue is always 0."""
    product: int = montgomery_product(left, right, field.prime, field.inverse)
    return product


@inlined
def canonical(value: int, field: Field) -> int:
    """From between -p and p to the residue that is not negative."""
    return value + (value >> 63 & field.prime)
