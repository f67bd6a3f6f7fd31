"""The first frame must not wait for the pipeline's imports, which take longer than Textual's own."""

from importlib import import_module
from typing import Any


class LazyModule:
    """Stands for a module until one of its names is used. Import the real one under TYPE_CHECKING."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)
