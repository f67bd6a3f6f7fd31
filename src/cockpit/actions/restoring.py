"""Put a saved attempt back on disk. The files that were there become a saved copy themselves."""

from cockpit.actions.availability import require
from cockpit.base.errors import CockpitError
from cockpit.base.messages import comma_list, tr
from cockpit.base.printable import one_line
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import ignored_paths
from cockpit.git.replacements import Replacement
from cockpit.project.paths import Project
from cockpit.project.run_lock import run_lock
from cockpit.review.subjects import BEFORE_RESTORE, saved_copies
from cockpit.runs.checkout import RunCheckout, require_no_git_operation
from cockpit.runs.model.state import RunState


def restore(project: Project, state: RunState, name: str) -> str | None:
    """The name under which the present files were saved; None if they were that copy already."""
    require("restore", project)
    stuck: list[Replacement] = []
    checkout = RunCheckout(project, state.id, on_replace=stuck.append)
    copies = saved_copies(checkout.git, state)
    copy = next((each for each in copies if each.name.casefold() == name.casefold()), None)
    if copy is None:
        known = comma_list(each.name for each in copies)
        raise CockpitError(tr("nothing is saved as `{name}`; there are: {known}", name=name, known=known))
    with run_lock(project):
        require_no_git_operation(project)
        snapshot = checkout.snapshot(checkout.git.head() or copy.base)
        # cockpit's own writes, such as a new task, are no part of an attempt and stay.
        wanted = checkout.trees.with_changes(copy.tree, snapshot.work, snapshot.disk)
        if wanted == snapshot.disk:
            return None
        _require_nothing_ignored(checkout.git, checkout.git.changed_paths(snapshot.disk, wanted), snapshot.disk)
        saved = checkout.trees.save_by_content(f"{state.id}/{BEFORE_RESTORE}", snapshot.disk, [checkout.git.head()])
        checkout.trees.restore(snapshot.disk, wanted)
    kept_as = saved.ref.rpartition("/")[2]
    if stuck:
        raise CockpitError(" ".join([outcome(kept_as), *(line for each in stuck for line in each.lines)]))
    return kept_as


def outcome(saved: str | None) -> str:
    if saved is None:
        return tr("The files are that copy already.")
    return tr("Restored. `cockpit restore {name}` brings back the files as they were.", name=saved)


def _require_nothing_ignored(git: Git, paths: list[str], disk: str) -> None:
    """A saved copy holds no ignored file, so none may be overwritten."""

    def overwrites(path: str, ignored: str) -> bool:
        is_inside = ignored.endswith("/") and path.startswith(ignored) and (git.root / path).exists()
        return is_inside or f"{ignored}/".startswith(f"{path}/") or path.startswith(f"{ignored}/")

    saved = set(git.paths("ls-tree", "-r", "-z", "--name-only", disk))
    new = [path for path in paths if path not in saved]
    if in_the_way := [path for ignored in ignored_paths(git) for path in new if overwrites(path, ignored)]:
        files = one_line(", ".join(in_the_way))
        raise CockpitError(tr("that would overwrite ignored files; move them away first: {files}", files=files))
