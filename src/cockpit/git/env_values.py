"""The values in the project's ignored env files, which cockpit masks in all that it writes."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cockpit.base import secrets
from cockpit.base.decoding import read_bytes, texts_to_search
from cockpit.base.errors import CockpitError
from cockpit.base.secrets import MADE_UP, SECRET_NAME, SHORTEST_SECRET, PrivateValue
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import last_ignored, trusted_commit
from cockpit.project.paths import Project

_ENV_FILE = re.compile(r"\.env(?:[._-].+|rc(?:\..+)?)?|.+\.env|\.flaskenv|\.dev\.vars(?:\..+)?")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
# A word, a number, a variable or an address on this machine: it is no secret, and is as likely to appear in code.
_COMMONPLACE = re.compile(r"[A-Za-z]+|[\d.,:]{1,15}|\$.*|(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[\w:/.-]*")
_SHORTEST_PASSWORD = SHORTEST_SECRET - 2
_SHORTEST_SETTING = SHORTEST_SECRET + 2


def is_env_file(path: str) -> bool:
    return _ENV_FILE.fullmatch(path.rpartition("/")[2]) is not None


def mask_env_values(project: Project) -> None:
    """From now on, masking knows this project's values. Nothing is read until something is masked."""
    secrets.set_private_values(lambda text: private_values_in(project, text))


def private_values_in(project: Project, text: str) -> list[PrivateValue]:
    """Those that `text` holds, whole or in part. A value that the project has committed anyway is not private."""
    if project.git_dir is None or not project.root.is_dir():
        return []
    files = _env_files(project.root, last_ignored(project))
    held = [each for path in files for each in _values(project.root, path) if secrets.holds_part(text, each.value)]
    commit = trusted_commit(project) if held else None
    return [each for each in held if not (commit and _is_committed(project.root, commit, each.value))]


@lru_cache(maxsize=4)
def _env_files(root: Path, ignored: tuple[str, ...]) -> list[str]:
    """A folder that is ignored whole, such as `secrets/`, is looked into, but no deeper."""
    paths = [path for path in ignored if not path.endswith("/")]
    for folder in (path for path in ignored if path.endswith("/")):
        with suppress(OSError):
            paths += [folder + name for name in os.listdir(root / folder)]  # noqa: PTH208
    return list(filter(is_env_file, paths))


def _values(root: Path, path: str) -> list[PrivateValue]:
    try:
        status = (root / path).stat()
    except OSError:
        return []
    return _read(root, path, (status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=256)
def _read(root: Path, path: str, stamp: object) -> list[PrivateValue]:
    """Read once for each `stamp` of the file."""
    from dotenv.parser import parse_stream  # here, since most projects have no such file

    try:
        data = read_bytes(root / path)
    except CockpitError:  # a virtual environment named `.env`
        return []
    values = {(each.key, each.value) for text in texts_to_search(data) for each in parse_stream(io.StringIO(text))}
    return sorted(found for name, value in values if name and value for found in _judge(name, value, path))


def _judge(name: str, value: str, path: str) -> Iterator[PrivateValue]:
    password = _PASSWORD_IN_ADDRESS.search(value)
    if password and len(password[1]) >= _SHORTEST_PASSWORD:
        yield PrivateValue(password[1], name, path, True)
    if SECRET_NAME.search(name):
        if len(value) >= _SHORTEST_PASSWORD and not (MADE_UP.search(value) or value.startswith("$")):
            yield PrivateValue(value, name, path, True)
    elif len(value) >= _SHORTEST_SETTING and not _COMMONPLACE.fullmatch(value):
        yield PrivateValue(value, name, path, secrets.looks_random(value) and "://" not in value)


@lru_cache(maxsize=256)
def _is_committed(root: Path, commit: str, value: str) -> bool:
    """Search for the value's longest line. It goes to git's input, since other processes can see arguments."""
    line = max(value.split("\n"), key=len).encode(errors="replace")
    return Git(root).attempt("grep", "-qF", "-f", "-", commit, "--", stdin=line + b"\n").returncode == 0
