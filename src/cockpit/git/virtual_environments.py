"""Python's virtual environments. One that git does not ignore is treated as if it did."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from cockpit.git.gateway import Git

MARKER = "pyvenv.cfg"

_USUAL_NAME = r"\.?venv.*|\.env.*"
_OWN_ENTRY = (
    r"pyvenv\.cfg|bin|etc|include|lib|lib64|man|share|CACHEDIR\.TAG|\.(gitignore|lock|DS_Store)|lib/py(thon|py)[\d.]+t?"
)


def is_environment(folder: Path) -> bool:
    """The marker alone is not enough, since anyone can put one beside source."""
    has_python = os.path.lexists(folder / MARKER) and os.path.lexists(folder / "bin/python")
    return has_python and any(folder.glob("lib/*/site-packages"))


def environments_among(git: Git, paths: Iterable[str], commit: str | None) -> set[str]:
    """The folders, each ending in `/`, whose marker is among `paths`, and in which no work can lie."""

    def is_tracked(folder: str) -> bool:
        return bool(commit and git.about([commit], "--literal-pathspecs", "ls-tree", commit, "--", folder))

    folders = (path.removesuffix(MARKER) for path in paths if path.endswith(f"/{MARKER}"))
    return {folder for folder in folders if _holds_only_itself(git.root / folder) and not is_tracked(folder)}


def _holds_only_itself(folder: Path) -> bool:
    """Packages may install files anywhere in one, so one with a usual name may hold anything."""
    entries = (each.relative_to(folder).as_posix() for pattern in ("*", "lib/*") for each in folder.glob(pattern))
    return is_environment(folder) and bool(
        re.fullmatch(_USUAL_NAME, folder.name) or all(re.fullmatch(_OWN_ENTRY, each) for each in entries)
    )
