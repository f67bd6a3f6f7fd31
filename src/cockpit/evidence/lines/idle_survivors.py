"""Survivors that are not worth a reader's time."""

from collections.abc import Sequence

from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.targets import Target
from cockpit.languages.common.mutants import Mutant, Rank, Weight


def without_idle_survivors(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """A doubtful mutant most likely changes nothing, if the tests notice the other mutants of its file."""
    tested = {line.file for line in lines if line.state == "proven"}
    return [
        target.judged("unknown", cause="no fair mutant")
        if line.file in tested and (mutant := _survivor(target, line)) and mutant.is_doubtful
        else line
        for target, line in zip(targets, lines, strict=True)
    ]


def with_minor_survivors(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """The same lines, of which those are marked `minor` whose survivor nothing bears out."""
    return [
        line.model_copy(update={"minor": not _is_borne_out(target, line, mutant)})
        if (mutant := _survivor(target, line))
        else line
        for target, line in zip(targets, lines, strict=True)
    ]


def _is_borne_out(target: Target, line: JudgedLine, mutant: Mutant) -> bool:
    if mutant.is_doubtful or line.effect in ("same results", "other spacing", "other state", "one side"):
        return False
    if mutant.rank is Rank.LOGIC and line.effect == "no such input":  # a part of the condition never decides
        return True
    is_all_that_is_known = not target.mutator.has_probes and mutant.weight is Weight.COARSE
    return line.effect == "other result" or mutant.weight is Weight.CLEAR or is_all_that_is_known


def _survivor(target: Target, line: JudgedLine) -> Mutant | None:
    return next((each for each in target.line.mutants if each.words == line.survivor), None)
