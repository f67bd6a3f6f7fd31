"""Among the tests' inputs and those near them, the plainest for which a mutant gives another result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cockpit.evidence.lines.noted_results import Given, Input, example_in_words, results_of
from cockpit.evidence.lines.planned_inputs import planned_inputs
from cockpit.evidence.lines.probed_runs import ProbedRuns
from cockpit.evidence.lines.trial import Test, Trial
from cockpit.languages.common.mutants import Mutant

_MOST_CONFIRMED = 4
_TEXT_STARTS = ("'", '"', "b'", 'b"')


class Example(NamedTuple):
    test: Test
    """It has that input, or one near it."""
    words: str


class Search(NamedTuple):
    example: Example | None
    was_thorough: bool = False
    """It had a fair chance of finding one."""


def own_example(mutant: Mutant, wrong: Trial, right: Trial, again: Trial) -> Example | None:
    """One of the tests' own inputs. `again` is a second run without the mutant."""
    theirs, ours, once_more = map(results_of, (wrong, right, again))
    own = (each for each in _telling(mutant, ours, theirs) if not each.place and once_more.get(each) == ours[each])
    return next((Example(each.test, example_in_words(each, ours[each], theirs[each])) for each in own), None)


def search_nearby(runs: ProbedRuns, wrong: Trial, right: Trial) -> Search:
    """Python's probes have made their search in `wrong` and `right`, and the others' have listed the calls to make.

    The best inputs are tried again alone, where neither chance nor an earlier call can pass for the mutant's effect.
    """
    if planned := planned_inputs(right, runs.target.mutator, runs.mutant):
        right, wrong = runs.without_mutant([*planned.values()]), runs.with_mutant([*planned.values()])
    theirs, ours = results_of(wrong), results_of(right)
    telling = [each for each in _telling(runs.mutant, ours, theirs) if each.place]
    if not (alone := lines_asking_for(telling, planned)):
        return Search(None, _was_thorough(ours, theirs))
    best = telling[: len(alone)]
    would, now = results_of(runs.with_mutant(alone)), results_of(runs.without_mutant(alone))
    steady = (each for each in best if (now.get(each), would.get(each)) == (ours[each], theirs[each]))
    return Search(next((Example(each.test, example_in_words(each, now[each], would[each])) for each in steady), None))


def lines_asking_for(inputs: Sequence[Input], planned: Mapping[tuple[int, int], str]) -> list[str]:
    """For as many of the first as one trial can try alone. Only Python gives each input a process of its own."""
    keys = [(each.call, each.index_in_call) for each in inputs[: 1 if planned else _MOST_CONFIRMED]]
    return [planned.get(key, f"{key[0]}\t{key[1]}") for key in keys]


def _telling(mutant: Mutant, ours: dict[Input, Given], theirs: dict[Input, Given]) -> list[Input]:
    """Nobody would write a test for white space."""
    telling = plainest_first(ours, theirs, with_changes=mutant.decides)
    return [each for each in telling if not ours[each].reads_like(theirs[each])]


def plainest_first(ours: dict[Input, Given], theirs: dict[Input, Given], *, with_changes: bool) -> list[Input]:
    """The inputs that tell the two apart. A value that is only left in an input is mostly the product's bookkeeping."""

    def oddness(each: Input) -> tuple[object, ...]:
        is_cut = each.value[:1] in "{[(" and len(each.value) < len(each.own)
        is_odd = theirs[each].kind == "accident", ours[each].is_raised, is_cut
        return *is_odd, len(each.place + each.value), each.place, each.value, len(each.others), each

    telling = (each for each, given in ours.items() if each in theirs and given.tells_from(theirs[each]))
    shown = (each for each in telling if with_changes or {ours[each].kind, theirs[each].kind} != {"change"})
    return sorted(shown, key=oddness)


def _was_thorough(ours: dict[Input, Given], theirs: dict[Input, Given]) -> bool:
    """The mutant decided otherwise on some input, or texts alone took its condition both ways.

    Where a number or a time does that, the search may only have missed the one at the boundary.
    """
    if any(each in theirs and given.decisions != theirs[each].decisions for each, given in ours.items()):
        return True
    ways: dict[tuple[int, str, str], set[str]] = defaultdict(set)
    for each, given in ours.items():
        ways[each.call, each.place, each.own].update(given.decisions)
    steering = [own for (_, _, own), taken in ways.items() if len(taken) > 1]
    return bool(steering) and all(own.startswith(_TEXT_STARTS) for own in steering)
