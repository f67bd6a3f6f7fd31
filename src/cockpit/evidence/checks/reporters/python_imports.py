"""Running this makes unittest and pytest report, from the moment that the project's Python imports them.

The reporters are compiled with no file name, or coverage.py would count their lines among the project's.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from types import ModuleType

SOURCE: str  # this file's path, set by `sitecustomize`

_REPORTERS = {"unittest.suite": "in_unittest", "_pytest.config": "in_pytest"}


def _load(name: str) -> ModuleType:
    """Into a package of another name, since the project's Python has no cockpit, or another."""
    sys.modules.setdefault(__name__, ModuleType(__name__))
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    module.__package__ = __name__
    with open(os.path.join(os.path.dirname(SOURCE), f"{name}.py"), "rb") as source:  # noqa: F821
        exec(compile(source.read(), "<cockpit>", "exec"), vars(module))
    return module


class _Finder:
    def __init__(self) -> None:
        self._is_asking = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in _REPORTERS or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        load = spec.loader.exec_module  # type: ignore[union-attr]

        def load_and_attach(module: object) -> None:
            load(module)  # type: ignore[arg-type]
            if getattr(module, "__name__", None) == name:  # a loader may serve many modules
                for shared in ("results", "trial", "forking"):
                    _load(shared)
                _load(_REPORTERS[name]).attach(module)

        spec.loader.exec_module = load_and_attach  # type: ignore[union-attr, method-assign]
        return spec


sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
