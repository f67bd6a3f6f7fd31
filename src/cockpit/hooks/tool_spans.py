"""Note a tool call before it begins. This loads nothing slow, unless a turn is being verified just then."""

import os
import time

from cockpit.agents.hook import Hook
from cockpit.project.find_checkout import TURNS_FOLDER, VERIFYING_MARK, Place
from cockpit.turns.tool_calls import (
    CHECKING,
    COMMAND_BEGAN,
    WILL_WRITE,
    command_key,
    conversation_name,
    note_call,
    note_tools_heard,
)

_GIVE_WAY_SECONDS = 2.0
_POLL_SECONDS = 0.01


def before_tool(hook: Hook) -> None:
    if not (place := hook.place):
        return
    records = place.checkout_dir
    conversation = conversation_name(hook.agent, hook.session)
    note_tools_heard(records, hook.agent)
    said = [(WILL_WRITE, path) for path in written_paths(hook, place)]
    note_call(records, conversation, *said, *([(COMMAND_BEGAN, command_key(hook.command))] if is_command(hook) else []))
    mark = os.path.join(records, TURNS_FOLDER, VERIFYING_MARK)
    if hook.command and os.path.exists(mark) and _runs_a_check(hook):
        note_call(records, conversation, (CHECKING, ""))
        until = time.monotonic() + _GIVE_WAY_SECONDS
        while os.path.exists(mark) and time.monotonic() < until:
            time.sleep(_POLL_SECONDS)


def is_command(hook: Hook) -> bool:
    """Whether the tool may write files that it does not name."""
    return bool(hook.command) or not (hook.writes() or hook.tool == hook.reading_tool)


def written_paths(hook: Hook, place: Place) -> list[str]:
    paths = (os.path.realpath(path) for path, *_ in hook.writes())
    return list(filter(None, map(place.name_of, paths)))


def _runs_a_check(hook: Hook) -> bool:
    from pathlib import Path

    from cockpit.hooks.check_commands import check_lines
    from cockpit.project.paths import Project
    from cockpit.turns.background import is_verifier_running
    from cockpit.turns.commands import seen_commands

    project = Project.find(Path(hook.root))
    return is_verifier_running(project) and bool(check_lines(hook.command, seen_commands(project)))
