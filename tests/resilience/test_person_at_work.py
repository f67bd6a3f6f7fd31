"""Whatever the person does in the checkout, at whatever step of whatever flow, nothing of theirs is lost."""

import pytest

from cockpit.runs.model.stages import Flow, Stage
from tests.cast import BROKEN, MENDED, PLAN, analysis, diagnosis
from tests.resilience.person import ACTS, OWN_FILE, Person

# It fails on the old code as well, as a fix needs.
CHECK = {"name": "tests", "run": "! grep -rn BROKEN src && { test ! -e tests/test_cart.sh || sh tests/test_cart.sh; }"}
WORK = {"write": MENDED["write"] | {"tests/test_cart.sh": "grep -q mended src/cart.py\n"}}


def play(shop, flow, seed, stride, abort_after=None):
    shop.set_up({OWN_FILE: "OWN = 0\n"}, roles=["reviewer", "verifier"], attempts=2, checks=[CHECK])
    review = {"json": {"criteria": [{"number": number, "met": True, "check": "tests"} for number in (1, 2)]}}
    shop.script(
        {"implementer": WORK, "reviewer": review, "analyzer": {"say": diagnosis() if flow is Flow.FIX else analysis()}},
        implementer=[BROKEN | {"sh": "git commit -qm wip src/cart.py"}],
    )
    person = Person(shop, seed, stride)
    target = str(shop.root / PLAN) if flow is Flow.QUICK else "mend the cart"
    state = person.see_through(target, flow, abort_after=abort_after)
    assert person.writings
    if abort_after is None:
        assert (state.stage, state.merged_into) == (Stage.DONE, None if flow is Flow.REVIEW else "main")
        # The first attempt's fault is the agent's own. What the person did cost it none.
        assert sum(len(story.attempts) for story in state.stories.values()) <= 2
        assert "BROKEN" not in shop.git("show", "main:src/cart.py")


@pytest.mark.parametrize(("seed", "flow"), enumerate(Flow))
@pytest.mark.slow
def test_at_every_fourth_step(shop, seed, flow):
    play(shop, flow, seed, stride=4)


@pytest.mark.slow
def test_and_then_aborts(shop):
    play(shop, Flow.QUICK, seed=0, stride=2, abort_after=14)


@pytest.mark.crashes
@pytest.mark.parametrize("seed", range(len(ACTS)))
@pytest.mark.parametrize("flow", Flow)
def test_at_every_step(shop, flow, seed):
    play(shop, flow, seed, stride=1)


@pytest.mark.crashes
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("steps", range(8, 36, 4))
def test_at_every_step_until_an_abort(shop, steps, seed):
    play(shop, Flow.QUICK, seed * 3, stride=1, abort_after=steps)
