"""Survivors that are not worth a reader's time."""

from collections.abc import Mapping, Sequence

from cockpit.evidence.judgement import JudgedLine, LineState
from cockpit.evidence.lines.targets import Target
from cockpit.languages.common.mutants import Mutant, Rank, Weight

_NEAR = 6
_FEW_TESTS = 3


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
    states = {(line.file, line.line): line.state for line in without_idle_survivors(targets, lines)}
    return [
        line.model_copy(update={"minor": not _is_borne_out(target, line, mutant, states)})
        if (mutant := _survivor(target, line))
        else line
        for target, line in zip(targets, lines, strict=True)
    ]


def _is_borne_out(
    target: Target, line: JudgedLine, mutant: Mutant, states: Mapping[tuple[str, int], LineState]
) -> bool:
    """A gap in the tests mostly spans several lines. A mutant that changes nothing mostly stands alone."""
    if mutant.is_doubtful:
        return False
    if line.effect == "other result" or (mutant.weight is Weight.CLEAR and line.effect != "same results"):
        return True
    around = (number for number in range(line.line - _NEAR, line.line + _NEAR + 1) if number != line.line)
    near = {states.get((line.file, number)) for number in around}
    has_company = not near.isdisjoint(("run", "unrun"))
    is_value_at_load = not target.line.function and mutant.rank >= Rank.RESULT
    if line.effect == "same results" or is_value_at_load:
        return False
    if mutant.weight is Weight.COARSE or line.effect == "other state":
        return has_company or (mutant.weight is Weight.COARSE and (line.tests or 0) <= _FEW_TESTS)
    return has_company and "proven" not in near and mutant.rank is not Rank.BOUNDARY


def _survivor(target: Target, line: JudgedLine) -> Mutant | None:
    return next((each for each in target.line.mutants if each.words == line.survivor), None)
