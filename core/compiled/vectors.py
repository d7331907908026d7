"""SIMD values for Numba kernels, on LLVM's portable vector types.

A vector adds, multiplies, divides and combines bits element by element, with another vector or a
scalar. A comparison gives an integer that has one bit per element. `load` and `store` check no
bounds: their callers guard every size.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from core.compiled.intrinsics import INT32, address, call

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
"""Of the processor that kernels are compiled for. Numba keeps a cache for each."""
REGISTER_BYTES = 32 * 64 if "+avx512f" in _FEATURES else 16 * 32
"""What all the vector registers hold. Arm's 32 hold as much as AVX2's 16."""


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        scalar = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(scalar, vector.width))


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    if isinstance(source, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, source, vector.dtype)
    first = builder.insert_element(empty, scalar, INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT32, vector.width)(None))


def _all_broadcast(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    pairs = zip(args, signature.args, strict=True)
    return [_broadcast(context, builder, *pair, signature.return_type) for pair in pairs]


def _call(builder: Any, name: str, *args: Any) -> Any:
    return call(builder, name, args[0].type, *args)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """`array[start : start + width]`, for a constant width."""
    vector = Vector(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = address(context, builder, signature, args, context.get_value_type(vector))
        return builder.load(place, align=1)

    return vector(array, start, width), generate


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """`array[start : start + width] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, signature, args, args[2].type), align=1)

    return (types.void(array, start, vector), generate) if array.dtype == vector.dtype else None


def _shuffled(builder: Any, left: Any, right: Any, start: int, width: int) -> Any:
    """`(left + right)[start : start + width]`, as if they were lists."""
    places = ir.VectorType(INT32, width)(list(range(start, start + width)))
    return builder.shuffle_vector(left, right, places)


def _piece_addresses(
    context: Any, builder: Any, signature: Any, args: Any, width: int, count: int
) -> list[Any]:
    first = address(context, builder, signature, args)
    step = context.cast(builder, args[2], signature.args[2], types.intp)
    piece = context.get_value_type(Vector(signature.args[0].dtype, width)).as_pointer()
    starts = (builder.gep(first, [builder.mul(step, step.type(n))]) for n in range(count))
    return [builder.bitcast(start, piece) for start in starts]


@intrinsic(prefer_literal=True)
def load_pieces(_: Any, array: Any, start: Any, step: Any, width: Any, count: Any) -> Any:
    """One vector of `count` loads that start `step` apart. `count` is a constant power of two."""
    sizes = width.literal_value, count.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _piece_addresses(context, builder, signature, args, *sizes)
        pieces = [builder.load(place, align=1) for place in places]
        while len(pieces) > 1:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_shuffled(builder, *pair, 0, 2 * pair[0].type.count) for pair in pairs]
        return pieces[0]

    return Vector(array.dtype, sizes[0] * sizes[1])(array, start, step, width, count), generate


@intrinsic(prefer_literal=True)
def store_pieces(_: Any, array: Any, start: Any, step: Any, width: Any, vector: Any) -> Any:
    """Puts a vector where `load_pieces` would find it."""
    size = width.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        places = _piece_addresses(context, builder, signature, args, size, vector.width // size)
        for index, place in enumerate(places):
            builder.store(_shuffled(builder, args[4], args[4], index * size, size), place, align=1)

    return types.void(array, start, step, width, vector), generate


@intrinsic
def element(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without Numba's test for indexing from the end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, signature, args))

    return array.dtype(array, index), generate


@intrinsic
def load_column(_: Any, array: Any, start: Any, step: Any) -> Any:
    """`array[start :: step][:8]`."""
    vector = Vector(array.dtype, 8)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = address(context, builder, signature, args)
        stride = context.cast(builder, args[2], step, types.intp)
        column = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for index in range(vector.width):
            column = builder.insert_element(column, builder.load(place), INT32(index))
            place = builder.gep(place, [stride])
        return column

    return vector(array, start, step), generate


def _as_doubles(array: Any, width: Any) -> Vector | None:
    fits = array.dtype == types.float32 and array.layout == "C"
    return Vector(types.float64, width.literal_value) if fits else None


@intrinsic(prefer_literal=True)
def load_doubles(_: Any, array: Any, start: Any, width: Any) -> Any:
    """`load` from float32, widened to float64."""
    vector = _as_doubles(array, width)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        singles = ir.VectorType(ir.FloatType(), width.literal_value)
        loaded = builder.load(address(context, builder, signature, args, singles), align=1)
        return builder.fpext(loaded, context.get_value_type(vector))

    return vector and (vector(array, start, width), generate)


@intrinsic(prefer_literal=True)
def load_tail(_: Any, array: Any, start: Any, count: Any, width: Any) -> Any:
    """`load_doubles` of only `count` elements, followed by 1, 0, 0, … It reads no others."""
    vector = _as_doubles(array, width)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = width.literal_value
        singles = ir.VectorType(ir.FloatType(), size)
        ends = _broadcast(context, builder, args[2], count, Vector(types.int32, size))
        places = ends.type(list(range(size)))
        wanted = builder.icmp_signed("<", places, ends)
        others = builder.uitofp(builder.icmp_signed("==", places, ends), singles)
        source = address(context, builder, signature, args, singles), INT32(4)
        loaded = call(builder, f"llvm.masked.load.v{size}f32.p0", singles, *source, wanted, others)
        return builder.fpext(loaded, context.get_value_type(vector))

    return vector and (vector(array, start, count, width), generate)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the floats, always in the same order: the halves are added until one is left."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) >= 1:
            value = builder.fadd(*(_shuffled(builder, value, value, at, half) for at in (0, half)))
        return builder.extract_element(value, INT32(0))

    return vector.dtype(vector), generate


@intrinsic
def pick(_: Any, vector: Any, indices: Any) -> Any:
    """`vector[indices]`, for a width of 8."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        # LLVM does not find AVX2's one-instruction form from the portable loop below.
        if vector.dtype == types.float32 and "+avx2" in _FEATURES:
            return _call(builder, "llvm.x86.avx2.permps", *args)
        picked = args[0]
        for place in map(INT32, range(vector.width)):
            value = builder.extract_element(args[0], builder.extract_element(args[1], place))
            picked = builder.insert_element(picked, value, place)
        return picked

    return vector(vector, indices), generate


@intrinsic
def multiply_add(_: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend`, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = args[0].type
        name = f"llvm.fmuladd.v{shape.count}{shape.element.intrinsic_name}"
        return _call(builder, name, *_all_broadcast(context, builder, signature, args))

    return vector(vector, factor, addend), generate


