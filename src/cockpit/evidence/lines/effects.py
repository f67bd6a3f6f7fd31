"""What a surviving mutant does: run its tests with and without it, and compare what the code gives them."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cockpit.evidence.judgement import Effect
from cockpit.evidence.lines.nearby_inputs import Chosen, telling_input
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.languages.common.mutants import CHOSEN_INPUTS, Edit, Mutant

# How the notes of the languages' runtimes begin.
_RESULT, _OUTPUT, _WITH_SPACING, _STATE, _DECISION, _UNSEEN, _TOO_MANY = ">", "|", "~", "=", "?", "!", "*"
_LESSER: dict[str, Effect] = {_OUTPUT: "other output", _WITH_SPACING: "other spacing", _STATE: "other state"}


class Seen(NamedTuple):
    effect: Effect
    test: Test = NO_TEST
    """One that was given another result, or has an input near one that would be."""
    example: str | None = None


def effect_of(copy: TrialCopy, target: Target, mutant: Mutant, tests: Tests, seconds: float) -> Seen | None:
    """None where it cannot be told."""
    if not (probes := target.mutator.probes(target.line, mutant)):
        return None
    unchanged = mutant.edit._replace(text=target.mutator.source.text[mutant.edit.start : mutant.edit.end])

    def run(edit: Edit, chosen: Chosen) -> Trial:
        filled = tuple(each._replace(text=each.text.replace(CHOSEN_INPUTS, str(chosen))) for each in probes)
        return copy.run({target: replace(mutant, edit=edit, edge=None, probes=filled)}, tests, seconds)

    if not (_was_probed(wrong := run(mutant.edit, [])) and _was_probed(right := run(unchanged, []))):
        return None
    again = cache(lambda: run(unchanged, []))  # a result may hold the time, or chance

    def steady(kind: str) -> Test | None:
        differing = _differing(wrong, right, kind)
        varying = _differing(right, again(), kind) if differing else []
        return next((test for test in differing if test not in varying), None)

    is_met = not _notes(right, _DECISION) or _differing(wrong, right, _DECISION)
    if is_met and (test := steady(_RESULT)):
        return Seen("other result", test)
    if found := telling_input(wrong, right, lambda chosen: (run(mutant.edit, chosen), run(unchanged, chosen))):
        return Seen("other result nearby", *found)
    if not is_met:
        return Seen("no such input")
    for kind, effect in _LESSER.items():
        if test := steady(kind):
            return Seen(effect, test)
    if _notes(wrong, _UNSEEN) or _notes(right, _UNSEEN):
        return Seen("partly seen")
    return None if _notes(right, _TOO_MANY) or _differing(wrong, right, _STATE) else Seen("same results")


def _was_probed(trial: Trial) -> bool:
    return trial.ending == "exited" and bool(_notes(trial, _STATE))


def _notes(trial: Trial, kind: str) -> Counter[tuple[Test, str]]:
    return Counter({each: count for each, count in trial.notes.items() if each[1].startswith(kind)})


def _differing(one: Trial, other: Trial, kind: str) -> list[Test]:
    ours, theirs = _notes(one, kind), _notes(other, kind)
    return list(dict.fromkeys(test for test, _ in (*(ours - theirs), *(theirs - ours))))
