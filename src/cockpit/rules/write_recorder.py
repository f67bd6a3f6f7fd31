"""Record what is written in the project, by any agent or editor, and a person's rewrites of an agent's fresh lines."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from cockpit.base.decoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.file_watcher import Watcher
from cockpit.base.files import locked_or_refused
from cockpit.base.messages import tr
from cockpit.base.side_files import json_object
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.rules.event_log import line_mark, record_event, record_generation
from cockpit.rules.mistakes import CORRECTION
from cockpit.rules.pattern_matching import is_searched
from cockpit.rules.rule import seconds_of
from cockpit.rules.unignored_files import Unignored

_FRESH_SECONDS = 30 * 60
_SETTLE_SECONDS = 0.4
"""An agent's hook gets this long to say that a write was the agent's."""
_CLAIM_SECONDS = 10
_BURST_LINES = 3
_LONGEST_REWRITE = 20
_MOST_CHANGES = 100
_FILE_BYTES, _ALL_BYTES = 256 << 10, 32 << 20


class SeenFile(NamedTuple):
    stamp: tuple[int, int]
    content: bytes | None
    """None when it was not kept."""


class RecordedWrite(NamedTuple):
    at: float
    agent: str
    """Empty when only the size of the write suggests an agent."""


class Recorder:
    """Compares the files with how it last saw them. It does nothing by itself: `watch` tells it where to look."""

    def __init__(self, project: Project, on_event: Callable[[str], None], run_is_working: Callable[[], bool]) -> None:
        self._project, self._on_event, self._run_is_working = project, on_event, run_is_working
        self._session = f"watch-{time.strftime('%Y%m%d-%H%M%S')}"
        self._unignored = Unignored(project)
        self._authors = _Authors(project)
        self._git_stamp = self._last_git_move()
        self._seen: dict[str, SeenFile] = {}
        self.folders: set[str] = set()
        room = _ALL_BYTES
        for path in self._walk():
            if seen := self._look(path, keep=room > 0):
                self._seen[path] = seen
                room -= len(seen.content or b"")

    def notice(self, changed: Iterable[Path]) -> None:
        """With no paths, anything may have changed."""
        names = {path.relative_to(self._project.root).as_posix() for path in changed}
        if not names or any(self._reshapes(name) for name in names):
            before, self._unignored = self._unignored, Unignored(self._project)
            names = {*self._walk(), *self._seen}
            quiet = [name for name in names - self._seen.keys() if before.hides(name)]  # not new, only unignored
            self._seen |= {name: seen for name in quiet if (seen := self._look(name))}
        changes = list(self._changes(sorted(names)))
        moved, self._git_stamp = self._git_stamp != self._last_git_move(), self._last_git_move()
        self._authors.catch_up()
        # A run records its own writes, and a great many at once are a tool's.
        if len(changes) <= _MOST_CHANGES and not self._run_is_working():
            for path, old, new in changes:
                self._record(path, old, new, by_git=moved)

    def _changes(self, names: Iterable[str]) -> Iterator[tuple[str, SeenFile | None, SeenFile | None]]:
        for name in names:
            old = self._seen.get(name)
            if name.rpartition("/")[0] in self.folders and self._unignored.shows(name):
                new = self._look(name, old)
            elif os.path.lexists(self._project.root / name):
                self._seen.pop(name, None)  # ignored, not deleted
                continue
            else:
                new = None
            self._seen.pop(name, None)
            if new:
                self._seen[name] = new
            if old != new and not (old and new and old.content is not None and old.content == new.content):
                yield name, old, new

    def _record(self, path: str, old: SeenFile | None, new: SeenFile | None, *, by_git: bool) -> None:
        before, after = self._lines(path, old, from_git=True), self._lines(path, new)
        hunks = [
            (before[a:b], after[c:d], c + 1)
            for operation, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
            if operation != "equal"
        ]
        added = [line for _, lines, _ in hunks for line in lines]
        if self._authors.claims(path, added):
            return
        operation = "create" if old is None else "delete" if new is None else "edit"
        removed = sum(len(lines) for lines, _, _ in hunks)
        record_generation(self._project, self._session, path, operation, added, removed)
        self._on_event(f"{path}  +{len(added)} -{removed}")
        if not by_git and is_searched(path) and not sum(self._correct(path, *hunk) for hunk in hunks):
            self._authors.presume(path, added)

    def _correct(self, path: str, wrong: list[str], right: list[str], line: int) -> bool:
        code, rewritten = "\n".join(wrong), "\n".join(right)
        if not rewritten.strip() or "".join(code.split()) == "".join(rewritten.split()):
            return False
        if max(len(wrong), len(right)) > _LONGEST_REWRITE or (written := self._authors.take(path, wrong)) is None:
            return False
        about = {"agent": written.agent} if written.agent else {"presumed": True}
        payload = {"tag": CORRECTION, "path": path, "line": line, "code": code, "rewritten": rewritten, **about}
        record_event(self._project, self._session, "feedback", payload)
        self._on_event(tr("{file}:{line}  kept as a correction", file=path, line=line))
        return True

    def _walk(self) -> list[str]:
        found = dict(self._unignored.walk())
        self.folders = set(found)
        return [path for paths in found.values() for path in paths]

    def _reshapes(self, name: str) -> bool:
        is_new_folder = (self._project.root / name).is_dir() and self._unignored.enters(name)
        return is_new_folder or name in self.folders or name.endswith(".gitignore")

    def _look(self, name: str, old: SeenFile | None = None, *, keep: bool = True) -> SeenFile | None:
        path = self._project.root / name
        with suppress(OSError):
            status = path.lstat()
            stamp = (status.st_mtime_ns, status.st_size)
            if old and old.stamp == stamp:
                return old
            if stat.S_ISREG(status.st_mode):
                return SeenFile(stamp, path.read_bytes() if keep and status.st_size <= _FILE_BYTES else None)
        return None

    def _lines(self, path: str, seen: SeenFile | None, *, from_git: bool = False) -> list[str]:
        content = seen.content if seen else None
        with suppress(CockpitError):  # not text, or no git
            if seen and content is None and from_git and seen.stamp[1] <= _FILE_BYTES:
                content = Git(self._project.root).read("HEAD", path)
            return decode(content, path).text.removesuffix("\n").split("\n") if content else []
        return []

    def _last_git_move(self) -> int:
        """Counts checkouts, pulls and resets. They rewrite lines too, and must not be taken for corrections."""
        with suppress(OSError, CockpitError), (self._project.require_git() / "logs" / "HEAD").open("rb") as log:
            return sum(b"\tcommit" not in line for line in log)
        return 0


class _Authors:
    """Which lines an agent wrote lately, as runs and hooks have recorded it."""

    def __init__(self, project: Project) -> None:
        self._folder = project.state_dir / "events"
        self._read: dict[Path, int] = {}
        self._fresh: dict[str, dict[str, RecordedWrite]] = {}
        self._unlisted: dict[str, RecordedWrite] = {}
        """An agent's last write to a file, where its event does not mark the lines."""

    def catch_up(self) -> None:
        for log in sorted(self._folder.glob("*.jsonl"))[-2:]:
            with log.open("rb") as file:
                self._read[log] = file.seek(self._read.get(log, 0))
                for line in file:
                    self._read[log] += len(line) if line.endswith(b"\n") else 0
                    if b'"generation"' in line and b'"agent"' in line:
                        with suppress(ValueError, LookupError, TypeError):
                            self._learn(json_object(line))

    def claims(self, path: str, added: Sequence[str]) -> bool:
        """Whether an agent's own event tells of this write."""
        marks, fresh = set(filter(None, map(line_mark, added))), self._fresh.setdefault(path, {})
        if (written := self._unlisted.pop(path, None)) and written.at > time.time() - _CLAIM_SECONDS:
            fresh.update(dict.fromkeys(marks, written))
        known = [fresh[mark] for mark in marks if mark in fresh and fresh[mark].agent]
        return 2 * sum(each.at > time.time() - _CLAIM_SECONDS for each in known) > len(marks)

    def presume(self, path: str, added: Sequence[str]) -> None:
        if len(marks := set(filter(None, map(line_mark, added)))) >= _BURST_LINES:
            self._fresh[path] = dict.fromkeys(marks, RecordedWrite(time.time(), "")) | self._live(path)

    def take(self, path: str, lines: Sequence[str]) -> RecordedWrite | None:
        """Who wrote most of these lines, if that was lately. They are then no longer the agent's."""
        marks, fresh = set(filter(None, map(line_mark, lines))), self._live(path)
        theirs = [fresh.pop(mark) for mark in marks if mark in fresh]
        self._fresh[path] = fresh
        return max(theirs) if theirs and 2 * len(theirs) >= len(marks) else None

    def _live(self, path: str) -> dict[str, RecordedWrite]:
        since = time.time() - _FRESH_SECONDS
        return {mark: written for mark, written in self._fresh.get(path, {}).items() if written.at > since}

    def _learn(self, event: dict[str, dict[str, str]]) -> None:
        payload = event["payload"]
        written = RecordedWrite(seconds_of(str(event["ts"])), payload["agent"])
        if "lines" not in payload:
            self._unlisted[payload["path"]] = written
        elif written.at > time.time() - _FRESH_SECONDS:
            self._fresh.setdefault(payload["path"], {}).update(dict.fromkeys(payload["lines"], written))


