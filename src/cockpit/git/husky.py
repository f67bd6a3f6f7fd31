"""Tell husky's install, which `npm install` runs, from a `core.hooksPath` that dodges hooks."""

import os
import re
from pathlib import Path, PurePosixPath

from cockpit.git.gateway import Git
from cockpit.project.paths import Project

_HOOK = re.compile(r"(?:pre|post|prepare|commit|applypatch)-[a-z-]+")


def is_huskys_install(project: Project, path: str, earlier: str | None, base: str | None) -> bool:
    """husky 5 to 8 name the folder of the project's hooks, and husky 9 the `_` that all of them make in it.

    Where it takes the place of hooks that ran, those that the commit `base` has in that folder must run now.
    """
    git, folder = Git(project.top), path.removesuffix("/_")
    is_inside = Path(os.path.normpath(project.top / folder)).is_relative_to(project.top)
    if not (is_inside and any((project.top / folder / "_" / name).is_file() for name in (".gitignore", "husky.sh"))):
        return False
    if git.attempt("grep", "-q", "--untracked", "husky", "--", ":(glob)**/package.json").returncode:
        return False
    replaced = earlier or git.answer("config", "--global", "--includes", "core.hooksPath")
    if not any(map(_runs, (project.top / Path(replaced or project.common_dir / "hooks").expanduser()).glob("*"))):
        return True
    listed = git.fields("--literal-pathspecs", "ls-tree", "-z", "--name-only", base, "--", f"{folder}/") if base else []
    hooks = [name for name in (PurePosixPath(each).name for each in listed) if _HOOK.fullmatch(name)]
    return bool(hooks) and all(_runs(project.top / path / name) for name in hooks)


def _runs(hook: Path) -> bool:
    return bool(_HOOK.fullmatch(hook.name)) and os.access(hook, os.X_OK)
