"""The process that verifies turns. A hook starts it, and it stays while a turn is open or due, pane or no pane."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.utf8 import use_utf8
from cockpit.project.find_checkout import VERIFYING_MARK
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, exclusive, holder_of
from cockpit.turns import store
from cockpit.turns.model import DUE, Turn
from cockpit.turns.presence import last_heard
from cockpit.turns.standing import needs
from cockpit.turns.tool_calls import CHECKING, COMMAND_BEGAN, DID, WAITS, read_calls

_LOOK_SECONDS = 1.0
_IDLE_SECONDS = 600
"""How long it waits for an agent that is silent. The stop starts another process."""
_NICENESS = 5
_TAIL_BYTES = 4000


def is_verifier_running(project: Project) -> bool:
    return holder_of(project.for_turns().work_dir) is not None


def start_verifier(project: Project) -> None:
    """Call it after the turn is saved: the verifier looks at the turns once more, under their lock, before it ends."""
    if not is_verifier_running(project):
        (folder := project.for_turns().work_dir).mkdir(parents=True, exist_ok=True)
        with (folder / "verifier.log").open("wb") as log:
            # -P: a `cockpit` folder in the project must not stand in for the program.
            command = [sys.executable, "-P", "-m", __spec__.name]
            subprocess.Popen(
                command, cwd=project.root, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )


def _serve(project: Project, release: ExitStack) -> None:
    from cockpit.agents.process_tree import end_leftovers
    from cockpit.turns.verifying import Verifier

    end_leftovers(project.for_turns(), agents=False)
    recent = store.TurnReader(project)
    verifier = Verifier(project, lambda: CHECKING in _commands_under_way(project, recent.turns(store.RECENT)))
    while stamp := store.stamp(project):
        turns = verifier.turns()
        _alert(project, turns)
        due = sorted((turn for turn in turns if turn.unjudged == DUE), key=lambda turn: turn.ended or 0)
        awaited = _awaited(project, turns)
        unprepared = [] if due else list(filter(verifier.needs_preparing, awaited))
        work = (
            partial(verifier.verify, due[0].number) if due else unprepared and partial(verifier.prepare, unprepared[0])
        )
        if work and _unless_a_command_runs(project, turns, work):
            continue
        if due or awaited or any(turn.awaited_until > time.time() for turn in turns):
            store.wait_for_a_save(project, stamp, _LOOK_SECONDS)
            continue
        with store.turns_lock(project):
            if verifier.turns() == turns:
                release.close()
                return


def _unless_a_command_runs(project: Project, turns: list[Turn], work: Callable[[], None]) -> bool:
    """The agent's command may be a test that needs the same port or database as a copy's. False if one runs.

    The mark comes first. So a command that begins meanwhile is either seen here, or its hook sees the mark.
    """
    (mark := project.turns_dir / VERIFYING_MARK).touch()
    try:
        if is_free := not _commands_under_way(project, turns):
            work()
        return is_free
    finally:
        mark.unlink(missing_ok=True)


def _commands_under_way(project: Project, turns: list[Turn]) -> set[str]:
    """For each agent that is in a command, `CHECKING` or `COMMAND_BEGAN`."""
    found = set()
    for turn in (turn for turn in turns if _is_at_work(project, turn)):
        calls = read_calls(str(project.checkout_dir), turn.conversation, _TAIL_BYTES)
        found.update([word for _, word, _ in calls if word not in (DID, WAITS)][-1:])
    return found & {CHECKING, COMMAND_BEGAN}


def _alert(project: Project, turns: list[Turn]) -> None:
    from cockpit.runs.alerts import notify

    for need in needs(turns):
        if need.kind == "false claim" and not (need.is_with_agent or need.turn.is_alerted):
            with store.changing(project, need.turn.number) as turn:
                turn.is_alerted = True
            notify(project, "false-claim", need.text)


def _is_at_work(project: Project, turn: Turn) -> bool:
    return turn.ended is None and last_heard(project, turn) > time.time() - _IDLE_SECONDS


def _awaited(project: Project, turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if not turn.run and _is_at_work(project, turn)]


def main() -> None:
    project = Project.find(Path.cwd())
    with suppress(Busy), ExitStack() as release:
        release.enter_context(exclusive(project.for_turns().work_dir, tr("cockpit is at work in this checkout.")))
        from cockpit.git.ignored_files import mask_env_values
        from cockpit.project.preferences import choose_language

        os.nice(_NICENESS)
        (project.turns_dir / VERIFYING_MARK).unlink(missing_ok=True)
        with suppress(CockpitError):  # the verdict will name a mistake in the settings
            choose_language(project)
        mask_env_values(project)
        _serve(project, release)


if __name__ == "__main__":
    use_utf8()
    main()
