"""Reports changed files. It watches a few folders, since a watch on a file ends when an editor replaces it."""

import threading
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

_LOOK_SECONDS = 0.08
_SETTLE_SECONDS = 0.01
"""Long enough for an editor that saves by moving a file away and writing it anew."""
_POLL_MS = 500


class _Pace:
    """A stop event that also sets how often watchfiles polls.

    watchfiles checks it before each poll, and reports a change on the second poll that sees it. Sleeping here, before
    every other poll, halves the wake-ups, which are all that an idle pane costs.
    """

    def __init__(self, stop: threading.Event, on_watching: Callable[[], object]) -> None:
        self._stop, self._on_watching, self._looks = stop, on_watching, count()

    def is_set(self) -> bool:
        if (look := next(self._looks)) == 0:
            self._on_watching()
        return self._stop.is_set() if look % 2 else self._stop.wait(_LOOK_SECONDS)


class Watcher:
    def __init__(self, on_change: Callable[[set[Path]], object]) -> None:
        """`on_change` is called in the watcher's thread. An empty set means that anything may have changed."""
        self._on_change = on_change
        self._folders: frozenset[Path] = frozenset()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, wanted: Iterable[Path]) -> None:
        """A missing folder is watched through its nearest ancestor, so call this again after each change."""
        folders = frozenset(next(each for each in (path, *path.parents) if each.is_dir()) for path in wanted)
        if folders != self._folders:
            self._stop.set()
            self._folders, self._stop = folders, threading.Event()
            thread = threading.Thread(target=self._listen, args=(folders, self._stop), daemon=True)
            self._threads = [*(each for each in self._threads if each.is_alive()), thread]
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()  # its native code must not outlive the interpreter

    def _listen(self, folders: frozenset[Path], stop: threading.Event, *, polling: bool = False) -> None:
        from watchfiles import Change, watch  # here, so that the first frame does not wait for it

        try:
            for changes in watch(
                *folders,
                watch_filter=None,
                debounce=0,
                step=0,
                stop_event=_Pace(stop, lambda: self._on_change(set())),  # what changed before it began would be missed
                rust_timeout=0,
                recursive=False,
                force_polling=polling or None,
                poll_delay_ms=_POLL_MS,
                ignore_permission_denied=True,
            ):
                stop.wait(_SETTLE_SECONDS)
                if not folders.isdisjoint(Path(path) for change, path in changes if change is Change.deleted):
                    self._folders = frozenset()  # a deleted folder loses its watch, even if it is made again
                self._on_change({Path(path) for _, path in changes})
        except FileNotFoundError:
            self._folders = frozenset()
            self._on_change(set())
        except (OSError, RuntimeError):  # the system's limit of watches is reached
            if not polling:
                self._listen(folders, stop, polling=True)
