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
from numba.core import caching, registry

Function = TypeVar("Function", bound=Callable[..., Any])


_IMPORT = re.compile(r"^(?:from|import) (core[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_ROOT = Path(__file__).parents[2]


@functools.cache
def _digest(file: Path) -> str:
    """Of a kernel's file and of the files of `core` that it imports, directly or not."""
    sources, unread = {}, [file]
    while unread:
        if (path := unread.pop()) not in sources and path.is_file():
            sources[path] = path.read_text("utf-8")
            for module, names in _IMPORT.findall(sources[path]):
                place = _ROOT.joinpath(*module.split("."))
                unread += [place / f"{name}.py" for name in re.findall(r"\w+", names)]
                unread += [place.with_suffix(".py"), place / "__init__.py"]
    return hashlib.sha256("".join(sources.values()).encode()).hexdigest()


class _ImportsStamp:
    """Numba watches a kernel's own file only, and would run old code after a helper changed."""

    _py_file: str
    _lineno: int

    def get_source_stamp(self) -> str:
        return _digest(Path(self._py_file))

    def get_disambiguator(self) -> str:
        # Part of the cache's file names. Numba unpickles an index before it looks at the stamp,
        # and would fail on an old one that names a class which has since been moved.
        return f"{self._lineno}-{self.get_source_stamp()[:12]}"


class ChosenFolder(_ImportsStamp, caching.UserProvidedCacheLocator): ...


class BesideSource(_ImportsStamp, caching.InTreeCacheLocator): ...


class UserFolder(_ImportsStamp, caching.UserWideCacheLocator): ...


numba.config.CACHE_LOCATOR_CLASSES = ",".join(
    f"{__name__}.{locator.__name__}" for locator in (ChosenFolder, BesideSource, UserFolder)
)


def preload_compiler() -> None:
    """Do the set-up that Numba leaves to the first kernel. It runs none, so forking stays safe."""
    registry.cpu_target.target_context.refresh()


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile, once and for all processes, a function that Python calls.

    It releases the GIL so that the worker's heartbeat runs. One that never `allocates` an array
    need not count references to those that it is given."""
    if not allocates:
        options["_nrt"] = False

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
