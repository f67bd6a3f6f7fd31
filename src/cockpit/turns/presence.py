"""Whether each agent beside is working, waiting or idle, and what it did last."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from cockpit.base.plain import Frozen
from cockpit.project.paths import Project
from cockpit.turns.model import Turn
from cockpit.turns.tool_calls import DID, WAITS, calls_folder, read_calls

SILENT_SECONDS = 1800
"""An agent that is killed calls no hook, so a turn that is silent for this long is over."""
_TAIL_BYTES = 16_000


class Presence(Frozen):
    turn: Turn
    """The conversation's last."""
    state: Literal["working", "waiting", "idle"]
    """`waiting`: for a permission, or for the answer to its question."""
    heard: float
    """When a hook last fired."""
    activity: list[tuple[float, str]]
    """Its last tool calls in this turn, oldest first, such as `Edit shop/cart.py +6 -1`."""


def presences(project: Project, turns: Sequence[Turn]) -> list[Presence]:
    """The conversation of the last turn, and then any others that were heard from lately."""
    last = {turn.conversation: turn for turn in turns}
    found: list[Presence] = []
    lately = time.time() - SILENT_SECONDS
    for turn in sorted(last.values(), key=lambda turn: -turn.number):
        heard = last_heard(project, turn)
        if heard > lately or not found:
            found.append(_presence(project, turn, heard, is_silent=heard <= lately))
    return found


def last_heard(project: Project, turn: Turn) -> float:
    with suppress(FileNotFoundError):
        return max(turn.ended or turn.began, (calls_dir(project) / turn.conversation).stat().st_mtime)
    return turn.ended or turn.began


def calls_dir(project: Project) -> Path:
    """A pane watches it for activity."""
    return Path(calls_folder(str(project.checkout_dir)))


def _presence(project: Project, turn: Turn, heard: float, *, is_silent: bool) -> Presence:
    calls = read_calls(str(project.checkout_dir), turn.conversation, _TAIL_BYTES)
    activity = [(at / 1e9, text) for at, word, text in calls if word == DID]
    if turn.ended is not None:
        return Presence(turn, "waiting" if turn.asked and not is_silent else "idle", heard, activity)
    is_waiting = bool(calls) and calls[-1][1] == WAITS
    return Presence(turn, "waiting" if is_waiting else "idle" if is_silent else "working", heard, activity)
