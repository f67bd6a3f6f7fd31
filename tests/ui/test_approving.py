"""Starting a run from a sentence, and reading its approval in the pane and at a terminal."""

import pytest

from cockpit.project.run_lock import run_lock
from cockpit.runs.model.questions import Topic
from cockpit.runs.overview import live_runs
from tests.cast import CHECK, PLAN, plan
from tests.support import wait_for
from tests.ui.driver import needs_tmux, pane, tmux


@pytest.mark.slow
async def test_a_sentence_and_enter_start_a_run(shop):
    async with pane(shop.set_up().project) as view:
        await view.press("s")
        await view.sees(PLAN)
        await view.press(*"add tax", "enter")
        await view.sees("The analysis awaits your approval.")
    [run] = live_runs(shop.project)
    assert (run.state.target.text, run.state.topic) == ("add tax", Topic.CONFIRM)
    wait_for(lambda: not live_runs(shop.project)[0].running)


async def test_a_key_swaps_the_approval_for_its_commands(shop):
    shop.set_up().run(yes=False)
    with run_lock(shop.project):
        async with pane(shop.project, (60, 12)) as view:
            await view.press("c")
            await view.sees("d details")
            assert "Approving starts the work on 1 story." in view.text and "Its rights" not in view.text
            await view.press("d")
            await view.sees("Its rights")
            await view.press("d")
            await view.sees("Approving starts")


@needs_tmux
def test_a_terminal_shows_a_long_approval_from_its_top(shop):
    shop.set_up({PLAN: plan(9)})
    with tmux(shop.root, "run", PLAN, size=(70, 24)) as terminal:
        terminal.sees("more lines. Enter shows them")
        assert "The plan awaits your approval." in terminal.text and "## " not in terminal.text
        terminal.press("Enter", "Enter")
        terminal.sees("cockpit approve")
        assert CHECK["run"] in terminal.text and shop.state.topic is Topic.CONFIRM
        terminal.type("q")
