"""Where tests keep the values that they expect, and that their runner can write by itself."""

import re

from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.changes import FileChange

_PATH = re.compile(r"(?i)snapshot|golden|\.(?:snap|ambr)$|\.approved\.")
_NOT_YET_ACCEPTED = re.compile(r"\.new$|pending-snap$|received|__diff_output__")
_INLINE = re.compile(r"(?ims)(?:inline_?snapshot|== snapshot)\((.*?)\);?$")
_LAYOUT = re.compile(r"""[\s"'`,;]+""")


def is_snapshot_file(kinds: FileKinds, path: str) -> bool:
    return bool(_PATH.search(path)) and not _NOT_YET_ACCEPTED.search(path) and kinds.of(path) is FileKind.TEST_DATA


def expected_values(kinds: FileKinds, path: str, text: str | None) -> list[str]:
    """Those of a file of test data, or the inline ones of a test, without what a formatter would change."""
    kind = kinds.of(path)
    values = (
        [text or ""] if kind is FileKind.TEST_DATA else _INLINE.findall(text or "") if kind is FileKind.TEST else []
    )
    return [bare for value in values if (bare := _LAYOUT.sub("", value))]


def expectations(kinds: FileKinds, file: FileChange) -> tuple[list[str], list[str]]:
    """Before and after. The id of a binary file stands for its text."""
    old, new = ((side.blob if side.text is None else side.text) if side else None for side in (file.old, file.new))
    return expected_values(kinds, file.path, old), expected_values(kinds, file.path, new)
