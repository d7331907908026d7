"""A float32 row as vectors of doubles. The last holds what is left, then the bias's 1, then 0."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.compiled.vectors import Vector

LANES = 16
_WORD = ir.IntType(32)
_SINGLES, _DOUBLES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.DoubleType(), LANES)


def padded(width: int) -> int:
    """The room for a unit's weights, whose bias follows them."""
    return (width // LANES + 1) * LANES


def _place(context: Any, builder: Any, signature: Any, args: Any, pointer: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointer)


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _whole(_: Any, inputs: Any, start: Any) -> Any:
    """`inputs.flat[start : start + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = _place(context, builder, signature, args, _SINGLES.as_pointer())
        return builder.fpext(builder.load(place, align=1), _DOUBLES)

    fits = inputs.dtype == types.float32 and inputs.layout == "C"
    return (Vector(types.float64, LANES)(inputs, start), generate) if fits else None


def _rest(_: Any, inputs: Any, start: Any, count: Any) -> Any:
    """`inputs.flat[start : start + count]`, 1, 0, 0, … It reads nothing beyond them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(_WORD, LANES)
        first = builder.insert_element(words(None), builder.trunc(args[2], _WORD), _WORD(0))
        ends, lanes = builder.shuffle_vector(first, first, words(None)), words(list(range(LANES)))
        bias = builder.uitofp(builder.icmp_signed("==", lanes, ends), _SINGLES)
        place = _place(context, builder, signature, args, _SINGLES.as_pointer())
        wanted, name = builder.icmp_signed("<", lanes, ends), f"llvm.masked.load.v{LANES}f32.p0"
        return builder.fpext(
            _call(builder, name, _SINGLES, place, _WORD(4), wanted, bias), _DOUBLES
        )

    fits = inputs.dtype == types.float32 and inputs.layout == "C"
    return (Vector(types.float64, LANES)(inputs, start, count), generate) if fits else None


def _total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, always in the same order."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) >= 1:
            picks = (ir.VectorType(_WORD, half)(list(range(at, at + half))) for at in (0, half))
            value = builder.fadd(*(builder.shuffle_vector(value, value, pick) for pick in picks))
        return builder.extract_element(value, _WORD(0))

    return types.float64(vector), generate


def _prefetch(_: Any, array: Any, start: Any) -> Any:
    """Start loading `array.flat[start]`. It cannot fault, whatever the place."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _place(context, builder, signature, args, cgutils.voidptr_t)
        read, keep_close, data_cache = _WORD(0), _WORD(3), _WORD(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, read, keep_close, data_cache)

    return types.void(array, start), generate


whole, rest, total, prefetch = map(intrinsic, (_whole, _rest, _total, _prefetch))
