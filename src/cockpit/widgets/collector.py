"""A search of a large heap for garbage freezes the pane, so what is there to stay is kept from the collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
