"""What a surviving mutant does: run its tests with and without it, and compare what the code gives them."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from cockpit.evidence.judgement import Effect
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.languages.common.mutants import Mutant

# How the notes of the languages' runtimes begin.
_RESULT, _SPACED_RESULT, _STATE, _DECISION, _ELSEWHERE = ">", "~", "=", "?", "!"
_DIFFERENCES: dict[str, Effect] = {_RESULT: "other result", _SPACED_RESULT: "other spacing", _STATE: "other state"}


class Seen(NamedTuple):
    effect: Effect
    test: Test = NO_TEST
    """One that was given another result."""


def effect_of(copy: TrialCopy, target: Target, mutant: Mutant, tests: Tests, seconds: float) -> Seen | None:
    """None where it cannot be told."""
    if not (probes := target.mutator.probes(target.line, mutant)):
        return None
    probed = replace(mutant, edge=None, probes=probes)
    text = target.mutator.source.text[mutant.edit.start : mutant.edit.end]
    unchanged = replace(probed, edit=mutant.edit._replace(text=text))
    if not _was_probed(wrong := copy.run({target: probed}, tests, seconds)):
        return None
    if not _was_probed(right := copy.run({target: unchanged}, tests, seconds)):
        return None
    if _notes(right, _DECISION) and not _differing(wrong, right, _DECISION):
        return Seen("no such input")
    if _differing(wrong, right, _STATE):
        again = copy.run({target: unchanged}, tests, seconds)  # a result may hold the time, or chance
        for kind, effect in _DIFFERENCES.items():
            varying = _differing(right, again, kind)
            if steady := [test for test in _differing(wrong, right, kind) if test not in varying]:
                return Seen(effect, steady[0])
        return None
    return None if _notes(wrong, _ELSEWHERE) or _notes(right, _ELSEWHERE) else Seen("same results")


def _was_probed(trial: Trial) -> bool:
    return trial.ending == "exited" and bool(_notes(trial, _STATE))


def _notes(trial: Trial, kind: str) -> Counter[tuple[Test, str]]:
    return Counter({each: count for each, count in trial.notes.items() if each[1].startswith(kind)})


def _differing(one: Trial, other: Trial, kind: str) -> list[Test]:
    ours, theirs = _notes(one, kind), _notes(other, kind)
    return list(dict.fromkeys(test for test, _ in (*(ours - theirs), *(theirs - ours))))
