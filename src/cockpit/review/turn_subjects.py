"""A turn of the agent beside as a subject of review: its own change, or all that changed since it began."""

import re

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.disk_edits import DiskEdits
from cockpit.review.subjects import ReviewSubject
from cockpit.turns import store
from cockpit.turns.model import DUE, Turn

_KEY = re.compile(r"(turn|since):(\d+)")


def turn_key(number: int) -> str:
    return f"turn:{number}"


def since_key(number: int) -> str:
    return f"since:{number}"


def turn_title(turn: Turn) -> str:
    return f"{tr('Turn {number}', number=turn.number)} {one_line(turn.prompt)}"


def since_title(turn: Turn) -> str:
    return tr("All since turn {number} began", number=turn.number)


def turn_subject(reader: ReadOnlyGit, key: str | None) -> ReviewSubject | None:
    """None if `key` names no turn. One that is under way has no snapshot of its end, so it shows the files on disk."""
    if not (named := _KEY.fullmatch(key or "")):
        return None
    turn = store.require_turn(reader.project, int(named[2]))
    is_closed = named[1] == "turn" and turn.ended is not None
    old = turn.opened_on if turn.ended is None else turn.before
    if not all(reader.git.resolve(tree, "tree") for tree in ((old, turn.after) if is_closed else (old,))):
        raise CockpitError(tr("git has pruned the snapshots of turn {number}", number=turn.number))
    if is_closed:
        judged = turn if turn.unjudged != DUE else None
        edited = {path for edit in DiskEdits(reader.project).read() if edit.subject == key for path in edit.after}
        new = reader.overlay(turn.after, reader.disk(skips_bulk=True).tree, edited) if edited else turn.after
        if new != turn.after and reader.disk(skips_bulk=True).tree != turn.tree:
            judged = None  # its verdict is on the files as they were before the person's edit
        return ReviewSubject(named[0], turn_title(turn), old, new, turn=turn, judged_turn=judged)
    disk = reader.disk(skips_bulk=True)
    # A verdict counts only while the files are those that it was given on.
    later = (each for each in reversed(store.recent_turns(reader.project)) if each.number >= turn.number)
    judged = next((each for each in later if each.result and each.unjudged != DUE and each.tree == disk.tree), None)
    title = turn_title(turn) if named[1] == "turn" else since_title(turn)
    return ReviewSubject(
        named[0], title, old, disk.tree, turn=turn, judged_turn=judged, is_on_disk=True, unfiltered=disk.unfiltered
    )
