"""How one text became another, line by line."""

from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import cached_property


@dataclass(frozen=True)
class Edit:
    """The line numbers that went, and those that came. An empty range starts at the line after the gap."""

    old: range
    new: range


@dataclass(frozen=True)
class Revision:
    old: str
    new: str

    @cached_property
    def edits(self) -> list[Edit]:
        steps = SequenceMatcher(None, lines_of(self.old), lines_of(self.new)).get_opcodes()
        return [Edit(range(a + 1, b + 1), range(c + 1, d + 1)) for kind, a, b, c, d in steps if kind != "equal"]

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

    def only(self, edits: list[Edit]) -> "Revision":
        """This revision, had it made no other edits."""
        lines, new = lines_of(self.old), lines_of(self.new)
        for edit in reversed(edits):
            lines[edit.old.start - 1 : edit.old.stop - 1] = new[edit.new.start - 1 : edit.new.stop - 1]
        return Revision(self.old, text_of(lines))

    def diff(self, old_name: str, new_name: str) -> str:
        return text_of(list(unified_diff(lines_of(self.old), lines_of(self.new), old_name, new_name, lineterm="")))


def lines_of(text: str) -> list[str]:
    """Split at line feeds alone, as editors number lines."""
    return text.removesuffix("\n").split("\n") if text else []


def text_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
