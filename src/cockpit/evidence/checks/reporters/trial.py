"""What line proof asks of one run of a test runner. docs/runners.md gives the files in the trial's folder."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .results import TRIAL_VARIABLE

ORDER, REQUESTS, REPLIES, CAN_SERVE = "order.json", "requests", "replies", "can-serve"


class Trial:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        with open(os.path.join(folder, ORDER), "rb") as file:
            order = json.load(file)
        self.take(order)
        self.serves: bool = order["serve"]
        self.files: list[str] = order["files"]
        self._log, self._write = os.open(order["log"], os.O_WRONLY | os.O_APPEND), os.write

    def take(self, order: dict[str, Any]) -> None:
        """The tests to run, as pairs of a group and a name, or None for all; and whether to end at a failure."""
        self.only: set[tuple[str, str]] | None = None
        if order["only"] is not None:
            self.only = {(group, name) for group, name in order["only"]}
        self.bails: bool = order["bail"]

    def chosen(self, names: Sequence[tuple[str, str]]) -> list[int]:
        """Where a test's parameters read differently in each run, all of them are taken."""
        if self.only is None:
            return list(range(len(names)))
        missing = {(group, name.partition("[")[0]) for group, name in self.only.difference(names)}
        return [
            index
            for index, (group, name) in enumerate(names)
            if (group, name) in self.only or (missing and (group, name.partition("[")[0]) in missing)
        ]

    def announce(self, group: str, name: str) -> None:
        """The marks that follow are this test's. An empty name stands for no test."""
        vars(sys).get("cockpit_marks_seen", set()).clear()
        group, name = (re.sub(r"[\t\n]", " ", text) for text in (group, name))
        with suppress(OSError):
            self._write(self._log, f"\t{group}\t{name}\n".encode(errors="replace"))


def asked_trial() -> Trial | None:
    return Trial(os.environ[TRIAL_VARIABLE]) if TRIAL_VARIABLE in os.environ else None
