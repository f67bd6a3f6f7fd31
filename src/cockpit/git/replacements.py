"""What the person is told when files leave the disk, with the command that brings them back."""

import shlex
from typing import Literal

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.base.records import Record
from cockpit.base.short_lists import name_list

_NAMED_FILES = 12
_MESSAGES = {
    "files": translatable("cockpit put back or removed {files}."),
    "staged": translatable("cockpit unstaged {files}, whose staged version is not on disk."),
    "ignored": translatable("Ignored files were changed or deleted while the agent worked: {files}."),
    "commits": translatable("cockpit took commits off the run's branch, and kept their files: {files}."),
    "git-rules": translatable(
        "cockpit put git's index flags, excludes and filters back. What it replaced is in {files}."
    ),
    "stuck": translatable("cockpit could not remove {files}. Delete that yourself."),
}


class Replacement(Record):
    kind: Literal["files", "staged", "ignored", "commits", "git-rules", "stuck"]
    files: tuple[str, ...]
    saved: str = ""
    """The revision that holds them as they were."""
    folder: str = ""
    """The checkout, where that may not be the one that the person is in."""

    @property
    def lines(self) -> list[str]:
        shown, rest = self.files[:_NAMED_FILES], len(self.files) - _NAMED_FILES
        lines = [printable(tr(_MESSAGES[self.kind], files=name_list(self.files, _NAMED_FILES)))]
        # With a pattern's characters in its name, a path would restore others too.
        literal = [f":(literal){path}" if set(path) & set("*?[\\:") else path for path in shown]
        paths = literal if rest <= 0 else ["FILE"]
        action = ["branch", "rescued"] if self.kind == "commits" else ["restore", "--source"]
        words = ["git", *(("-C", self.folder) if self.folder else ()), *action, self.saved]
        command = shlex.join(words if self.kind == "commits" else [*words, "--", *paths])
        return [*lines, printable(tr("To bring that back: {command}", command=command))] if self.saved else lines
