"""How one text became another, line by line."""

import tempfile
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from cockpit.base.messages import tr
from cockpit.git.gateway import Git, GitError
from cockpit.git.hunks import PatchHunk, parse_hunks


@dataclass(frozen=True)
class Revision:
    old: str
    new: str

    @cached_property
    def edits(self) -> list[PatchHunk]:
        return parse_hunks(_hunks(self.old, self.new, 0))

    @cached_property
    def added(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.new)

    @cached_property
    def removed(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.old)

    def follow(self, line: int) -> int:
        """Where a line of the old text is in the new one."""
        earlier = [edit for edit in self.edits if edit.old.start <= line]
        if earlier:
            last = earlier[-1]
            line = last.new.start if line in last.old else line + last.new.stop - last.old.stop
        return max(1, min(line, len(lines_of(self.new))))

    def only(self, edits: list[PatchHunk]) -> "Revision":
        """This revision, had it made no other edits."""
        lines, new = lines_of(self.old), lines_of(self.new)
        for edit in reversed(edits):
            lines[edit.old.start - 1 : edit.old.stop - 1] = new[edit.new.start - 1 : edit.new.stop - 1]
        return Revision(self.old, text_of(lines))

    def diff(self, old_name: str, new_name: str) -> str:
        hunks = _hunks(self.old, self.new, 3)
        return f"--- {old_name}\n+++ {new_name}\n{hunks}" if hunks else ""


def lines_of(text: str) -> list[str]:
    """Split at line feeds alone, as editors number lines."""
    return text.removesuffix("\n").split("\n") if text else []


def text_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


@lru_cache(maxsize=32)
def _hunks(old: str, new: str, context: int) -> str:
    """By git, which needs no repository for it. difflib takes minutes over a lock file's many like lines."""
    before, after = lines_of(old), lines_of(new)
    if before == after:
        return ""
    if not before:
        return text_of([f"@@ -0,0 +1,{len(after)} @@", *(f"+{line}" for line in after)])
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in (("old", before), ("new", after)):
            Path(folder, name).write_bytes(text_of(lines).encode())
        done = Git(Path(folder)).attempt("diff", "--no-index", "--text", f"-U{context}", "old", "new")
    if done.returncode not in (0, 1):
        raise GitError(tr("git failed: {cause}", cause=done.stderr.decode(errors="replace").strip()))
    return "".join(hunk.text for hunk in parse_hunks(done.stdout.decode()))
