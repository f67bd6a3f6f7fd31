"""A run's append-only record: the only source of truth."""

import time
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from cockpit.base.errors import CockpitError
from cockpit.base.files import append_json_line, json_line, locked, write_atomic
from cockpit.base.messages import tr
from cockpit.base.side_files import json_object
from cockpit.runs.model.entries import Entry, Moved, Opened
from cockpit.runs.model.fold import begin, fold
from cockpit.runs.model.stages import IllegalMove, after
from cockpit.runs.model.state import RunState

FORMAT_VERSION = 1
JOURNAL_FILE = "journal.jsonl"

_TYPES = {kind.stored_as: kind for kind in Entry.__subclasses__()}


class Stale(CockpitError):
    """The run went on after the caller last looked."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message or tr("the run has moved on since you looked; look again"))


class Journal:
    def __init__(
        self,
        folder: Path,
        on_append: Callable[[RunState], None] | None = None,
        locate: Callable[[Opened], Opened] = lambda opened: opened,
    ) -> None:
        """`on_append` runs under the journal lock, once the entry is durable. `locate` follows a moved checkout."""
        self.folder = folder
        self.path = folder / JOURNAL_FILE
        self.entries: list[Entry] = []
        self.on_entry: Callable[[Entry], None] = lambda entry: None
        self._on_append, self._locate = on_append, locate
        self._state: RunState | None = None
        self._offset = self._line = 0
        self.refresh()

    @property
    def state(self) -> RunState:
        if self._state is None:
            raise CockpitError(tr("the journal has no opening entry"), self.path)
        return self._state

    def refresh(self) -> bool:
        """Read what was appended since the last look. True if there was anything."""
        if not self.path.exists() or self.path.stat().st_size <= self._offset:
            return False
        known = len(self.entries)
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n") and not json_object(line):
                    break  # still being written, or torn: the next append ends it
                self._read(line)
                self._offset += len(line)
                self._line += line.endswith(b"\n")
        return len(self.entries) > known

    def append(self, entry: Entry, *, seen: int | None = None) -> None:
        """`seen` is the last entry that the caller knew of, if `entry` makes sense only after that one."""
        with locked(self.folder / "journal.lock"):
            self.refresh()
            if seen is not None and seen != len(self.entries):
                raise Stale
            if isinstance(entry, Moved):
                after(self.state.stage, entry.move)
            head = {"version": FORMAT_VERSION, "type": entry.stored_as}
            stamp = {"seq": len(self.entries) + 1, "ts": round(time.time(), 3)}
            record = head | entry.model_dump(mode="json", by_alias=True) | stamp
            if self.entries:
                append_json_line(self.path, record)
            else:  # a journal either opens or is not there
                write_atomic(self.path, json_line(record))
            self.refresh()
            if self._on_append:
                self._on_append(self.state)

    def _read(self, line: bytes) -> None:
        if not (record := json_object(line)):
            return  # torn by a crash, so it never took effect; a lost entry shows as a gap below
        if record.get("version") != FORMAT_VERSION or str(record.get("type")) not in _TYPES:
            raise self._unreadable(tr("written by a newer cockpit; upgrade to open this run"))
        try:
            entry = _TYPES[str(record["type"])].model_validate(record)
        except ValidationError as error:
            raise self._unreadable(tr("damaged entry: {cause}", cause=error.errors()[0]["msg"])) from None
        if entry.seq != len(self.entries) + 1:
            raise self._unreadable(tr("entry {number} is missing or damaged", number=len(self.entries) + 1))
        if isinstance(entry, Opened):
            self._state = begin(self._locate(entry))
        else:
            try:
                fold(self.state, entry)
            except (LookupError, IllegalMove) as error:
                raise self._unreadable(tr("damaged entry: {cause}", cause=error)) from None
        self.entries.append(entry)
        self.on_entry(entry)

    def _unreadable(self, why: str) -> CockpitError:
        return CockpitError(why, self.path, self._line + 1)
