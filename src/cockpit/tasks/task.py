"""One task, as its file was when it was read."""

import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from cockpit.tasks.content import note_of
from cockpit.tasks.file_names import Name, Parts
from cockpit.tasks.labels import Labels, labels_of

Status = Literal["pending", "done", "abandon"]
STATUSES: tuple[Status, ...] = ("pending", "done", "abandon")


@dataclass(frozen=True)
class Task:
    root: Path = field(repr=False)
    file: str
    """From the project's root, as git names it."""
    status: Status
    name: Name = field(repr=False)
    title: str
    text: str = field(repr=False)
    problem: str | None = None
    """Why the file cannot be read."""

    def __hash__(self) -> int:
        return hash(self.file)

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def number(self) -> str | None:
        """As written, such as `01.02`."""
        return self.name.number or None

    @property
    def parts(self) -> Parts:
        """`(1, 2)` for `01.02`; empty with no number."""
        return self.name.parts

    @property
    def subpath(self) -> str:
        """What stays when the status changes."""
        return self.file.split("/", 2)[2]

    @property
    def evidence(self) -> str | None:
        """The run that finished it, by the file's own word; None if it was done by hand."""
        return note_of(self.text, "evidence") if self.status == "done" else None

    @property
    def reason(self) -> str | None:
        """Why it was abandoned."""
        return note_of(self.text, "abandoned") if self.status == "abandon" else None

    @cached_property
    def labels(self) -> Labels:
        return labels_of(self.text)

    @cached_property
    def searchable_row(self) -> str:
        """The title, the number, the priority and each tag, on a line of its own."""
        tags = "".join(f"#{tag}\n" for tag in self.labels.tags)
        return comparable(f"{self.title}\n{self.name.number}\n{self.labels.priority}\n{tags}")

    @cached_property
    def searchable(self) -> str:
        return comparable(f"{self.subpath}\n{self.title}\n{self.text}")


def comparable(text: str) -> str:
    """Without letter case, full-width forms or composed letters."""
    return unicodedata.normalize("NFKD", text).casefold()
