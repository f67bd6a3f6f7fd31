"""The git gateway: every git command goes through here."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.text.messages import tr

# A git hook that calls cockpit exports these, and they would aim every command at its repository.
REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
# Reads must not rewrite the user's index or start a program that the repository names.
_OPTIONS = ("-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


class GitError(CockpitError):
    """A git command failed; the message holds git's own words."""


@dataclass(frozen=True)
class Git:
    root: Path

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
        try:
            return subprocess.run(
                ["git", *_OPTIONS, *args],
                cwd=self.root,
                env={**inherited, **_ENVIRONMENT, **(env or {})},
                input=stdin,
                capture_output=True,
            )
        except FileNotFoundError as error:
            raise GitError(tr("cannot start git: {cause}", cause=error)) from None

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            cause = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(tr("git failed: {cause}", cause=cause or " ".join(args)))
        return done.stdout

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).rstrip("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return [os.fsdecode(field) for field in self.raw(*args, env=env).split(b"\0") if field]

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{{kind}}}")
        return done.stdout.decode().strip() or None

    def head(self) -> str | None:
        """None before the first commit."""
        return self.resolve("HEAD")

    def branch(self) -> str | None:
        """None when HEAD is detached."""
        name = os.fsdecode(self.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip()
        return name.removeprefix("refs/heads/") or None

    def tree_of(self, revision: str) -> str:
        return self.run("rev-parse", "--verify", f"{revision}^{{tree}}")

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0

    def read(self, tree: str, path: str) -> bytes | None:
        """A file's content in a tree or commit; None if it is not there."""
        done = self.attempt("cat-file", "blob", f"{tree}:{path}")
        return None if done.returncode else done.stdout

    def files(self, tree: str) -> list[str]:
        return self.fields("ls-tree", "-r", "-z", "--name-only", tree)


def nul_joined(fields: list[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return b"".join(os.fsencode(field) + b"\0" for field in fields)
