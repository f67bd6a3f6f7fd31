"""Where tests keep the values that they expect, and that their runner can write by itself."""

import re

from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.changes import FileChange
from cockpit.languages import is_understood

_DATA_NAME = re.compile(r"(?i)snap|golden|expected|approved|cassette|baseline|\.ambr$")
_FOLDER = re.compile(r"(?i)(?:^|/)(?:snapshots|goldens?)/")
_NOT_YET_ACCEPTED = re.compile(r"\.new$|pending-snap$|received|__diff_output__")
_INLINE = re.compile(r"(?ims)(?:inline_?snapshot|== snapshot)\((.*?)\);?$")
_LAYOUT = re.compile(r"""[\s"'`,;]+""")


def is_snapshot_file(kinds: FileKinds, path: str) -> bool:
    if not _DATA_NAME.search(path) or _NOT_YET_ACCEPTED.search(path):
        return False
    kind = kinds.of(path)
    is_written_by_hand = is_understood(path) and not path.rpartition("/")[2].startswith("snap_")
    return kind is FileKind.TEST_DATA or (bool(_FOLDER.search(path)) and not is_written_by_hand)


def expected_values(kinds: FileKinds, path: str, text: str | None) -> list[str]:
    """Those of a file of test data, or the inline ones of a test, without what a formatter would change."""
    if is_snapshot_file(kinds, path) or kinds.of(path) is FileKind.TEST_DATA:
        values = [text or ""]
    else:
        values = _INLINE.findall(text or "") if kinds.of(path) is FileKind.TEST else []
    return [bare for value in values if (bare := _LAYOUT.sub("", value))]


def expectations(kinds: FileKinds, file: FileChange) -> tuple[list[str], list[str]]:
    """Before and after. The id of a binary file stands for its text."""
    old, new = ((side.blob if side.text is None else side.text) if side else None for side in (file.old, file.new))
    return expected_values(kinds, file.path, old), expected_values(kinds, file.path, new)
