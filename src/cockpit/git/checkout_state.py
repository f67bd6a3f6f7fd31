"""What a tree does not show of a checkout: HEAD, index flags, ignored files and git's own rules."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from cockpit.base.files import append_json_line, file_clock, fingerprint, write_atomic
from cockpit.base.records import Record
from cockpit.git.gateway import SUBMODULE, Git, nul_joined
from cockpit.git.husky import is_huskys_install
from cockpit.git.replacements import Replacement
from cockpit.git.stale_locks import taking_locks
from cockpit.project.paths import HARNESS_DIR, Project

HARNESS_EXCLUDES = (f"/{HARNESS_DIR}/", f"**/{HARNESS_DIR}/")
"""For a project at the top, and for those below it."""

# Files in the git folder that decide what git sees.
_RULE_FILES = ("info/exclude", "info/attributes", "info/sparse-checkout")
_VISIBILITY = {"assume_unchanged", "skip_worktree", "rule_files", "rule_settings"}
_HOOKS_PATH = "core.hookspath"
_RULE_SETTINGS = (
    r"^(core\.(excludesfile|attributesfile|hookspath|worktree|sparsecheckout|filemode|ignorestat)|filter\..*)$"
)


class CheckoutState(Record):
    head: str | None
    branch: str | None
    assume_unchanged: tuple[str, ...] = ()
    skip_worktree: tuple[str, ...] = ()
    rule_files: dict[str, str] = {}
    rule_settings: dict[str, str] = {}
    ignored: tuple[str, ...] = ()
    """Ignored paths; a folder that is ignored whole ends in `/`."""
    submodule_edits: dict[str, str] = {}
    """For each submodule with uncommitted work, a fingerprint of that work."""
    taken_ns: int = 0
    """By the file system's clock: a file changed later than this was written since."""
    head_moves: int | None = None
    """The length of HEAD's reflog."""

    @classmethod
    def capture(cls, project: Project) -> "CheckoutState":
        from cockpit.git.ignored_files import ignored_paths  # here, since reading a journal needs only the fields

        git = Git(project.root)
        rest = {
            "ignored": tuple(ignored_paths(git)),
            "submodule_edits": _submodule_edits(git),
            "taken_ns": file_clock(project.work_dir),
            "head_moves": count_head_moves(git),
        }
        return cls._visibility(project).model_copy(update=rest)

    @classmethod
    def _visibility(cls, project: Project) -> "CheckoutState":
        """Only the fields that can be read without walking through the files."""
        git = Git(project.root)
        flagged = _flagged(git.top, fingerprint(project.require_git() / "index"))
        return cls(
            head=git.head(),
            branch=git.branch(),
            assume_unchanged=tuple(git.from_top(entry[2:]) for entry in flagged if entry[0].islower()),
            skip_worktree=tuple(git.from_top(entry[2:]) for entry in flagged if entry[0] in "Ss"),
            rule_files={name: _read(project.common_dir / name) for name in _RULE_FILES},
            rule_settings=_rule_settings(git, fingerprint(project.common_dir / "config")),
        )

    def with_huskys_install(self, project: Project, now: "CheckoutState") -> "CheckoutState":
        """This state, as if husky had been installed already, where that has happened since."""
        earlier, path = self.rule_settings.get(_HOOKS_PATH), now.rule_settings.get(_HOOKS_PATH)
        if path and path != earlier and is_huskys_install(project, path, earlier, self.head):
            return self.model_copy(update={"rule_settings": self.rule_settings | {_HOOKS_PATH: path}})
        return self

    def restore_visibility(self, project: Project, on_replace: Callable[[Replacement], None]) -> None:
        """Put the index flags and git's rules back as they were. The present ones are kept in `replaced.jsonl`."""
        now = self._visibility(project)
        wanted = self.with_huskys_install(project, now)
        if (replaced := now.model_dump(include=_VISIBILITY)) != wanted.model_dump(include=_VISIBILITY):
            record = project.checkout_dir / "replaced.jsonl"
            append_json_line(record, {"version": 1, **replaced})
            on_replace(Replacement(kind="git-rules", files=(os.path.relpath(record, project.root),)))
            with taking_locks(project, "index", "config"):
                wanted._put_back(project, now)

    def _put_back(self, project: Project, now: "CheckoutState") -> None:
        git = Git(project.root)
        for name, text in self.rule_files.items():
            if now.rule_files[name] != text:
                write_atomic(project.common_dir / name, text.encode("latin-1"))
        for key in now.rule_settings.keys() - self.rule_settings.keys():
            git.run("config", "--local", "--unset-all", key)
        for key, value in self.rule_settings.items() - now.rule_settings.items():
            git.run("config", "--local", "--replace-all", key, value)
        for flag, before, after in (
            ("assume-unchanged", set(self.assume_unchanged), set(now.assume_unchanged)),
            ("skip-worktree", set(self.skip_worktree), set(now.skip_worktree)),
        ):
            for option, paths in ((f"--no-{flag}", after - before), (f"--{flag}", before - after)):
                for path in paths:  # one at a time: a path that has left the index fails alone
                    git.attempt("update-index", option, "-z", "--stdin", stdin=nul_joined([path]))


@lru_cache(maxsize=4)
def _flagged(git: Git, index: str | None) -> list[str]:
    """The index entries that have a flag. `index` is the file's hash, and only serves as the cache's key."""
    return [os.fsdecode(entry) for entry in git.raw("ls-files", "-z", "-v").split(b"\0") if entry[:1] not in b"H"]


@lru_cache(maxsize=4)
def _rule_settings(git: Git, config: str | None) -> dict[str, str]:
    """The settings that decide what git sees. `config` is the file's hash, and only serves as the cache's key."""
    listed = git.answer("config", "--local", "-z", "--get-regexp", _RULE_SETTINGS)
    return dict(entry.partition("\n")[::2] for entry in listed.split("\0") if entry)


def count_head_moves(git: Git) -> int:
    return int(git.attempt("rev-list", "--walk-reflogs", "--count", "HEAD", "--").stdout or 0)


def submodules(git: Git) -> dict[str, str]:
    """The commit of each, by its path."""
    if not (git.top.root / ".gitmodules").exists():
        return {}
    listed = git.entries("ls-files", "-z", "--stage")
    return {path: facts.split()[1] for path, facts in listed.items() if facts.startswith(SUBMODULE)}


def _submodule_edits(git: Git) -> dict[str, str]:
    edits = {}
    for path in (path for path in submodules(git) if (git.root / path / ".git").exists()):
        inner = Git(git.root / path)
        if status := inner.attempt("status", "--porcelain", "--untracked-files=all").stdout:
            edits[path] = hashlib.sha256(status + inner.attempt("diff-index", "-p", "HEAD", "--").stdout).hexdigest()
    return edits


def exclude_harness(project: Project) -> None:
    """Hide the harness folder from git without touching the project's `.gitignore`."""
    path, line = project.common_dir / "info" / "exclude", HARNESS_EXCLUDES[bool(project.folder)]
    text = _read(path)
    if line not in text.splitlines():
        gap = "\n" if text and not text.endswith("\n") else ""
        write_atomic(path, f"{text}{gap}{line}\n".encode("latin-1"))


def _read(path: Path) -> str:
    """Latin-1 maps every byte to a character, so the file can be put back exactly."""
    return path.read_bytes().decode("latin-1") if path.is_file() else ""
