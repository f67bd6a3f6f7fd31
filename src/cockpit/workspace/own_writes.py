"""Writes made through cockpit while a run is open (triage, rules), so that they are not taken for an agent's."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from cockpit.workspace.files import append_json_line
from cockpit.workspace.project import Project

FORMAT_VERSION = 1


def record_own_writes(project: Project, paths: Iterable[Path]) -> None:
    """Call it right after writing, moving or deleting `paths`. With no run open it writes nothing."""
    if _ledger(project).exists():
        files = {path.relative_to(project.root).as_posix(): _fingerprint(path) for path in paths}
        append_json_line(_ledger(project), {"version": FORMAT_VERSION, "files": files})


def own_writes(project: Project) -> set[str]:
    """The paths that are still as cockpit last left them."""
    last: dict[str, str | None] = {}
    for line in _ledger(project).read_bytes().splitlines() if _ledger(project).exists() else ():
        try:
            last.update(json.loads(line)["files"])
        except ValueError:
            continue  # torn by a crash
    return {path for path, fingerprint in last.items() if _fingerprint(project.root / path) == fingerprint}


def start_recording(project: Project) -> None:
    _ledger(project).parent.mkdir(parents=True, exist_ok=True)
    _ledger(project).write_bytes(b"")


def stop_recording(project: Project) -> None:
    _ledger(project).unlink(missing_ok=True)


def _ledger(project: Project) -> Path:
    return project.checkout_dir / "own-writes.jsonl"


def _fingerprint(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
