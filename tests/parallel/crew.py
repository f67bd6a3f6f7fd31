"""The verbs that the tests of parallel runs share."""

import pytest

from cockpit.actions.decisions import Decisions
from cockpit.base.errors import CockpitError
from cockpit.runs import queue, runner
from cockpit.runs.budget import Orders
from cockpit.runs.model.stages import Flow
from cockpit.runs.overview import find_checkout
from cockpit.runs.queue_order import leaves, named_tasks
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from tests.cast import PLAN

BLOCKED = {"say": "<ralph>BLOCKED: which one?</ralph>"}
OWN_FILE = {"write": {}, "sh": 'echo "VALUE = 1" > "src/$(basename "$PWD").py"'}
ALONE = "Independent: yes"


def task(number, more="", title="Work"):
    text = f"# {title} {number}\n\n{more}\n\n## Acceptance criteria\n- It works\n"
    return {f"todo/pending/step{number}_{title.lower()}.md": text}


def run_aside(shop, words=PLAN, *, yes=True):
    target = find_target(shop.project, str(shop.root / words) if words == PLAN else words)
    checkout, opened = prepare_in_worktree(shop.project, target, Flow.QUICK)
    return checkout, runner.run(checkout, opened, runner.RunOptions(unattended=yes)).state


class _Ended:
    pid = 0

    def poll(self):
        return 0


def _run_here(checkout, *, unattended, until):
    runner.run(checkout, None, runner.RunOptions(unattended=unattended))
    return _Ended()


def work(shop, *names, until=None, on_news=lambda text: None):
    """The queue's order of work, with each runner in this process: a new interpreter for each would be slow."""
    tasks = leaves(shop.project, named_tasks(shop.project, names) if names else None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queue, "start_runner", _run_here)
        patch.setattr(queue, "_POLL_SECONDS", 0.001)
        orders = Orders(1, Flow.QUICK, unattended=True, until=until)
        jobs = queue.Queue(shop.project, tasks, orders, on_news=on_news).work()
    return {job.task.number: job.state for job in jobs}


def merge(shop, name):
    checkout = find_checkout(shop.project, name)
    Decisions(checkout).approve(merge=True)
    runner.run_agentless_steps(checkout)


def refusal(shop, name):
    with pytest.raises(CockpitError) as refused:
        merge(shop, name)
    return str(refused.value)
