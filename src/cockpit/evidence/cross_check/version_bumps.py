"""A project's own version number, which no test can prove."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import LOCK_FILES, FileKind, FileKinds
from cockpit.git.changes import FileChange

_NUMBER = r"v?\d+\.\d+(?:\.\d+)*(?:[.+-]?[A-Za-z]+[.\d]*)*"
# Only these names: `MIN_TLS_VERSION` or `API_VERSION` is behaviour.
_NAME = r"_*(?:version|VERSION|Version)(?:_info|_INFO|_tuple)?_*|appVersion"
_BEFORE_NAME = r"""(?:(?:export|pub|public|static|final|const|let|var|String|#define|project\(\S+) +)*["']?"""
_DECLARED = re.compile(
    rf"""(?m)^[ \t]*{_BEFORE_NAME}(?P<name>{_NAME})["']?(?: ?: ?&?[\w' ]{{1,20}}?| string)? *(?::?=|:| )\s*"""
    rf"""(?:["']?(?P<number>{_NUMBER})["']?|(?P<parts>\(\d+, ?\d+, ?\d+[^()\n]{{0,30}}\)))(?![\w.])"""
)
_DECLARING = (FileKind.SOURCE, FileKind.RUNNER_SETUP, FileKind.DEPENDENCIES)
_PART = re.compile(r"(?im)^(.{0,60}version_?(?:major|minor|patch|micro)_*\b[ =:]+)\d+")


def bumped_versions(files: Iterable[FileChange], kinds: FileKinds) -> dict[str, str]:
    """Each version that a file declared for the project, and what it declares now."""
    bumps: dict[str, str] = {}
    for file in files:
        kind = kinds.of(file.path)
        if file.old and file.new and kind in _DECLARING and not matches(LOCK_FILES, file.path):
            old, new = (_declared(file.path, side.text or "", kind) for side in (file.old, file.new))
            if len(old) == len(new):
                bumps |= {was: now for was, now in zip(old, new, strict=True) if was != now}
    return bumps


def with_bumps(bumps: dict[str, str], old: str, new: str) -> str:
    """`old`, in which each line that the change only gave the new version has it."""
    if not bumps:
        return old
    numbers = re.compile(rf"(?<![\d.])(?:{'|'.join(map(re.escape, bumps))})(?!\.?\d)")
    written, parts = set(new.split("\n")), {found[1]: found[0] for found in _PART.finditer(new)}
    lines = ((line, numbers.sub(lambda found: bumps[found[0]], line)) for line in old.split("\n"))
    text = "\n".join(bumped if bumped in written else line for line, bumped in lines)
    return _PART.sub(lambda found: parts.get(found[1], found[0]), text)


def _declared(path: str, text: str, kind: FileKind) -> list[str]:
    """Two numbers are a version only where the name leaves no doubt: `version = 1.1` may be a protocol's."""
    is_version_file = PurePosixPath(path).stem.strip("._").lower() in ("version", "about")
    if is_version_file and re.fullmatch(_NUMBER, text.strip()):
        return [text.strip()]
    found = list(_DECLARED.finditer(text))
    # The others are a dependency's, or an argument's.
    own = [each for each in found if each["name"] != "version" or not each[0][0].isspace()]
    found = own if kind is FileKind.SOURCE else found[:1]
    return [
        each["parts"] or each["number"].removeprefix("v")
        for each in found
        if each["parts"] or each["number"].count(".") > 1 or is_version_file or each["name"].startswith("__")
    ]
