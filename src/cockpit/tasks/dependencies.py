"""Keeps a line such as `Depends on: 03, step07_login.md` pointing at the same tasks when they get new names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from cockpit.base.front_matter import split_front_matter
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import SUFFIXES, USUAL_PREFIXES, parse_name
from cockpit.tasks.task import Task

_LIST = re.compile(
    r"^(?P<label>[ \t>*_-]*(?:depends(?:[ _-]?on)?|dependencies|blocked[ _-]?by|依赖于?|前置任务)[*_ ]*[:：][*_]*)"
    r"(?P<items>.*(?:\n[ \t]*- .*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_HINTS = ("epend", "EPEND", "locked", "LOCKED", "依赖", "前置")
"""Looking for these is far quicker than the pattern, and rules out most tasks."""
# Only an item that is a reference and nothing else counts, or `react 18` would pass for task 18.
_ITEM = re.compile(
    r"""(?P<lead>(?:^|[,，、;]|\n[ \t]*- | and )[ \t\["'`#]*)(?P<reference>[^\s,，、;\[\]"'`#(（]+)"""
    r"""(?=[ \t\]"'`\r]*(?:[,，、;(（\n]|(?<= )and |\Z))"""
)
_OWN_ID = re.compile(r"(?im)^id:")


class Dependencies:
    def __init__(self, board: Board, targets: Mapping[str, str]) -> None:
        """`targets` has the new path of each file that moves."""
        self._board = board
        moved = ((board.at(old), PurePosixPath(new).stem) for old, new in targets.items())
        self._stems = {task: stem for task, stem in moved if task and stem != task.path.stem}

    def outdated(self) -> Iterator[Task]:
        for task in self._board.tasks if self._stems else ():
            if any(hint in task.text for hint in _HINTS) and self.updated(task.text) != task.text:
                yield task

    def updated(self, text: str) -> str:
        return _LIST.sub(lambda found: found["label"] + self._items(found["items"]), text)

    def _items(self, items: str) -> str:
        # The lines below a label that has a value of its own are another list.
        first, newline, rest = items.partition("\n")
        own, other = (first, newline + rest) if first.strip() else (items, "")
        return _ITEM.sub(lambda item: item["lead"] + self._renamed(item["reference"]), own) + other

    def _renamed(self, reference: str) -> str:
        folder, slash, file = reference.rpartition("/")
        suffix = next((suffix for suffix in (*SUFFIXES, ".", "。") if file.endswith(suffix)), "")
        name = parse_name(file.removesuffix(suffix))
        named = [task for task in self._board.numbered(name.parts) if name.slug in ("", task.name.slug)]
        if len(named) != 1 or (task := named[0]) not in self._stems:
            return reference
        # A task with an id of its own is named by that, whatever its file is called.
        by_id = not name.slug and _OWN_ID.search(split_front_matter(task.text)[0])
        if by_id or name.series not in (*USUAL_PREFIXES, task.name.series):
            return reference
        stem = self._stems[task]
        return folder + slash + (stem if name.slug else name.prefix + parse_name(stem).number + name.separator) + suffix