def watch(
    project: Project,
    should_stop: Callable[[], bool],
    on_event: Callable[[str], None],
    run_is_working: Callable[[], bool],
) -> None:
    """Record until `should_stop`. The first message to `on_event` says that the watches are in place."""
    batches: SimpleQueue[set[Path]] = SimpleQueue()
    watched = CockpitError(tr("this checkout is being watched already"))
    with locked_or_refused(project.checkout_dir / "watch.lock", watched):
        recorder, watcher, ready = Recorder(project, on_event, run_is_working), Watcher(batches.put), False
        try:
            watcher.watch(project.root / folder for folder in recorder.folders)
            while not should_stop():
                if (changed := _next_batch(batches)) is not None:
                    recorder.notice(changed)
                    watcher.watch(project.root / folder for folder in recorder.folders)
                    if not ready:
                        on_event(tr("Watching {root}, without what git ignores.", root=project.root))
                    ready = True
        finally:
            watcher.close()
            recorder.notice(())


def _next_batch(batches: SimpleQueue[set[Path]]) -> set[Path] | None:
    try:
        found = [batches.get(timeout=0.25)]
    except Empty:
        return None
    time.sleep(_SETTLE_SECONDS if found[0] else 0)
    found += [batches.get() for _ in range(batches.qsize())]
    return set[Path]().union(*found) if all(found) else set()
