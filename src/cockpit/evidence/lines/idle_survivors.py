"""Survivors that are not worth a reader's time."""

from collections.abc import Sequence

from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.targets import Target


def without_idle_survivors(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """A doubtful mutant most likely changes nothing, if the tests notice the other mutants of its file."""
    tested = {line.file for line in lines if line.state == "proven"}
    return [
        target.judged("unknown", cause="no fair mutant") if line.file in tested and _is_doubtful(target, line) else line
        for target, line in zip(targets, lines, strict=True)
    ]


def _is_doubtful(target: Target, line: JudgedLine) -> bool:
    return next((each.is_doubtful for each in target.line.mutants if each.words == line.survivor), False)
