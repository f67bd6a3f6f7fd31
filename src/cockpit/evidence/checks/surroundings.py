"""What a check can see outside the tree. Only hashes leave this module, since a variable may hold a secret."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from cockpit.base.records import digest
from cockpit.copies.ignored_kinds import is_by_product
from cockpit.evidence.checks.ignored_state import IgnoredFiles
from cockpit.git.checkout_state import submodules
from cockpit.git.gateway import Git
from cockpit.project.settings import Settings

# They tell one shell, terminal or login of a user from another.
_SESSION_VARIABLES = re.compile(
    r"_|(?:OLD)?PWD|SHLVL|PS\d|COLUMNS|LINES|COLORTERM|COLORFGBG|TERM(?:_\w+)?|TMUX\w*|STY|WINDOW(?:ID)?|GPG_TTY"
    r"|SSH_(?:AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|(?:XDG|SHELL|STARSHIP|ATUIN|WT)_SESSION\w*|SECURITYSESSIONID"
    r"|(?:ITERM|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|VSCODE_GIT|VSCODE_IPC|ZELLIJ)_\w+|ZELLIJ|INVOCATION_ID"
    r"|JOURNAL_STREAM|DBUS_SESSION_BUS_ADDRESS|PYTEST_CURRENT_TEST"
)


def environment(settings: Settings) -> str:
    """The variables, the programs that the commands name, and the limits under which checks run."""
    variables = {name: value for name, value in os.environ.items() if not _SESSION_VARIABLES.fullmatch(name)}
    words = {word for check in settings.checks for word in re.findall(r"[\w./+-]+", check.run)}
    programs = [Path(found) for word in words if (found := shutil.which(word)) and Path(found).is_absolute()]
    packages = [folder for program in programs for folder in program.parent.parent.glob("lib/python*/site-packages")]
    marks = {str(path): path.stat().st_mtime_ns for path in (*programs, *packages)}
    return digest(variables, marks, settings.limits.check_seconds, settings.copies.model_dump())


def files_outside_the_tree(git: Git, ignored: IgnoredFiles) -> str:
    """Ignored files, installed packages, and what submodules hold beyond their commits."""
    inside = {path: _submodule(git.root / path) for path in submodules(git)}
    return digest(_marks(ignored.files.items()), ignored.installed(), inside)


def _submodule(root: Path) -> object:
    if not (root / ".git").exists():
        return None
    git = Git(root)
    edited = git.attempt("diff-index", "-z", "--name-only", "HEAD", "--").stdout
    added = git.attempt("ls-files", "-z", "--others", "--exclude-standard").stdout
    paths = [path for path in os.fsdecode(edited + added).split("\0") if path and not is_by_product(path)]
    present = [(path, (root / path).lstat()) for path in paths if os.path.lexists(root / path)]
    return git.head(), paths, _marks(present), files_outside_the_tree(git, IgnoredFiles(root))


def _marks(files: Iterable[tuple[str, os.stat_result]]) -> dict[str, tuple[int, int]]:
    return {path: (status.st_size, status.st_mtime_ns) for path, status in files if not is_by_product(path)}
