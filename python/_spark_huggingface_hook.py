"""Runs actions when other modules are imported. It knows none of them.

spark_huggingface.pth runs this at the start of every interpreter, so it loads nothing that is not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_actions: "dict[str, Callable[[], object]]" = {}


def autoload(package: str, after: str) -> None:
    """Imports the package once the other module is imported, unless the user has switched that off."""
    if os.environ.get("SPARK_HF_AUTOLOAD", "").lower() not in ("0", "false", "no", "off"):
        after_import(after, lambda: __import__(package))


def after_import(name: str, action: "Callable[[], object]") -> None:
    """Runs `action` once that module is imported, which may be now. A later action replaces one that still waits."""
    if name in sys.modules:
        _run(action)
        return
    _actions[name] = action
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def _run(action: "Callable[[], object]") -> None:
    try:
        action()
    except Exception as error:  # The program may have no use for the connector. A warning could be set to raise.
        print(f"spark-huggingface could not start: {error!r}", file=sys.stderr)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _actions:
            return None
        for finder in sys.meta_path[sys.meta_path.index(_Finder) + 1 :]:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                spec.loader = spec.loader and _Loader(spec.loader)
                return spec
        return None


class _Loader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def create_module(self, spec: "Any") -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        if hasattr(self._loader, "exec_module"):
            self._loader.exec_module(module)
        else:  # spark-submit's pyspark.zip, on Python 3.9.
            exec(self._loader.get_code(module.__name__), vars(module))
        if action := _actions.pop(module.__name__, None):
            _run(action)
