"""Lets threads share the tasks of one phase after another, without returning to Python.

A thread starts with its own share of the tasks, whose data is in its cache, and then takes any that
are left. It waits for tasks and never for threads, so one that the system has paused between tasks
holds up nobody. `board[0]` counts finished tasks; each later counter is the last phase in which a
task was taken.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.compiled.decorators import inlined
from core.learning.neural.kernels.layout import SPACING, Integers

PATIENCE = 20_000
"""Looks at the board, some ten microseconds in all, before a thread offers its core to others."""


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, args[0]).data, args[1:2]
    )


def _atomic(operation: str) -> Any:
    """Combine `board[index]` with a value, and give what it held before."""

    def change(_: Any, board: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            counter = address(context, builder, signature, args)
            return builder.atomic_rmw(operation, counter, args[2], "acq_rel")

        return types.int64(board, types.int64, types.int64), generate

    return intrinsic(change)


def _reading(_: Any, board: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, args), "acquire", 8)

    return types.int64(board, types.int64), generate


def _yielding(_: Any) -> Any:
    def generate(_: Any, builder: Any, *__: Any) -> Any:
        signature = ir.FunctionType(ir.IntType(32), [])
        function = cgutils.get_or_insert_function(builder.module, signature, "sched_yield")
        return builder.call(function, [])

    return types.int32(), generate


_add, _raise_to = _atomic("add"), _atomic("max")
_read, _yield_core = intrinsic(_reading), intrinsic(_yielding)


@inlined
def claim(board: Integers, task: int, phase: int) -> bool:
    """True for exactly one thread. Phases count from 1."""
    place = (task + 1) * SPACING
    mine: bool = _read(board, place) < phase and _raise_to(board, place, phase) < phase
    return mine


@inlined
def finish(board: Integers, done: int, due: int) -> None:
    """Hand in `done` tasks, and wait until `due` are finished since the first phase."""
    _add(board, 0, done)
    looks = 0
    while _read(board, 0) < due:
        looks += 1
        if looks > PATIENCE:
            _yield_core()
