"""Work in a second thread, for a hook: `concurrent.futures` takes longer to load than that saves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from threading import Thread


@contextmanager
def meanwhile(work: Callable[[], None]) -> Iterator[None]:
    """The block ends when the work has, and raises what that raised."""
    errors: list[Exception] = []

    def run() -> None:
        try:
            work()
        except Exception as error:
            errors.append(error)

    (thread := Thread(target=copy_context().run, args=(run,))).start()
    try:
        yield
    finally:
        thread.join()
    if errors:
        raise errors[0]
