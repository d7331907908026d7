"""Finds the modules of a package, so that adding a kind, a route or a command is adding a file."""

import importlib
import pkgutil
from types import ModuleType


def module_names(package: ModuleType) -> list[str]:
    return [found.name for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]


def modules_in(package: ModuleType) -> list[ModuleType]:
    return list(map(importlib.import_module, module_names(package)))
