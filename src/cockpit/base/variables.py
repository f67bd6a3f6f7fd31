"""Settings of libraries that only an environment variable reaches."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def variable_set(name: str, value: str) -> Iterator[None]:
    """For a moment, so that no child inherits it. The user's own value stands."""
    is_own = name not in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if is_own:
            del os.environ[name]
