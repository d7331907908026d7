"""The decorators that every Numba kernel uses, and their cache on disk."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _digest(folder: Path) -> str:
    sources = [*sorted(folder.glob("*.py")), Path(__file__), Path(__file__).with_name("vectors.py")]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _FolderStamp:
    """Numba watches a kernel's own file only, and would run old code after a helper changed."""

    _py_file: str

    def get_source_stamp(self) -> str:
        return _digest(Path(self._py_file).parent)


class ChosenFolder(_FolderStamp, caching.UserProvidedCacheLocator): ...


class BesideSource(_FolderStamp, caching.InTreeCacheLocator): ...


class UserFolder(_FolderStamp, caching.UserWideCacheLocator): ...


numba.config.CACHE_LOCATOR_CLASSES = ",".join(
    f"{__name__}.{locator.__name__}" for locator in (ChosenFolder, BesideSource, UserFolder)
)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile, once and for all processes, a function that Python calls.

    It releases the GIL so that the worker's heartbeat runs. The compiled functions that it calls
    must live in its folder, whose contents key the cache.
    """

    def decorate(function: Function) -> Function:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        compile_alone = compiled.compile

        # Two processes that save at once can leave the cache's index naming the wrong code.
        def compile_in_turn(signature: Any) -> Any:
            with FileLock(Path(compiled.stats.cache_path, f"{function.__name__}.lock")):
                return compile_alone(signature)

        compiled.compile = compile_in_turn
        return cast(Function, compiled)

    return decorate


class Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


def helper(**options: Any) -> Decorator:
    """Compile a function that only kernels call."""
    decorate = numba.njit(
        error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )
    return cast(Decorator, decorate)


# For code that allocates nothing, and so need not count references to its arrays.
inlined = helper(forceinline=True, _nrt=False)
called = helper(_nrt=False)
at = np.uint64
"""Marks an index as not negative, which spares Numba's test for indexing from the end."""
