"""Asks for memory before it is needed, so that fetching it overlaps with arithmetic.

What another core has just written takes about as long to arrive as what lies in main memory. A
request outside an array is harmless.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.compiled.decorators import inlined
from core.learning.neural.kernels.layout import Floats
from core.learning.neural.kernels.team import address

Lines = tuple[Floats, int, int, int, bool]
"""Cache lines: an array, a start, the distance between them, their number, and whether they will
be written."""


def _request(writing: bool) -> Any:
    def request(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            place = builder.bitcast(address(context, builder, signature, args), cgutils.voidptr_t)
            # After the purpose come LLVM's codes for the second-level cache, and for data.
            values = [place, *map(ir.IntType(32), (int(writing), 2, 1))]
            shape = ir.FunctionType(ir.VoidType(), [value.type for value in values])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            builder.call(function, values)

        return types.void(array, types.int64), generate

    return intrinsic(request)


to_read, to_write = _request(writing=False), _request(writing=True)


@inlined
def fetch_part(lines: Lines, part: int, parts: int) -> None:
    array, start, step, count, writing = lines
    share = (count + parts - 1) // parts
    for line in range(part * share, min(count, (part + 1) * share)):
        if writing:
            to_write(array, start + line * step)
        else:
            to_read(array, start + line * step)
