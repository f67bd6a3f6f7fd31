"""Join the runs' worktrees to their repository again, after either has been moved or renamed."""

import os
from contextlib import suppress
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.copies.environments import install_probe
from cockpit.copies.origin import Origin, origin_of
from cockpit.copies.slots import set_owner
from cockpit.git.gateway import Git
from cockpit.project.linked_worktrees import find_worktree, named_git_dir, recorded_folder
from cockpit.project.paths import Project


def follow_moves(project: Project) -> None:
    """Only those that cockpit made. The person's own are theirs to repair."""
    root = project.top
    homes = [root, root.with_name(f"{root.name or '_'}.cockpit"), *root.parents[:2]]
    for git_dir in project.common_dir.glob("worktrees/*") if project.git_dir else ():
        origin = origin_of(project._replace(git_dir=git_dir))
        if origin and (folder := find_worktree(git_dir, homes)):
            with suppress(OSError, CockpitError):  # the run is then listed as having no checkout
                if (recorded_folder(git_dir), named_git_dir(folder)) != (folder, git_dir):
                    Git(root).run("worktree", "repair", "--", str(folder))
                _update_origin(project.in_checkout(folder), origin)


def _update_origin(worktree: Project, origin: Origin) -> None:
    """The old paths stay mapped, since the run's commands and installed packages may name them."""
    sources = [str(each.root) for each in worktree.checkouts()[1:]] or [origin.root]
    source = origin.root if origin.root in sources else sources[0]
    old, new = origin.places[str(worktree.top_of(origin.root))], str(worktree.top)
    if (source, new) != (origin.root, old):
        checkouts = [str(worktree.top_of(source)), *(real for real, own in origin.places.items() if own == old), old]
        places = origin.places | {real: new for real in checkouts if real != new}
        probe = Path(origin.variables["PYTHONPATH"].split(os.pathsep)[0])
        install_probe(probe, worktree.top, [real for real in checkouts if real != new])
        set_owner(probe.parent, worktree.top)  # its environments are there, and would pass for an orphan's
        origin.model_copy(update={"root": source, "places": places}).save(worktree)
