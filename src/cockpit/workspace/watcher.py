"""Hear of changed files. It watches a few folders, never a file (a swap ends that) or the whole repository."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

_STEP_MS = 50
"""A change is heard of one or two steps after it. Each step is a wake-up, and they are half of the idle pane's cost."""
_POLL_MS = 500


class Watcher:
    def __init__(self, on_change: Callable[[set[Path]], object]) -> None:
        """`on_change` is called in the watcher's thread. An empty set means that anything may have changed."""
        self._on_change = on_change
        self._folders: frozenset[Path] = frozenset()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, wanted: Iterable[Path]) -> None:
        """For a folder that is not there yet, its nearest ancestor: call again after each change."""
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
        from watchfiles import watch  # here, so that the first frame does not wait for it

        began = False
        try:
            # The first time-out says that the watches are in place; what changed before that would be missed.
            for changes in watch(
                *folders,
                watch_filter=None,
                debounce=2 * _STEP_MS,
                step=_STEP_MS,
                stop_event=stop,
                rust_timeout=_POLL_MS // 2,
                yield_on_timeout=True,
                recursive=False,
                force_polling=polling or None,
                poll_delay_ms=_POLL_MS,
                ignore_permission_denied=True,
            ):
                if changes or not began:
                    self._on_change({Path(path) for _, path in changes} if began else set())
                began = True
        except FileNotFoundError:
            self._folders = frozenset()
            self._on_change(set())
        except (OSError, RuntimeError):  # out of watches
            if not polling:
                self._listen(folders, stop, polling=True)
