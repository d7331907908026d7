"""Asks for a row before it is needed: shuffled rows otherwise each wait for main memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start loading `array.flat[offset]`. It cannot fault, whatever the offset."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        place = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [place.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        read, keep_close, data_cache = word(0), word(3), word(1)
        builder.call(function, [place, read, keep_close, data_cache])

    return types.void(array, offset), generate


prefetch = intrinsic(_prefetch)
