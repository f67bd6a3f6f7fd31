"""Work in a second thread, for a hook: `concurrent.futures` takes longer to load than that saves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator[list[T]]:
    """The block ends when the work has, and raises what that raised. The list then holds its one result."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    (thread := Thread(target=copy_context().run, args=(run,))).start()
    try:
        yield results
    finally:
        thread.join()
    if errors:
        raise errors[0]
