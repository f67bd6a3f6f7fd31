"""Writes made through cockpit while a run is open (triage, rules), so that they are not taken for an agent's."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cockpit.base.files import append_json_line, fingerprint, write_atomic
from cockpit.base.side_files import VERSION, read_log
from cockpit.project.paths import Project


class _Writes(NamedTuple):
    """Hashes by path; None for a file that is gone."""

    files: dict[str, str | None] = {}
    """What cockpit has written."""
    coming: dict[str, str | None] = {}
    """What it is about to write."""
    void: dict[str, str | None] = {}
    """What it wrote, and somebody has replaced since."""


def record_own_writes(project: Project, paths: Iterable[Path]) -> None:
    """Call it right after writing, moving or deleting `paths`. With no run open it writes nothing.

    What an agent writes through cockpit's commands is still the agent's.
    """
    if _ledger(project).exists() and project.launch_mark not in os.environ:
        _append(project, "files", {path.relative_to(project.root).as_posix(): fingerprint(path) for path in paths})


def write_own(project: Project, path: str, content: bytes) -> None:
    """Record the write before making it, so that after a crash it does not look like somebody else's."""
    _append(project, "coming", {path: hashlib.sha256(content).hexdigest()})
    write_atomic(project.root / path, content)
    record_own_writes(project, [project.root / path])


def own_writes(project: Project) -> set[str]:
    """The paths that are still as cockpit last left them."""
    return {path for path, known in _recorded(project).items() if fingerprint(project.root / path) in known}


def ever_recorded(project: Project) -> set[str]:
    """Every path that cockpit wrote, even if it has changed since."""
    return set(_recorded(project))


def forget_replaced_writes(project: Project) -> None:
    """Forget the writes that were overwritten. Else restoring such a file would count as cockpit's own write."""
    for path, known in _recorded(project).items():
        for content in known if fingerprint(project.root / path) not in known else ():
            _append(project, "void", {path: content})


def start_recording(project: Project) -> None:
    stop_recording(project)
    keep_recording(project)


def keep_recording(project: Project) -> None:
    _ledger(project).parent.mkdir(parents=True, exist_ok=True)
    _ledger(project).touch()


def stop_recording(project: Project) -> None:
    _ledger(project).unlink(missing_ok=True)


def _append(project: Project, kind: str, files: dict[str, str | None]) -> None:
    append_json_line(_ledger(project), {"version": VERSION, kind: files})


def _recorded(project: Project) -> dict[str, set[str | None]]:
    known: dict[str, set[str | None]] = {}
    for line in read_log(_ledger(project).read_bytes().splitlines() if _ledger(project).exists() else (), _Writes):
        known |= {path: {content} for path, content in line.files.items()}
        for path, content in line.coming.items():
            known.setdefault(path, set()).add(content)
        for path, content in line.void.items():
            known.get(path, set()).discard(content)
    return known


def _ledger(project: Project) -> Path:
    return project.checkout_dir / "own-writes.jsonl"
