"""Arithmetic modulo a prime below 2^62, in Montgomery's form.

`times` gives a·b / 2^64. That is the product of a field isomorphic to the usual one, and it keeps
the same vectors dependent, so residues need no conversion.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from core.compiled.decorators import inlined


class Field(NamedTuple):
    prime: int
    inverse: int
    """Of the prime, modulo 2^64 and signed."""

    @classmethod
    def of(cls, prime: int) -> "Field":
        return cls(prime, (pow(prime, -1, 1 << 64) + (1 << 63)) % (1 << 64) - (1 << 63))


@intrinsic  # type: ignore[untyped-decorator]
def _reduced_product(_: Any, left: Any, right: Any, prime: Any, inverse: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        word, double = ir.IntType(64), ir.IntType(128)

        def wide_product(one: Any, other: Any) -> Any:
            return builder.mul(builder.sext(one, double), builder.sext(other, double))

        def high(value: Any) -> Any:
            return builder.trunc(builder.ashr(value, double(64)), word)

        product = wide_product(args[0], args[1])
        # This multiple of the prime has the product's low word, so their difference has none.
        multiple = wide_product(builder.mul(builder.trunc(product, word), args[3]), args[2])
        return builder.sub(high(product), high(multiple))

    return types.int64(types.int64, types.int64, types.int64, types.int64), generate


@inlined
def times(left: int, right: int, field: Field) -> int:
    """Factors between -p and p give at most p/4 + p/2 in size, so a zero residue is always 0."""
    product: int = _reduced_product(left, right, field.prime, field.inverse)
    return product


@inlined
def canonical(value: int, field: Field) -> int:
    """From between -p and p to the residue that is not negative."""
    return value + (value >> 63 & field.prime)
