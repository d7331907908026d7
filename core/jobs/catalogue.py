"""Every kind of job, by name. A kind's module has its name, with `_` for `.`."""

import functools
import importlib
from collections.abc import Iterator, Mapping

from core.base.discovery import module_names
from core.base.errors import Refusal
from core.jobs import kinds
from core.jobs.kind import AnyKind


class _Catalogue(Mapping[str, AnyKind]):
    """It imports a kind when it is asked for, since a short command needs only one."""

    def __init__(self) -> None:
        self._modules = [name for name in module_names(kinds) if not name.endswith("_plots")]

    def __getitem__(self, name: str) -> AnyKind:
        module = f"{kinds.__name__}.{name.replace('.', '_')}"
        if module not in self._modules or _kind_in(module).name != name:
            raise KeyError(name)
        return _kind_in(module)

    def __iter__(self) -> Iterator[str]:
        return (_kind_in(module).name for module in self._modules)

    def __len__(self) -> int:
        return len(self._modules)


@functools.cache
def _kind_in(module: str) -> AnyKind:
    kind: AnyKind = importlib.import_module(module).KIND
    return kind


KINDS: Mapping[str, AnyKind] = _Catalogue()


def offered() -> list[AnyKind]:
    """Those that users can submit: all but the hidden ones."""
    return [kind for kind in KINDS.values() if kind.examples]


def offered_kind(name: str) -> AnyKind:
    if name in KINDS and KINDS[name].examples:
        return KINDS[name]
    raise Refusal(f"should be one of {', '.join(kind.name for kind in offered())}", "kind")
