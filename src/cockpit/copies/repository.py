"""A `.git` for a copy. It reads the real repository's history and settings, and cannot write to them or push."""

import os
import shutil
from pathlib import Path

from cockpit.copies.relocation import Relocation
from cockpit.git.gateway import Git
from cockpit.git.private_index import NO_HOOKS
from cockpit.project.paths import Project

_CONFIG = """\
[include]
\tpath = {original}
[core]
\trepositoryformatversion = {version}
\tbare = false
\tsparseCheckout = false
\tfsmonitor = false
{hooks}{extensions}[url "/this/is/a/private/copy/"]
\tpushInsteadOf = ""
"""


def make_git_folder(real: Project, root: Path, relocation: Relocation, tree: str | None = None) -> None:
    """Written by hand: `git init` would take the user's default ref format. The index holds `tree`, or else HEAD."""
    git, own, common = Git(real.root), root / ".git", real.common_dir
    head, branch = git.head(), git.branch()
    for folder in ("objects/info", "refs/heads", "refs/tags", "info"):
        (own / folder).mkdir(parents=True)
    listed = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    (own / "packed-refs").write_bytes(git.raw(*listed))
    (own / "objects/info/alternates").write_bytes(os.fsencode(f"{_quoted(common / 'objects')}\n"))
    (own / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{branch}\n" if branch else f"{head}\n"))
    (own / "config").write_bytes(os.fsencode(_config(git, common, relocation, is_sha256=len(head or tree or "") == 64)))
    for name in ("shallow", "info/exclude", "info/attributes"):
        if (common / name).is_file():
            shutil.copyfile(common / name, own / name)
    bring_filter_keys(real, own)
    if filled_from := tree or head:
        Git(root).run(*NO_HOOKS, "read-tree", filled_from)


def has_filter_keys(real: Project) -> bool:
    return (real.require_git() / "git-crypt").is_dir()


def bring_filter_keys(real: Project, git_dir: Path) -> None:
    """git-crypt looks for its keys in each checkout's own git folder."""
    if has_filter_keys(real):
        shutil.copytree(real.require_git() / "git-crypt", git_dir / "git-crypt", dirs_exist_ok=True)


def _config(git: Git, common: Path, relocation: Relocation, *, is_sha256: bool) -> str:
    hooks = git.answer("config", "--path", "core.hooksPath")
    return _CONFIG.format(
        original=_quoted(common / "config"),
        version=int(is_sha256),
        hooks=f"\thooksPath = {_quoted(relocation.path(hooks))}\n" if os.path.isabs(hooks) else "",
        extensions="[extensions]\n\tobjectFormat = sha256\n" if is_sha256 else "",
    )


def _quoted(path: Path | str) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
