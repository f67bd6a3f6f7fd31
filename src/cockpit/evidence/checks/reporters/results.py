"""The file of JSON lines that one run of a test runner leaves. `node_results.cjs` writes the same."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

FOLDER_VARIABLE = "COCKPIT_TEST_RESULTS"
TRIAL_VARIABLE = "COCKPIT_TRIAL"
_OWN_ENTRY = "/checks/reporters/python"


class Results:
    """While one is open, the environment leads to no reporter, so that a runner which a test starts is not heard."""

    def __init__(self) -> None:
        names = (FOLDER_VARIABLE, TRIAL_VARIABLE, "PYTHONPATH")
        self._saved = {name: os.environ.pop(name) for name in names if name in os.environ}
        entries = self._saved.get("PYTHONPATH", _OWN_ENTRY).split(":")
        others = [entry for entry in entries if not entry.endswith(_OWN_ENTRY)]
        os.environ.update({"PYTHONPATH": ":".join(others)} if others else {})
        # Taken now, since a test may replace any of them with a mock.
        self._getpid, self._write, self._encode = os.getpid, os.write, json.JSONEncoder().encode
        self.begin_in(self._saved[FOLDER_VARIABLE])

    def begin_in(self, folder: str) -> None:
        """A new file, for this process."""
        self._process = os.getpid()
        self.path = os.path.join(folder, f"{time.time_ns() // 1000}-{self._process}.jsonl")
        self._file = -1
        with suppress(OSError):  # the tests must run all the same
            self._file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    def add(self, group: str, name: str, status: str, key: object = None, **more: object) -> None:
        """A later result with the same `key` replaces this one. A test that stays `running` has crashed."""
        self._line({"key": str(key or (group, name)), "group": group, "name": name, "status": status, **more})

    def end(self, *, stopped_early: bool) -> None:
        self._line({"stopped_early": stopped_early})
        with suppress(OSError):
            os.close(self._file)
        os.environ.update(self._saved)

    def _line(self, record: dict[str, object]) -> None:
        if self._getpid() == self._process:  # not in a test's fork
            with suppress(OSError):
                self._write(self._file, f"{self._encode(record)}\n".encode())


def is_wanted() -> bool:
    return FOLDER_VARIABLE in os.environ
