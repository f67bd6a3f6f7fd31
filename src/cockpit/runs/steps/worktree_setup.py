"""START: a run's worktree runs its `setup`, and then gets the packages that this did not install."""

import os

from cockpit.agents.streams import Tail
from cockpit.agents.supervisor import supervise
from cockpit.base.errors import Stopped
from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.copies.environments import INSTALL_GUARD
from cockpit.copies.origin import origin_of
from cockpit.copies.worktree_files import fill_worktree
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.step_context import StepContext

_KEPT_OUTPUT = 4000


def set_up_worktree(context: StepContext) -> None:
    state = context.state
    command = state.settings.worktree.setup
    if not (state.opened.worktree and command) or state.set_up:
        context.advance()
        return
    output = Tail(_KEPT_OUTPUT)
    context.progress(f"$ {command}")
    finished = supervise(
        ["sh", "-c", command],
        project=context.project,
        cwd=context.project.root,
        timeout=state.settings.limits.check_seconds,
        on_stdout=output.feed,
        env={INSTALL_GUARD: os.environ.get(INSTALL_GUARD)},  # the person wrote this command to install
        should_stop=context.should_stop,
    )
    if finished.ending == "stopped":
        raise Stopped
    if finished.exit_code:
        summary = tr("The worktree's setup failed: {command}", command=command)
        raise NeedsPerson(Topic.UNAVAILABLE, summary, mask(output.text))
    if origin := origin_of(context.project):
        fill_worktree(
            context.project.in_checkout(context.project.top_of(origin.root)),
            context.project,
            state.settings,
            packages=True,
        )
    context.record(e.SetUp())
