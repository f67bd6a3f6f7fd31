"""The lines that a change wrote or took out, as far as they can run."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.base.printable import one_line
from cockpit.base.records import digest
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import JudgedLine, LineState
from cockpit.evidence.lines.rearranged import without_rearranged_functions
from cockpit.evidence.lines.tree_code import TreeCode, mutator_from
from cockpit.git.changes import FileChange, FileVersion
from cockpit.git.gateway import LINK, Git
from cockpit.languages.common.mutants import Mutant, RunnableLine
from cockpit.languages.common.mutator import ChangedStatement, Mutator

_MOST_QUOTED = 160
_SAYS_GENERATED = re.compile(
    r"(?m)^[ \t]*(?:#|//|/?\*)[^\n]*(?:@generated|DO NOT EDIT|(?i:file (?:is|was) auto(?:matically |-)?generated))"
)
_HEADER_CHARS = 600
_LONG_LINE = 1000


@dataclass(frozen=True, eq=False)
class Target:
    path: str
    mutator: Mutator
    line: RunnableLine
    is_carried_over: bool = False
    """It needs no proof, so it gets the time that is left."""

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.line.number

    @property
    def text(self) -> str:
        return self.mutator.source.lines[self.line.number - 1].strip()

    @cached_property
    def identity(self) -> str:
        """The same while the line and its function are, wherever they have moved in their file."""
        source, start = self.mutator.source, self.line.mark[0].start
        begin, end = self.line.function or (start, start)
        mutants = [(each.old, each.edit.text) for each in self.line.mutants]
        return digest(self.path, self.text, source.text[begin:end], start - begin, mutants)

    def survivor(self, judged: JudgedLine) -> Mutant | None:
        return next((each for each in self.line.mutants if each.words == judged.survivor), None)

    def judged(self, state: LineState, **more: str | None) -> JudgedLine:
        text = one_line(mask(self.text), _MOST_QUOTED) if state in ("run", "unrun") else ""
        return JudgedLine.model_validate(
            {"file": self.path, "line": self.line.number, "state": state, "text": text} | more
        )


@dataclass
class ChangedLines:
    """One side of a change."""

    targets: list[Target] = field(default_factory=list)
    statements: list[tuple[str, ChangedStatement]] = field(default_factory=list)
    mutators: dict[str, Mutator] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    """Files that are in no language with mutants, do not parse, or are generated."""
    generated: list[str] = field(default_factory=list)


def changed_lines(files: Iterable[FileChange], *, removed: bool = False) -> ChangedLines:
    found = ChangedLines()
    for file in files:
        own, other = (file.old, file.new) if removed else (file.new, file.old)
        if own is None:
            continue
        if (mutator := _mutator_of(own)) is None:
            found.unread.append(own.path)
            continue
        hunks = [(_whole_file(mutator), range(0))]
        if file.old and file.new:
            patch = own.change.hunks_between(file.old.blob, file.new.blob)
            hunks = [(each.old, each.new) if removed else (each.new, each.old) for each in patch]
        counterpart = _mutator_of(other) if other else None
        code = mutator.changed_code(hunks, counterpart)
        code = without_rearranged_functions(code, mutator, counterpart) if counterpart and code.statements else code
        if code.statements and _is_generated(file):
            found.unread.append(own.path)
            found.generated.append(own.path)
            continue
        found.mutators[own.path] = mutator
        found.targets += [Target(own.path, mutator, line) for line in code.lines]
        found.statements += [(own.path, statement) for statement in code.statements]
    return found


def all_lines(git: Git, tree: str, paths: Collection[str], most_bytes: int) -> list[Target]:
    """Every line of those files that can run. None at all if they are larger than `most_bytes` together."""
    return [
        Target(path, mutator, line)
        for path, mutator in TreeCode(git, tree).mutators(paths, most_bytes).items()
        if mutator
        for line in mutator.changed_code([(_whole_file(mutator), range(0))]).lines
    ]


def _is_generated(file: FileChange) -> bool:
    """By a header or by minified lines. It was so before the change too, and so did not get to escape proof."""
    texts = [(side.text or "") if side else "" for side in (file.old, file.new or file.old)]
    return all(_SAYS_GENERATED.search(text[:_HEADER_CHARS]) for text in texts) or all(map(_is_minified, texts))


def _is_minified(text: str) -> bool:
    """Most of it is on very long lines of statements. A long line of data has few of those."""
    long = (line for line in text.split("\n") if len(line) > _LONG_LINE and line.count(";") > len(line) / 500)
    return sum(map(len, long)) > len(text) / 2


def _mutator_of(version: FileVersion) -> Mutator | None:
    is_text = version.text is not None and version.mode != LINK
    return mutator_from(version.path, version.change.blobs.read(version.blob)) if is_text else None


def _whole_file(mutator: Mutator) -> range:
    return range(1, len(mutator.source.lines) + 1)
