"""Saved work under `refs/cockpit/`. `git push --mirror` sends every ref, so none may lead to a secret.

Work that holds one is kept in a pack that git never prunes. Its ref leads to a stand-in, which names the whole commit.
"""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import texts_to_search
from cockpit.base.secrets import secrets_in
from cockpit.git.blobs import contents
from cockpit.git.gateway import DURABLE, Git
from cockpit.git.ignored_files import is_env_file, mask_env_values, were_ignored
from cockpit.project.paths import Project

PREFIX = "refs/cockpit/"
STAND_IN = "cockpit: without its secrets; the whole is "

_KEEP_MARK = "cockpit "
_LARGEST_READ = "8m"
_UNFINISHED_SECONDS = 60


class Saved(NamedTuple):
    ref: str
    commit: str
    """With all of the work."""
    public: str
    """What the ref leads to."""
    made: float = 0.0

    @property
    def revision(self) -> str:
        """The name by which git gives all of the work."""
        return self.ref if self.public == self.commit else self.commit


def saved_commits(git: Git, *patterns: str) -> list[Saved]:
    """Oldest first."""
    form = "--format=%(refname) %(objectname) %(creatordate:unix) %(subject)"
    listed = git.run("for-each-ref", "--sort=creatordate", form, *(patterns or [PREFIX]))
    found = []
    for ref, public, made, subject in (line.split(" ", 3) for line in listed.split("\n") if line):
        whole = re.fullmatch(f"{STAND_IN}([0-9a-f]+)", subject)
        is_there = whole and git.resolve(whole[1])  # a clone gets the stand-in alone
        found.append(Saved(ref, whole[1] if whole and is_there else public, public, float(made or 0)))
    return found


def objects_with_secrets(project: Project, commit: str, trusted: str | None) -> set[str]:
    """The ids of the objects since `trusted` that hold a secret. A file too large to read counts as holding one."""
    git = Git(project.root)
    mask_env_values(project)
    beyond = [f"^{trusted}", f"^{trusted}^{{tree}}"] if trusted else []
    sized = (f"--filter=blob:limit={_LARGEST_READ}", "--filter-print-omitted")
    lines = git.run("rev-list", "--objects", *sized, commit, *beyond, "--").split("\n")
    found = {line[1:] for line in lines if line.startswith("~")}
    paths = dict(line.partition(" ")[::2] for line in lines if line and not line.startswith("~"))
    paths = {name: path and git.from_top(path) for name, path in paths.items()}
    private = {*were_ignored(project, paths.values()), *filter(is_env_file, paths.values())}
    found |= {name for name, path in paths.items() if path in private}
    for name, data in contents(git, [name for name in paths if name not in found]):
        secrets = _secrets(data)
        earlier = git.read(trusted, paths[name]) if secrets and trusted and paths[name] else None
        if secrets - _secrets(earlier or b""):
            found.add(name)
    return found


def keep_without_ref(project: Project, commit: str, public: str) -> None:
    """Pack the objects of `commit` that its stand-in `public` lacks, and keep git from pruning them."""
    stem = _packs(project) / "pack"
    wanted = f"{commit}\n^{public}\n".encode()
    packed = Git(project.root).run(*DURABLE, "pack-objects", "--revs", "--quiet", str(stem), stdin=wanted)
    for name in packed.split():
        Path(f"{stem}-{name}.keep").write_text(f"{_KEEP_MARK}{commit}\n")


def release_unnamed(project: Project, dropped: Sequence[Saved] = ()) -> None:
    """Let git prune the work whose ref is gone. A young pack may be waiting for its ref, unless that was `dropped`."""
    named = {each.commit for each in saved_commits(Git(project.root))}
    gone = {each.commit for each in dropped}
    for mark in _packs(project).glob("*.keep"):
        text = os.fsdecode(mark.read_bytes()).strip()
        commit, is_old = text.removeprefix(_KEEP_MARK), mark.stat().st_mtime < time.time() - _UNFINISHED_SECONDS
        if text.startswith(_KEEP_MARK) and commit not in named and (is_old or commit in gone):
            mark.unlink()


def _packs(project: Project) -> Path:
    return project.common_dir / "objects" / "pack"


def _secrets(data: bytes) -> set[str]:
    return {secret for text in texts_to_search(data) for secret in secrets_in(text)}
