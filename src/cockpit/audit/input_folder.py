"""The auditor's folder: plain copies under a neutral path, none of which an agent would take for its own set-up."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Literal

from cockpit.agents.adapters import all_adapters, instruction_files, settings_folders
from cockpit.audit.report import Given
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import Project

_SUFFIX = ".audited"
# What else an agent, or its tools, would load from the working folder unasked.
_SET_UP = re.compile(r"(context|conventions|skill)\.md|\.(env|envrc|git|ignore|rgignore|gitignore)", re.IGNORECASE)
# TMPDIR comes last, since it often names the user or the project.
_NEUTRAL = ("/tmp", "/var/tmp")


@dataclass(frozen=True)
class InputFile:
    """One file in the auditor's folder."""

    kind: Literal["file", "diff", "rubric", "previous"]
    name: str
    text: str
    source: str | None = None

    def as_given(self, *, in_prompt: bool) -> Given:
        data = self.text.encode()
        sha256 = hashlib.sha256(data).hexdigest()
        return Given(
            kind=self.kind, name=self.name, source=self.source, size=len(data), sha256=sha256, in_prompt=in_prompt
        )


class InputNames:
    """Hands out names that are harmless, and distinct even where the file system ignores case."""

    def __init__(self) -> None:
        self._owners: dict[str, tuple[str, bool]] = {}

    def name_for(self, path: str) -> str:
        parts = PurePosixPath(path).parts
        name = PurePosixPath()
        for depth, part in enumerate(parts, 1):
            owner = ("/".join(parts[:depth]), depth == len(parts))
            part += _SUFFIX if _agent_files().fullmatch(part) or _SET_UP.fullmatch(part) else ""
            while not self._take(str(name / part).casefold(), owner):
                part += _SUFFIX
            name /= part
        return str(name)

    def _take(self, name: str, owner: tuple[str, bool]) -> bool:
        """A folder can be shared by what is in it; a file's name is given out once."""
        if name in self._owners:
            return self._owners[name] == owner and not owner[1]
        self._owners[name] = owner
        return True


def instructs_agents(path: str) -> bool:
    """Whether a file holds a project's instructions or settings for agents."""
    return any(map(_agent_files().fullmatch, PurePosixPath(path).parts))


@cache
def _agent_files() -> re.Pattern[str]:
    """With their variants, such as `NAME.local.md`, and `.NAMEignore` for the folder `.NAME`."""
    instructions = (
        rf"{re.escape(path.stem)}(\.local|\.override)?{re.escape(path.suffix)}"
        for path in map(Path, instruction_files())
    )
    files = (re.escape(name) for adapter in all_adapters().values() for name in adapter.settings_files)
    folders = (rf"{re.escape(name)}[\w.-]*" for name in settings_folders())
    return re.compile("|".join([*instructions, *files, *folders]), re.IGNORECASE)


@contextmanager
def audit_folder(project: Project, input_files: Sequence[InputFile]) -> Iterator[Path]:
    """Nothing is ever read back from it."""
    with tempfile.TemporaryDirectory(
        prefix="audit-", dir=_neutral_parent(project), ignore_cleanup_errors=True
    ) as folder:
        for input_file in input_files:
            path = Path(folder, input_file.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(input_file.text.encode())
        yield Path(folder)


def _neutral_parent(project: Project) -> Path:
    for name in (*_NEUTRAL, tempfile.gettempdir()):
        folder = Path(name).resolve()
        if os.access(folder, os.W_OK) and not folder.is_relative_to(project.root) and not Project.find(folder).git_dir:
            return folder
    raise CockpitError(tr("no folder for the auditor: set TMPDIR to one outside every repository"))
