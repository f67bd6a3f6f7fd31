"""Who changed a file during a turn: its agent, another agent, or the person.

A writing tool names its file. For a command, the file's time tells whether it changed while the command ran.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import PurePosixPath

from cockpit.base.plain import Plain, fresh
from cockpit.git.gateway import ABSENT, Git, TreeItem
from cockpit.project.find_checkout import from_top, is_outside, to_top
from cockpit.project.paths import Project
from cockpit.turns.model import Turn
from cockpit.turns.presence import calls_dir
from cockpit.turns.tool_calls import (
    CHECKING,
    COMMAND_BEGAN,
    COMMAND_ENDED,
    COMMAND_GOES_ON,
    WILL_WRITE,
    WROTE,
    read_calls,
    tools_heard_mark,
)

Differences = Mapping[str, tuple[TreeItem, TreeItem]]

_BEFORE_A_CALL = (COMMAND_BEGAN, CHECKING, WILL_WRITE)


class Authorship(Plain):
    own: list[str] = fresh(list)
    others: list[str] = fresh(list)
    other_agents: list[str] = fresh(list)
    """Those of `others` that may be half done."""
    shared_with: set[int] = fresh(set)


class _Work:
    """When one turn's agent could have written, and the files that it is known to have."""

    def __init__(self, project: Project, turn: Turn) -> None:
        self.project = project
        self.number, self.named = turn.number, set[str]()
        self.spans: list[tuple[float, float]] = []
        last, begun = turn.ended or math.inf, list[tuple[str, float]]()
        calls = read_calls(str(project.checkout_dir), turn.conversation)
        for at, word, text in calls:
            if word == WROTE:
                self.named.add(text)
            elif word == COMMAND_BEGAN:
                begun.append((text, at / 1e9))
            elif word in (COMMAND_ENDED, COMMAND_GOES_ON) and begun:
                # Another hook may have rewritten the command meanwhile.
                begun.remove(start := next((each for each in reversed(begun) if each[0] == text), begun[-1]))
                self.spans.append((start[1], at / 1e9 if word == COMMAND_ENDED else last))
        # A call that never ended was refused, unless it is the last: an agent may stop before it reports that one.
        for at, word, text in takewhile(
            lambda call: call[1] in _BEFORE_A_CALL, [] if turn.interrupted else calls[::-1]
        ):
            if word == WILL_WRITE:
                self.named.add(text)
            elif word == COMMAND_BEGAN:
                self.spans.append((at / 1e9, last))
        if not (calls_dir(project) / tools_heard_mark(turn.agent)).exists():  # so nothing tells when it wrote
            self.spans = [(turn.began, last)]

    def may_have_written(self, at: float | None) -> bool:
        return any(at is None or first <= at <= last for first, last in self.spans)

    def rather_wrote(self, asking: Project, path: str, at: float | None) -> bool:
        """Than an agent of the project `asking`, which names the file `path`. Each is taken to keep to its folder."""
        name = from_top(self.project.folder, to_top(asking.folder, path))
        is_nearer = not is_outside(name) and (is_outside(path) or len(self.project.folder) > len(asking.folder))
        return name in self.named or (is_nearer and self.may_have_written(at))


def who_changed(
    project: Project, turn: Turn, differences: Differences, meanwhile: Mapping[Project, Sequence[Turn]]
) -> Authorship:
    """`differences` are those since the prompt. `meanwhile` has other conversations' turns in that time, by project."""
    own, found = _Work(project, turn), Authorship()
    others = [_Work(project, other) for other in meanwhile[project]]
    neighbours = [_Work(each, other) for each in meanwhile if each != project for other in meanwhile[each]]
    finished = _finished_by(project, meanwhile[project])
    arrived = {new.id: path for path, (old, new) in differences.items() if old.mode == ABSENT}
    for path, (old, new) in differences.items():
        # A deleted file has no time, unless it was only moved.
        at = _changed_at(project, turn, arrived.get(old.id, path) if new.mode == ABSENT else path)
        rivals = [other for other in others if path in other.named]
        if path in own.named:
            is_own = True
        elif any(neighbour.rather_wrote(project, path, at) for neighbour in neighbours):
            is_own, rivals = False, neighbours
        elif rivals or finished.get(path) == new:
            is_own, rivals = False, others
        else:
            is_own, rivals = own.may_have_written(at), [other for other in others if other.may_have_written(at)]
        (found.own if is_own else found.others).append(path)
        if is_own:
            found.shared_with.update(other.number for other in rivals)
        elif rivals:
            found.other_agents.append(path)
    return found


def _finished_by(project: Project, turns: Sequence[Turn]) -> dict[str, TreeItem]:
    """The files that are known to be those turns' own, as they left them."""
    known = (turn for turn in turns if turn.file_count and not turn.shared_with)
    changes = (Git(project.root).compare(turn.before, turn.after) for turn in known)
    return {path: new for change in changes for path, (_, new) in change.items()}


def _changed_at(project: Project, turn: Turn, path: str) -> float | None:
    """A file that was moved with its folder keeps its old time, so the folder's counts."""
    file = PurePosixPath(path)
    with suppress(OSError):
        times = ((project.root / each).lstat().st_ctime_ns / 1e9 for each in (file, *file.parents))
        return next((at for at in times if at >= turn.began), None)
    return None
