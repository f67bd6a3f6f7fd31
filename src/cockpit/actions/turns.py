"""What the person can do about the turns of the agent beside: rewind, approve, verify again, allow commands."""

from cockpit.actions.availability import require
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.project.run_lock import run_lock
from cockpit.runs.checkout import require_no_git_operation
from cockpit.runs.store import current_run
from cockpit.turns import rewinding, store
from cockpit.turns.background import start_verifier
from cockpit.turns.commands import Command, commands_of, note_as_seen, unseen_commands
from cockpit.turns.model import DUE, UNSEEN_COMMANDS, Turn
from cockpit.turns.recording import close_turn
from cockpit.turns.rewinding import Rewind
from cockpit.turns.scope import judge_again
from cockpit.turns.settings import settings_for
from cockpit.turns.snapshots import take_snapshot
from cockpit.turns.standing import unsettled


def rewind(project: Project, number: int | None, *, dry_run: bool = False, shown: Rewind | None = None) -> Rewind:
    """Take back turn `number` and the later ones. With None, undo the last rewind.

    `shown` is a dry run that the person agreed to. The rewind is refused if it would now touch other files.
    """
    require("rewind", project)
    with run_lock(project), store.turns_lock(project):
        require_no_git_operation(project)
        if not dry_run:
            Trees(project.for_turns()).finish_restoring()
        snapshot = take_snapshot(project)
        if number is None:
            planned, interrupted = rewinding.plan_undo(project, snapshot.tree), []
        else:
            _require_within_the_run(project, store.require_turn(project, number))
            turns = store.all_turns(project)
            # An agent that the person has interrupted calls no hook.
            interrupted = [turn for turn in turns if turn.number >= number and turn.ended is None]
            for turn in interrupted:
                turn.interrupted = True
                close_turn(project, turn, snapshot, turns)
            planned = rewinding.plan_rewind(project, number, turns, snapshot.tree)
        if shown and (shown.turns, shown.files) != (planned.turns, planned.files):
            raise CockpitError(tr("the files have changed since you looked; nothing was rewound"))
        if not (dry_run or planned.files or number is None) and planned.clashes:
            return planned
        if not dry_run:
            for turn in interrupted:
                store.save(project, turn)
            rewinding.carry_out(project, planned, undoes=number is None)
    if number is None and not dry_run:
        verify_what_is_due(project)
    return planned


def approve_turn(project: Project, number: int, shown: Turn | None = None) -> None:
    """Take its change as it is, with the earlier turns that its verdict covers. Later verdicts start after it."""
    require("turns --approve", project)
    with store.changing(project, number) as turn:
        if turn not in unsettled(store.all_turns(project)) or not turn.result:
            raise CockpitError(tr("turn {number} has no open verdict to approve", number=number))
        if shown and (shown.tree, shown.result) != (turn.tree, turn.result):
            raise CockpitError(tr("turn {number} has changed since you looked; nothing was approved", number=number))
        turn.approved, turn.unjudged = True, ""


def verify_again(project: Project) -> list[Turn]:
    """Judge the work that is not accepted yet on the files as they are now, as after a fix of the person's own."""
    with store.turns_lock(project):
        again = [turn for turn in unsettled(store.all_turns(project)) if turn.result and turn.ended]
        tree = take_snapshot(project).tree if again else ""
        for turn in again:
            judge_again(project, turn, tree)
    verify_what_is_due(project)
    return again


def commands_to_allow(project: Project) -> list[Command]:
    """Those that the person has not seen: the checkout's, and those that a turn waits for."""
    waiting = [turn for turn in unsettled(store.all_turns(project)) if turn.unjudged == UNSEEN_COMMANDS]
    every = [settings_for(project, None)[0], *(settings_for(project, turn.base)[0] for turn in waiting)]
    return list(dict.fromkeys(command for settings in every for command in unseen_commands(project, settings)))


def own_commands(project: Project) -> list[Command]:
    """All that would run after a turn."""
    settings, _ = settings_for(project, None)
    return commands_of(settings) if settings.live.verify else []


def allow_commands(project: Project, shown: list[Command]) -> None:
    """Let the commands that the person was shown run by themselves, and verify the turns that waited."""
    require("turns --allow", project)
    note_as_seen(project, shown)
    with store.turns_lock(project):
        for turn in unsettled(store.all_turns(project)):
            if turn.unjudged == UNSEEN_COMMANDS:
                store.save(project, turn._replace(unjudged=DUE))
    verify_what_is_due(project)


def verify_what_is_due(project: Project) -> None:
    """Also after a verifier was killed."""
    if any(turn.unjudged == DUE for turn in store.all_turns(project)):
        start_verifier(project)


def _require_within_the_run(project: Project, turn: Turn) -> None:
    """A run keeps its own record of the files, so only the agent beside's work within it can be taken back."""
    journal = current_run(project)
    state = journal.state if journal else None
    if state and not state.closed and not (state.in_place and turn.run == state.id):
        raise CockpitError(
            tr("a run is open, and turn {number} is no part of it; end or park the run first", number=turn.number)
        )
