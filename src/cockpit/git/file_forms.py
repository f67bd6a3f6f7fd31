"""What git does not keep of a file: who may read it, and the line ends that it converts."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cockpit.base.files import write_atomic
from cockpit.git.gateway import Git

_EXECUTABLE = 0o111


@dataclass(frozen=True)
class FileForm:
    permissions: int
    line_end: str = ""
    """If all its lines end alike."""


def forms_of(root: Path, paths: Iterable[str]) -> dict[str, FileForm]:
    files = ((path, Path(os.path.normpath(root / path))) for path in paths)
    return {
        path: FileForm(stat.S_IMODE(file.stat().st_mode), line_end_of(file.read_bytes()))
        for path, file in files
        if _is_plain(file)
    }


def give_forms(git: Git, forms: Mapping[str, FileForm]) -> None:
    """After git has written the files."""
    for path, form in forms.items():
        with suppress(OSError):
            if not _is_plain(file := Path(os.path.normpath(git.root / path))):
                continue
            data = file.read_bytes()
            if (converted := with_line_end(git, path, data, form.line_end)) != data:
                write_atomic(file, converted)
            may_run = file.stat().st_mode & _EXECUTABLE
            file.chmod(form.permissions & ~_EXECUTABLE | may_run & (form.permissions >> 2))


def with_line_end(git: Git, path: str, data: bytes, line_end: str, blob: str = "") -> bytes:
    """Line ends change only where git takes both kinds for the same content: `blob`, if that is known."""
    if not line_end or (now := line_end_of(data)) in ("", line_end):
        return data
    converted = data.replace(now.encode(), line_end.encode())
    return converted if _blob(git, path, converted) == (blob or _blob(git, path, data)) else data


def _blob(git: Git, path: str, data: bytes) -> str:
    return git.attempt("hash-object", "--stdin", f"--path={path}", stdin=data).stdout.decode().strip()


def line_end_of(data: bytes) -> str:
    """Empty unless all its lines end alike."""
    lines, windows = data.count(b"\n"), data.count(b"\r\n")
    return "" if not lines or 0 < windows < lines else "\r\n" if windows else "\n"


def _is_plain(file: Path) -> bool:
    return file.is_file() and file.resolve() == file
