"""START: a run's worktree runs its `setup`, and then gets the packages that this did not install."""

import os
from pathlib import Path

from cockpit.agents.process import supervise
from cockpit.agents.streams import Tail
from cockpit.copies.environments import INSTALL_GUARD
from cockpit.copies.origin import origin_of
from cockpit.copies.worktree_files import fill_worktree
from cockpit.errors import Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.text.secrets import mask
from cockpit.workspace.project import Project

_KEPT_OUTPUT = 4000


def start(shop: Workshop) -> None:
    state = shop.state
    command = state.settings.worktree.setup
    if not (state.opened.worktree and command) or state.set_up:
        shop.advance()
        return
    output = Tail(_KEPT_OUTPUT)
    shop.progress(f"$ {command}")
    finished = supervise(
        ["sh", "-c", command],
        project=shop.project,
        cwd=shop.project.root,
        timeout=state.settings.limits.check_seconds,
        on_stdout=output.feed,
        env={INSTALL_GUARD: os.environ.get(INSTALL_GUARD)},  # the person wrote this command to install
        should_stop=shop.should_stop,
    )
    if finished.ending == "stopped":
        raise Stopped
    if finished.exit_code:
        summary = tr("The worktree's setup failed: {command}", command=command)
        raise NeedsPerson(Topic.UNAVAILABLE, summary, mask(output.text))
    if origin := origin_of(shop.project):
        fill_worktree(Project.find(Path(origin.root)), shop.project, state.settings, packages=True)
    shop.record(e.SetUp())
