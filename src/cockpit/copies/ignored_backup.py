"""No snapshot holds an ignored file, so those that are no package, cache or build are copied before an agent works."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

from cockpit.copies.ignored_kinds import is_replaceable, with_whole_environments
from cockpit.copies.mirror import MANIFEST, Mirror, looking_for_writes
from cockpit.copies.relocation import Relocation
from cockpit.copies.slots import cache_folder, named_slot
from cockpit.copies.survey import Survey
from cockpit.git.replacements import Replacement
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.project.settings import Copies

_SLOT = "ignored"


def back_up_ignored(project: Project, settings: Copies, ignored: Collection[str]) -> None:
    root = project.root
    paths = with_whole_environments(root, ignored)
    own = [path for path in paths if not is_replaceable(root, path)]
    with named_slot(project.top, _SLOT) as slot:
        files = str(slot / "files")
        relocation = Relocation({str(project.top): f"{files}/project"}, files)
        survey = Survey(project, relocation, settings.model_copy(update={"shared": ()}), (str(cache_folder()),))
        survey.add_ignored(own)
        survey.drop_links()
        with looking_for_writes(slot / MANIFEST) as untouched:
            Mirror(survey, relocates=False).update(slot / MANIFEST, untouched())


def save_lost_ignored(trees: Trees, name: str, spared: Collection[str]) -> None:
    """Save and report the ignored files that were changed or deleted since the backup, apart from `spared`."""
    project = trees.project
    root = project.root
    with named_slot(project.top, _SLOT) as slot:
        backup = slot / "files/project"
        files = (Path(folder, each) for folder, _, names in os.walk(backup) for each in names)
        paths = (trees.git.from_top(file.relative_to(backup).as_posix()) for file in files)
        changed = (
            path for path in paths if path not in spared and _differs(backup / trees.git.to_top(path), root / path)
        )
        if lost := sorted(path for path in changed if not is_replaceable(root, path)):
            saved = trees.save_files(name, backup, lost)
            trees.on_replace(Replacement(kind="ignored", files=tuple(lost), saved=saved.revision))


def _differs(copy: Path, real: Path) -> bool:
    """Whether any of the copy's content is gone from the real file. Appending to it does not count."""
    if not real.is_file():
        return True
    then, now = copy.stat(), real.stat()
    if (then.st_size, then.st_mtime_ns) == (now.st_size, now.st_mtime_ns):
        return False
    with copy.open("rb") as earlier, real.open("rb") as later:
        return any(later.read(len(chunk)) != chunk for chunk in iter(partial(earlier.read, 1 << 20), b""))
