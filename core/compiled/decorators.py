"""The decorators that every Numba kernel uses, and their cache on disk."""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])


_IMPORT = re.compile(r"^from (core[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_ROOT = Path(__file__).parents[2]


@functools.cache
def _digest(file: Path) -> str:
    """Of a kernel's file and of the files of `core` that it imports, directly or not."""
    sources, unread = {}, [file]
    while unread:
        if (path := unread.pop()) not in sources and path.is_file():
            sources[path] = path.read_text()
            for module, names in _IMPORT.findall(sources[path]):
                place = _ROOT.joinpath(*module.split("."))
                unread += [place / f"{name}.py" for name in re.findall(r"\w+", names)]
                unread.append(place.with_suffix(".py"))
    return hashlib.sha256("".join(sources.values()).encode()).hexdigest()


class _ImportsStamp:
    """Numba watches a kernel's own file only, and would run old code after a helper changed."""

    _py_file: str

    def get_source_stamp(self) -> str:
        return _digest(Path(self._py_file))


class ChosenFolder(_ImportsStamp, caching.UserProvidedCacheLocator): ...


class BesideSource(_ImportsStamp, caching.InTreeCacheLocator): ...


class UserFolder(_ImportsStamp, caching.UserWideCacheLocator): ...


numba.config.CACHE_LOCATOR_CLASSES = ",".join(
    f"{__name__}.{locator.__name__}" for locator in (ChosenFolder, BesideSource, UserFolder)
)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile, once and for all processes, a function that Python calls.

    It releases the GIL so that the worker's heartbeat runs."""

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
