"""A search of a large heap for garbage freezes the pane, so what is there to stay is kept from the collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 10_000
"""A frame makes several thousand, so at Python's own threshold each frame would be interrupted many times."""


def collect_again() -> None:
    """`__main__` holds the collector back while the app loads, since all that it loads is there to stay."""
    if not gc.isenabled():
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()


@contextmanager
def long_lived(at_least: int = 0) -> Iterator[None]:
    """If it makes `at_least` so many objects. Whoever uses it calls `gc.unfreeze` when their screen closes."""
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] >= at_least:
            gc.freeze()
        gc.enable()
