"""A search of a large heap for garbage freezes the pane, so what is there to stay is kept from the collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived() -> Iterator[None]:
    """Whoever uses it calls `gc.unfreeze` when their screen closes."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
