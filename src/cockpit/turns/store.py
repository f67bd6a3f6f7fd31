"""The turns of a checkout, a file each. Reading them writes nothing."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.turns.model import Turn

MOST_TURNS = 1000
KEPT_DAYS = 30
RECENT = 50
_POLL_SECONDS = 0.01


class TurnReader:
    """For whoever reads all the turns again and again: it parses only the files that have changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._read: dict[int, tuple[tuple[int, int], Turn | None]] = {}

    def turns(self, most: int = MOST_TURNS) -> list[Turn]:
        """The last `most`, oldest first. A damaged one is passed over."""
        read, folder = {}, str(self._project.turns_dir)
        for number in numbers(self._project)[-most:]:
            try:
                status = os.stat(f"{folder}/{number}.json")  # noqa: PTH116  (a Path each is most of the time)
            except FileNotFoundError:
                continue
            state, known = (status.st_ino, status.st_mtime_ns), self._read.get(number)
            read[number] = known if known and known[0] == state else (state, load(self._project, number))
        self._read = read
        return [turn for _, turn in read.values() if turn]


def all_turns(project: Project) -> list[Turn]:
    return TurnReader(project).turns()


def recent_turns(project: Project) -> list[Turn]:
    """Enough for a hook or a status line, whose cost must not grow with the day."""
    return TurnReader(project).turns(RECENT)


def numbers(project: Project) -> list[int]:
    try:
        names = os.listdir(project.turns_dir)  # noqa: PTH208
    except FileNotFoundError:
        return []
    return sorted(map(int, re.findall(r"/(\d+)\.json(?=/)", f"/{'/'.join(names)}/")))  # a hook lists them four times


def stamp(project: Project) -> int:
    """It moves when a turn is saved. 0 if the folder is gone."""
    with suppress(FileNotFoundError):
        return project.turns_dir.stat().st_mtime_ns
    return 0


def wait_for_a_save(project: Project, known_stamp: int, most_seconds: float) -> None:
    """Two saves in one tick of the file system's clock give one stamp, so look at the turns after either ending."""
    until = time.monotonic() + most_seconds
    while stamp(project) == known_stamp and time.monotonic() < until:
        time.sleep(_POLL_SECONDS)


def load(project: Project, number: int) -> Turn | None:
    return read_cache(_file(project, number), Turn)


def require_turn(project: Project, number: int) -> Turn:
    if turn := load(project, number):
        return turn
    raise CockpitError(tr("there is no turn {number}; `cockpit turns` lists them", number=number))


def turns_lock(project: Project) -> AbstractContextManager[None]:
    """Held for every change of a turn."""
    return locked(project.turns_dir / "lock")


def save(project: Project, turn: Turn) -> None:
    write_record(_file(project, turn.number), turn, durable=False)


@contextmanager
def changing(project: Project, number: int) -> Iterator[Turn]:
    with turns_lock(project):
        yield (turn := require_turn(project, number))
        save(project, turn)


def judgement_file(project: Project, number: int) -> Path:
    return project.turns_dir / "judgements" / f"{number}.json"


def prune(project: Project) -> None:
    """Delete the turns that are too old or too many. The last stays, so that no number is used twice."""
    every, oldest = numbers(project), time.time() - KEPT_DAYS * 86400
    for index, number in enumerate(every[:-1]):
        if len(every) - index <= MOST_TURNS and _file(project, number).stat().st_mtime > oldest:
            return
        judgement_file(project, number).unlink(missing_ok=True)
        _file(project, number).unlink()


def _file(project: Project, number: int) -> Path:
    return project.turns_dir / f"{number}.json"
