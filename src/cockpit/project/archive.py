"""Where finished runs leave their records in the project."""

import re

from cockpit.project.paths import ARCHIVE_DIR

RECORD_FILE = "summary.md"
_IN_A_RUNS_FOLDER = re.compile(r"(?:^|/)\d{8}-\d{6}-[0-9a-f]{4}-[^/]+/(?:summary|_\w+)\.md$")
ANY_RECORD = f"**/{'[0-9]' * 8}-{'[0-9]' * 6}-*/{RECORD_FILE}"
"""As git matches paths."""


def history_file(folder: str) -> str:
    return f"{folder}/history.jsonl"


def is_archived(path: str, folder: str = ARCHIVE_DIR) -> bool:
    """A `folder` of the user's choice may hold other files too, and earlier runs may have used another."""
    return path.startswith(f"{ARCHIVE_DIR}/") or path == history_file(folder) or bool(_IN_A_RUNS_FOLDER.search(path))


def archive_patterns(folder: str) -> tuple[str, str]:
    """What cockpit writes in `folder`, as lines of a `.gitignore`."""
    literal = re.sub(r"[\\*?\[\]]", r"\\\g<0>", folder)
    return f"/{history_file(literal)}", f"/{literal}/{'[0-9]' * 8}-{'[0-9]' * 6}-*/"
