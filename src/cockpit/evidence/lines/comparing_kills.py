"""Try the same mutants on two forms of the tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from cockpit.base.messages import tr
from cockpit.evidence.lines.killing import Fate
from cockpit.evidence.lines.proving import Proving
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, name_of
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.languages.common.mutants import Mutant

MOST_SHOWN = 3

_Pair = tuple[Target, Mutant]


@dataclass
class Comparison:
    is_complete: bool = False
    mutants: int = 0
    lost: list[str] = field(default_factory=list)
    """What the old tests noticed and no test does now, in words."""


def compare_kills(new: Proving, old: Proving, former: dict[Target, Target]) -> Comparison:
    """Most mutants fall to the written tests at once. The old ones meet the rest, and other tests what those catch."""

    def on_new(pairs: Sequence[_Pair], tests_of: Callable[[Target], Tests]) -> dict[_Pair, Fate]:
        def job(copy: TrialCopy, pair: _Pair) -> Fate:
            return new.killing.fate(copy, *pair, tests_of(pair[0]))

        return new.workers.each(pairs, job, seconds_each=new.seconds_each)

    def on_old(copy: TrialCopy, pair: _Pair) -> Fate:
        target = former[pair[0]]
        mutant = target.line.mutants[pair[0].line.mutants.index(pair[1])]
        tests = [test for test in old.reach.tests[target] if test != NO_TEST] or list(old.reach.lines_of)
        return old.killing.fate(copy, target, mutant, tuple(tests) or None)

    def written_or_nearest(target: Target) -> Tests:
        nearest = new.nearest(target)
        return tuple(test for test in nearest or () if test in new.written) or nearest

    every = [(target, mutant) for target in former for mutant in target.line.mutants]
    new.plan.check_runner.on_progress(tr("{name}: old and new tests on the same mutants", name=new.plan.check.name))
    first = on_new(every, written_or_nearest)
    missed = [pair for pair, fate in first.items() if fate.outcome not in ("killed", "unfair")]
    before = old.workers.each(missed, on_old, seconds_each=old.seconds_each)
    caught = [pair for pair, fate in before.items() if fate.outcome == "killed"]
    wider = on_new([pair for pair in caught if first[pair].tests != new.nearest(pair[0])], new.nearest)
    first |= {pair: fate for pair, fate in wider.items() if fate.outcome == "killed"}
    caught = [pair for pair in caught if first[pair].outcome != "killed"]
    last = on_new(caught[: 2 * MOST_SHOWN], lambda _: None)
    if not any(fate.outcome == "survived" for fate in last.values()):
        last |= on_new(caught[2 * MOST_SHOWN :], lambda _: None)
    lost = [_now_survives(*pair, before[pair].test) for pair, fate in last.items() if fate.outcome == "survived"]
    is_clear = all(fate.outcome == "killed" for fate in last.values()) and all(
        f.outcome != "unclear" for f in before.values()
    )
    is_whole = (len(first), len(before), len(last)) == (len(every), len(missed), len(caught))
    killed = sum(fate.outcome == "killed" for fate in (*first.values(), *last.values()))
    return Comparison(is_whole and is_clear and killed > 0, killed, lost[:MOST_SHOWN])


def _now_survives(target: Target, mutant: Mutant, killer: Test) -> str:
    place = {"file": target.path, "line": target.line.number}
    if killer == NO_TEST:
        return tr("{file}:{line}  {mutant} and no test would fail now", mutant=mutant.words, **place)
    said = {"mutant": mutant.words, "test": name_of(killer), **place}
    return tr("{file}:{line}  {mutant} and no test would fail now; {test} did", **said)
