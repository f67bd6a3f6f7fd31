"""Importing this makes unittest and pytest report, from the moment that the project's Python imports them."""

from __future__ import annotations

import importlib.util
import sys

_REPORTERS = {"unittest.suite": ".in_unittest", "_pytest.config": ".in_pytest"}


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
                importlib.import_module(_REPORTERS[name], __package__).attach(module)

        spec.loader.exec_module = load_and_attach  # type: ignore[union-attr, method-assign]
        return spec


sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
