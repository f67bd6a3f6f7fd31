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
_RESULT, _DECISION, _ELSEWHERE = "=", "?", "!"


class Seen(NamedTuple):
    effect: Effect
    test: Test = NO_TEST
    """One that was given another result."""


def effect_of(copy: TrialCopy, target: Target, mutant: Mutant, tests: Tests, seconds: float) -> Seen | None:
    """None where it cannot be told."""
    if not (probes := target.mutator.probes(target.line, mutant)):
        return None
    probed = replace(mutant, edge=None, probes=probes)
    unchanged = mutant.edit._replace(text=target.mutator.source.text[mutant.edit.start : mutant.edit.end])
    trials = []
    for each in (probed, replace(probed, edit=unchanged)):
        trials.append(trial := copy.run({target: each}, tests, seconds))
        if trial.ending != "exited" or not _notes(trial, _RESULT):
            return None
    if test := _first_to_differ(trials, _RESULT):
        return Seen("other result", test[0])
    if any(_notes(trial, _DECISION) for trial in trials) and not _first_to_differ(trials, _DECISION):
        return Seen("no such input")
    return None if any(_notes(trial, _ELSEWHERE) for trial in trials) else Seen("same results")


def _notes(trial: Trial, kind: str) -> Counter[tuple[Test, str]]:
    return Counter({each: count for each, count in trial.notes.items() if each[1].startswith(kind)})


def _first_to_differ(trials: list[Trial], kind: str) -> list[Test]:
    wrong, right = (_notes(trial, kind) for trial in trials)
    return [test for test, _ in (*(wrong - right), *(right - wrong))][:1]