@intrinsic
def where_greater(_: Any, vector: Any, bound: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where(vector > bound, chosen, otherwise)`, for floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right, *choices = _all_broadcast(context, builder, signature, args)
        return builder.select(builder.fcmp_ordered(">", left, right), *choices)

    return vector(vector, bound, chosen, otherwise), generate


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """`2 ** exponents`, for float32 elements that hold whole numbers from -126 to 127."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        words = ir.VectorType(INT32, exponents.width)
        biased = builder.add(builder.fptosi(args[0], words), words([127] * words.count))
        return builder.bitcast(builder.shl(biased, words([23] * words.count)), args[0].type)

    return (exponents(exponents), generate) if exponents.dtype == types.float32 else None


def _elementwise(emit: Callable[[Any, Any, Any], Any], *, gives_bits: bool = False) -> Any:
    """An operation on a vector and a second vector or scalar."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            value = emit(builder, args[0], _broadcast(context, builder, args[1], right, left))
            if gives_bits:
                return builder.zext(builder.bitcast(value, ir.IntType(left.width)), ir.IntType(64))
            return value

        return (types.int64 if gives_bits else left)(left, right), generate

    return operation


def _define(symbol: Any, operation: Any) -> None:
    @overload(symbol, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return operation(left, right)

        return apply if isinstance(left, Vector) else None


def _compare(symbol: str) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        is_integer = isinstance(left.type.element, ir.IntType)
        return (builder.icmp_signed if is_integer else builder.fcmp_ordered)(symbol, left, right)

    return _elementwise(emit, gives_bits=True)


def _unary(name: str, *flags: Any) -> Any:
    @intrinsic
    def operation(_: Any, value: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
            shape = args[0].type
            prefix = f"v{shape.count}" if isinstance(value, Vector) else ""
            scalar = getattr(shape, "element", shape).intrinsic_name
            return _call(builder, f"llvm.{name}.{prefix}{scalar}", *args, *flags)

        return value(value), generate

    return operation


def _blank(sign_test: str) -> Any:
    def emit(builder: Any, value: Any, sign: Any) -> Any:
        bits = 32 if isinstance(value.type.element, ir.FloatType) else 64
        words = ir.VectorType(ir.IntType(bits), value.type.count)
        chosen = builder.icmp_signed(sign_test, builder.bitcast(sign, words), words(None))
        # A float with every bit set is a NaN.
        blanked = builder.or_(builder.bitcast(value, words), builder.sext(chosen, words))
        return builder.bitcast(blanked, value.type)

    return _elementwise(emit)


_define(operator.add, _elementwise(ir.IRBuilder.fadd))
_define(operator.sub, _elementwise(ir.IRBuilder.fsub))
_define(operator.mul, _elementwise(ir.IRBuilder.fmul))
_define(operator.truediv, _elementwise(ir.IRBuilder.fdiv))
_define(operator.or_, _elementwise(ir.IRBuilder.or_))
_define(operator.eq, _compare("=="))
_define(operator.gt, _compare(">"))
_define(operator.lt, _compare("<"))

fill = _elementwise(lambda _, __, scalar: scalar)
"""`fill(like, scalar)`: the scalar in every element."""
larger = _elementwise(lambda b, old, new: b.select(b.fcmp_ordered(">", new, old), new, old))
smaller = _elementwise(lambda b, old, new: b.select(b.fcmp_ordered("<", new, old), new, old))
"""`larger(old, new)` and `smaller(old, new)` keep `old` where `new` is NaN."""
unless_negative = _blank("<")
if_negative = _blank(">=")
"""`if_negative(value, sign)` is `value` where the sign bit of `sign` is set, and NaN elsewhere."""
magnitude = _unary("fabs")
square_root = _unary("sqrt")
nearest_whole = _unary("rint")
bit_count = _unary("ctpop")
lowest_bit = _unary("cttz", ir.IntType(1)(0))
