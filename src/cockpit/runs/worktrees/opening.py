"""A run in a checkout of its own, beside the project's."""

import shutil
from pathlib import Path

from cockpit.copies.worktree_files import fill_worktree
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.paths import OVERRIDES_DIR, RULES_ATTRIBUTES, RULES_FILE, SETTINGS_FILE, Project
from cockpit.project.settings import parse_settings
from cockpit.runs.model.entries import Opened, Target
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import describe_run
from cockpit.runs.store import current_run
from cockpit.runs.worktrees.lifecycle import new_worktree


def prepare_in_worktree(
    project: Project, target: Target, flow: Flow | None = None, agent: str | None = None, after: RunState | None = None
) -> tuple[Project, Opened]:
    """It starts from HEAD, or from the branch of the run that it comes `after`. The project may be dirty or busy."""
    opened, git = describe_run(project, target, flow, agent), Git(project.root)
    start_branch, origin = _origin(project)
    start = (after and (git.resolve(f"refs/heads/{after.branch}") or after.head)) or origin
    with new_worktree(project, opened.run, opened.name, start) as checkout:
        _bring_process_files(project, checkout, opened, origin, stacked=after is not None)
        settings = parse_settings(opened.agreement.settings_text)
        fill_worktree(project, checkout, settings, packages=not settings.worktree.setup)
    fields = {"root": str(checkout.root), "worktree": True, "builds_on": after.branch if after else None}
    return checkout, opened.model_copy(update=fields | {"start_branch": start_branch})


def _origin(project: Project) -> tuple[str | None, str]:
    """The branch and the commit to start from. A checkout that an open run has taken is on that run's own branch."""
    git, present = Git(project.root), current_run(project)
    branch = git.branch()
    if present and not (present.state.closed or present.state.in_place) and branch == present.state.branch:
        branch = present.state.opened.start_branch
        return branch, (branch and git.resolve(f"refs/heads/{branch}")) or present.state.base or "HEAD"
    return branch, "HEAD"


def _bring_process_files(project: Project, checkout: Project, opened: Opened, origin: str, *, stacked: bool) -> None:
    """The settings, the target, the rules and the overrides, where the person has not committed them."""
    git, disk = Git(project.root), Trees(project).snapshot()
    used = [
        path
        for path in git.differences(origin, disk)
        if path in (SETTINGS_FILE, opened.target.path, RULES_FILE, RULES_ATTRIBUTES)
        or path.startswith(f"{OVERRIDES_DIR}/")
    ]
    needed = [
        path
        for path in (SETTINGS_FILE, opened.target.path)
        if path and (stacked or not (checkout.root / path).exists())
    ]
    for path in dict.fromkeys([*used, *needed]):
        _copy(project.root / path, checkout.root / path)


def _copy(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    if source.exists():
        shutil.copy2(source, copy, follow_symlinks=False)
