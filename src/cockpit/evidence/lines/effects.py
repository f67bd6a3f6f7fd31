"""What a surviving mutant does: run its tests with and without it, and compare what the code gives them."""

from functools import cache
from typing import NamedTuple

from cockpit.evidence.judgement import Effect
from cockpit.evidence.lines.nearby_inputs import own_example, search_nearby
from cockpit.evidence.lines.probed_runs import ProbedRuns
from cockpit.evidence.lines.trial import NO_TEST, Test, Trial

# How the notes of the languages' runtimes begin.
_RESULT, _OUTPUT, WITH_SPACING, STATE, _DECISION, _UNSEEN, _TOO_MANY = ">", "|", "~", "=", "?", "!", "*"
_LESSER: dict[str, Effect] = {_OUTPUT: "other output", WITH_SPACING: "other spacing", STATE: "other state"}


class Seen(NamedTuple):
    effect: Effect
    test: Test = NO_TEST
    """One that was given another result, or has an input near one that would be."""
    example: str | None = None


def effect_of(runs: ProbedRuns) -> Seen | None:
    """None where it cannot be told."""
    wrong = runs.first_with_mutant()
    if not (wrong and was_probed(wrong) and was_probed(right := runs.without_mutant())):
        return None
    again = cache(runs.without_mutant)  # a result may hold the time, or chance

    def steady(kind: str) -> Test | None:
        differing = _differing(wrong, right, kind)
        varying = _differing(right, again(), kind) if differing else []
        return next((test for test in differing if test not in varying), None)

    is_met = not right.notes_of(_DECISION) or _differing(wrong, right, _DECISION)
    if is_met and (test := steady(_RESULT)):
        return Seen("other result", *own_example(runs.mutant, wrong, right, again()) or (test, None))
    search = search_nearby(runs, wrong, right)
    if search.example:
        return Seen("other result nearby", *search.example)
    if not is_met:
        return Seen("none nearby" if search.was_thorough else "no such input")
    for kind, effect in _LESSER.items():
        if test := steady(kind):
            return Seen(effect, test)
    if wrong.notes_of(_UNSEEN) or right.notes_of(_UNSEEN):
        return Seen("partly seen")
    return None if right.notes_of(_TOO_MANY) or _differing(wrong, right, STATE) else Seen("same results")


def was_probed(trial: Trial) -> bool:
    return trial.ending == "exited" and bool(trial.notes_of(STATE))


def _differing(one: Trial, other: Trial, kind: str) -> list[Test]:
    ours, theirs = one.notes_of(kind), other.notes_of(kind)
    return list(dict.fromkeys(test for test, _ in (*(ours - theirs), *(theirs - ours))))
