"""Machine instructions that Numba does not offer: atomics, prefetching and a 128-bit product.

An index counts through an array's memory, whatever its shape, and no bounds are checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

INT32 = ir.IntType(32)


def address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any = None) -> Any:
    """A pointer to `array[index]`, where these are an intrinsic's first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    place = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
    return place if pointee is None else builder.bitcast(place, pointee.as_pointer())


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """Call a function of LLVM or of the C library."""
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _atomic(operation: str) -> Any:
    @intrinsic
    def change(_: Any, counters: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            counter = address(context, builder, signature, args)
            return builder.atomic_rmw(operation, counter, args[2], "acq_rel")

        return types.int64(counters, types.int64, types.int64), generate

    return change


atomic_add, atomic_max = _atomic("add"), _atomic("max")
"""Combine the int64 `counters[index]` with a value, and give what it held before."""


@intrinsic
def atomic_read(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, args), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def yield_core(_: Any) -> Any:
    """Let another thread run. Gives 0."""
    return types.int32(), lambda _, builder, *__: call(builder, "sched_yield", INT32)


def _prefetch(*, writing: bool, cache_level: int) -> Any:
    @intrinsic
    def request(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            place = address(context, builder, signature, args, ir.IntType(8))
            purpose, locality, data_cache = map(INT32, (int(writing), 4 - cache_level, 1))
            call(builder, "llvm.prefetch.p0", ir.VoidType(), place, purpose, locality, data_cache)

        return types.void(array, types.int64), generate

    return request


prefetch = _prefetch(writing=False, cache_level=1)
"""Start loading `array[index]` into the nearest cache. An index outside the array is harmless."""
prefetch_to_read = _prefetch(writing=False, cache_level=2)
prefetch_to_write = _prefetch(writing=True, cache_level=2)
"""The same into the second-level cache, for what is needed less soon."""


@intrinsic
def montgomery_product(_: Any, left: Any, right: Any, prime: Any, inverse: Any) -> Any:
    """left · right / 2^64 modulo the prime, maybe negative. `inverse` is 1 / prime modulo 2^64."""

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
