"""The untracked files that are too large or too many to store at every prompt."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

LARGEST_BYTES = 10_000_000
MOST_IN_A_FOLDER = 2000


def without_bulk(root: Path, paths: list[str]) -> tuple[list[str], list[str]]:
    """The paths to keep, and what is left out. A folder that is left out whole ends in `/`."""
    folders = Counter(path[: index + 1] for path in paths for index, char in enumerate(path) if char == "/")
    crowded = [folder for folder, count in folders.items() if count > MOST_IN_A_FOLDER]
    # The innermost, so that `web/node_modules/` does not take new files in `web/` with it.
    bulk = tuple(
        folder for folder in crowded if not any(other != folder and other.startswith(folder) for other in crowded)
    )
    rest = [path for path in paths if not path.startswith(bulk)]
    large = {path for path in rest if _size(root / path) > LARGEST_BYTES}
    return [path for path in rest if path not in large], sorted([*bulk, *large])


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.lstat().st_size
    return 0
