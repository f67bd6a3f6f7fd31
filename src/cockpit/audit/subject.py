"""What is audited, be it documents or the files of a change, and the folder of plain copies that the auditor gets."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from cockpit.agents.adapters import all_adapters, instruction_files, settings_folders
from cockpit.audit.line_diff import Revision
from cockpit.audit.report import Given
from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.records import Record
from cockpit.git.changes import Change
from cockpit.project.archive import is_archived
from cockpit.project.paths import PLANS_DIR, PROGRESS_FILE, SETTINGS_FILE, TODO_DIR, Project

_SUFFIX = ".audited"
# What else an agent, or its tools, would load from the working folder unasked.
_SET_UP = re.compile(r"(context|conventions|skill)\.md|\.(env|envrc|git|ignore|rgignore|gitignore)", re.IGNORECASE)
# TMPDIR comes last, since it often names the user or the project.
_NEUTRAL = ("/tmp", "/var/tmp")
_PROSE = re.compile(r"(?i)\.(md|markdown|mdx|rst|adoc|txt)$|(^|/)readme$")
_NOT_PROSE = re.compile(r"(?i)(^|/)(cmakelists|requirements[^/]*|constraints|robots)\.txt$")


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
            part = "_above" if part == ".." else part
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


class AuditSubject(Record):
    files: dict[str, str]
    """The present text by relative path."""
    before: dict[str, str] = {}
    """For each file of a change, its text before: empty if it is new. A deleted file is here alone."""
    renamed: dict[str, str] = {}
    """The former path, by the present one."""
    unread: tuple[str, ...] = ()
    """Changed files that are not text."""
    tree: str | None = None
    agreed: tuple[str, ...] = ()
    """Those of `files` that are not under audit: documents that the rest is held against."""
    is_report: bool = False
    """It tells of code that its author cannot change."""
    kept_tests: tuple[str, ...] = ()
    """Tests that cockpit added to show a defect, and that the author may not change."""
    inherited: dict[str, str] = {}
    """By id, the open findings on an earlier document, which this one may have settled."""

    @classmethod
    def of_texts(cls, files: Mapping[str, str]) -> Self:
        return cls(files={}).with_texts(files)

    @classmethod
    def of_files(cls, project: Project, paths: Iterable[str | Path]) -> Self:
        """A relative path starts at the project's root. A link counts as its target, which must be in the project."""
        names = [project.relative(project.root / path) for path in paths]
        return cls.of_texts({name: read_document(project.root / name, name).text for name in names})

    @classmethod
    def of_change(cls, change: Change, leave_out: Callable[[str], bool] = lambda path: False) -> Self:
        """A symbolic link is taken as git stores it, as the text of its target's name."""
        files, before, renamed, unread = {}, {}, {}, []
        for file in change.files:
            if leave_out(file.path):
                continue
            path = _checked(file.path, is_changed=True)
            old, new = (side.text if side else "" for side in (file.old, file.new))
            if new is None or (old is None and not file.new):
                unread.append(path)
                continue
            before[path] = old or ""
            if file.new:
                files[path] = new
            if len(file.paths) > 1:
                renamed[path] = _checked(file.paths[0], is_changed=True)
        return cls(files=files, before=before, renamed=renamed, unread=tuple(unread), tree=change.tree)

    def with_texts(self, files: Mapping[str, str]) -> Self:
        """With documents added. Each is judged whole, even where the change touches it too."""
        added = {_checked(path): _storable(text).replace("\r\n", "\n") for path, text in files.items()}
        before = {path: text for path, text in self.before.items() if path not in added}
        return self.model_copy(update={"files": self.files | added, "before": before})

    def with_agreed(self, files: Mapping[str, str]) -> Self:
        """With documents to hold it against. An empty one is left out."""
        written = {path: text for path, text in files.items() if text.strip()}
        return self.with_texts(written).model_copy(update={"agreed": (*self.agreed, *written)})

    @property
    def audited_texts(self) -> dict[str, tuple[str | None, str | None]]:
        """Each file under audit: before the change, and now."""
        return {path: (self.before.get(path), self.files.get(path)) for path in self.paths if path not in self.agreed}

    def anonymous(self, project: Project) -> Self:
        """Without the paths of the project and the user's home, which logs and documents often hold."""

        def scrub(text: str) -> str:
            for folder, stand_in in ((project.top, "/project"), (Path.home(), "/home/user")):
                if len(folder.parts) > 2:  # `/app` is as likely to be a route
                    text = re.sub(rf"(?<![\w.-]){re.escape(str(folder))}(?![\w-])", stand_in, text)
            return text

        files, before = ({path: scrub(text) for path, text in side.items()} for side in (self.files, self.before))
        return self.model_copy(update={"files": files, "before": before})

    @property
    def paths(self) -> list[str]:
        return list(self.files | self.before)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing that an auditor could quote."""
        return not any(text and text.strip() for sides in self.audited_texts.values() for text in sides)

    def revision(self, path: str) -> Revision | None:
        """What the change did to a file. None for a document, all of which is under audit."""
        return Revision(self.before[path], self.files.get(path, "")) if path in self.before else None

    def diff(self, path: str) -> str:
        revision = self.revision(path)
        if revision is None:
            return ""
        former = self.renamed.get(path, path)
        note = f"rename from {former}\nrename to {path}\n" if former != path else ""
        old = f"a/{former}" if revision.old else "/dev/null"
        return note + revision.diff(old, f"b/{path}" if path in self.files else "/dev/null")


def unblinds(path: str) -> bool:
    """Whether a file holds the request or the project's instructions, or says who did the work."""
    records = (f"{TODO_DIR}/", f"{PLANS_DIR}/prd", ".agent/")
    named = path in (SETTINGS_FILE, PROGRESS_FILE) or PurePosixPath(path).name in ("prd.json", "history.jsonl")
    return named or path.startswith(records) or is_archived(path) or instructs_agents(path)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not _NOT_PROSE.search(path)


def _checked(path: str, *, is_changed: bool = False) -> str:
    """A changed file may begin with `../`, since a change can reach other projects of a monorepo."""
    parsed = PurePosixPath(printable(path).replace("\n", "\ufffd"))
    parts = dropwhile("..".__eq__, parsed.parts) if is_changed else parsed.parts
    if parsed.is_absolute() or ".." in parts or not parsed.parts:
        raise CockpitError(tr("it must be a path inside the project"), path)
    return str(parsed)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
