"""Families of jobs. To add one, add a module with a `TITLE` and a list `JOBS` to this folder."""

import importlib
import pkgutil
from types import ModuleType

FIRST = ("reads", "shapes", "writes")


def all_families() -> dict[str, ModuleType]:
    names = dict.fromkeys([*FIRST, *(module.name for module in pkgutil.iter_modules(__path__))])
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
