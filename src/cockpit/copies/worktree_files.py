"""Give a new worktree what git does not: the ignored files, the submodules and the environments, as private copies."""

import os
from pathlib import Path

from pathspec import GitIgnoreSpec

from cockpit.base.files import file_clock
from cockpit.copies.environments import install_probe, with_probe
from cockpit.copies.ignored_kinds import is_dependency, with_whole_environments
from cockpit.copies.mirror import Mirror
from cockpit.copies.origin import Origin, variables_for
from cockpit.copies.private_copy import PROBE_FOLDER, make_inner_git_folders, switch_submodule, with_environments
from cockpit.copies.slots import cache_folder, make_folder_for
from cockpit.copies.survey import Survey
from cockpit.git.checkout_state import submodules
from cockpit.git.gateway import LINK, Git
from cockpit.git.ignored_files import begin_work, ignored_paths
from cockpit.git.virtual_environments import is_environment
from cockpit.project.paths import Project
from cockpit.project.settings import Settings


def fill_worktree(project: Project, worktree: Project, settings: Settings, *, packages: bool) -> None:
    """What is there already stays. Without `packages`, installed packages and environments are left for later."""
    private = make_folder_for(worktree.top)
    relocation, environments = with_environments(project, settings, worktree.top, str(private / "outside"))
    survey = Survey(project, relocation, settings.copies, (str(cache_folder()),))
    ignored = with_whole_environments(project.root, ignored_paths(Git(project.root)))
    wanted = _asked_for(project.root, ignored, settings.worktree.bring)
    modules = submodules(Git(worktree.root))
    missing = [path for path in ignored if path not in wanted and not os.path.lexists(worktree.root / path)]
    survey.add_ignored(path for path in missing if packages or not is_dependency(project.root, path))
    survey.add_ignored([*wanted, *(f"{path}/" for path in modules)], at_any_size=True)
    survey.add_environments([real for real, own in environments.places.items() if packages and not os.path.exists(own)])
    links = _tracked_links(project, worktree)
    survey.add_links(links)
    survey.follow_links()
    Mirror(survey).add()
    for folder in (worktree.file(path) for path in missing if path.endswith("/")):
        if is_environment(folder) and folder.resolve() == folder and not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_text("*\n")  # or it might pass for work that keeps the worktree
    turned = [path for path in links if _turn_link(worktree.file(path), survey)]
    environments.write_files()
    make_inner_git_folders(survey)
    for path, commit in modules.items():
        switch_submodule(worktree.root / path, commit)
    # git may not ignore these here: the commit may have other rules, and `name/` matches no link to a shared folder.
    begin_work(worktree, Git(worktree.root).head() or "", [*ignored, *turned])
    install_probe(private / PROBE_FOLDER, worktree.top, [str(project.top)])
    search_path = with_probe(private / PROBE_FOLDER, relocation.text(variables_for(project).get("PYTHONPATH", "")))
    Origin(
        root=str(project.root),
        places=relocation.places,
        variables=environments.variables | {"PYTHONPATH": search_path},
        left_out=(*survey.too_large, *survey.unreadable),
        filled_ns=file_clock(worktree.checkout_dir),
    ).save(worktree)


def _tracked_links(project: Project, worktree: Project) -> list[str]:
    """The tracked links that are the same in the checkout and the worktree."""
    entries = Git(worktree.root).entries("ls-files", "-z", "--stage").items()
    pairs = ((path, project.root / path, worktree.root / path) for path, mode in entries if mode.startswith(LINK))
    links = ((path, real, own) for path, real, own in pairs if real.is_symlink() and own.is_symlink())
    return [path for path, real, own in links if real.readlink() == own.readlink()]


def _turn_link(link: Path, survey: Survey) -> bool:
    """Point a link at the private copy of its target. True if that changed it; no commit holds the change."""
    folder = survey.folders.get(str(link.parent))
    text = folder.links.get(link.name) if folder else None
    if text is None or text == os.readlink(link):
        return False
    link.unlink()
    link.symlink_to(text)
    return True


def _asked_for(root: Path, ignored: list[str], patterns: tuple[str, ...]) -> list[str]:
    """What `worktree.bring` names, also inside a folder that is ignored whole."""
    spec, wanted = GitIgnoreSpec.from_lines(patterns), []
    for path in ignored if patterns else ():
        if spec.match_file(path):
            wanted.append(path)
        elif path.endswith("/") and any(pattern.lstrip("/").startswith(path) for pattern in patterns):
            inside = (file.relative_to(root).as_posix() for file in (root / path).rglob("*") if not file.is_dir())
            wanted += filter(spec.match_file, inside)
    return wanted
