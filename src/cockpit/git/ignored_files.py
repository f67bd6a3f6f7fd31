"""The files that git ignores. Those ignored when the work began stay private, and so do the values in env files."""

import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from threading import Lock

from cockpit.base import secrets
from cockpit.base.decoding import read_bytes, texts_to_search
from cockpit.base.errors import CockpitError
from cockpit.base.plain import Frozen
from cockpit.base.secrets import MADE_UP, SECRET_NAME, SHORTEST_SECRET, PrivateValue
from cockpit.base.side_files import read_cache, write_record
from cockpit.git.gateway import ABSENT, LINK, Git, nul_joined
from cockpit.git.private_index import private_index
from cockpit.git.virtual_environments import MARKER, environments_among
from cockpit.project.linked_worktrees import nested_worktrees
from cockpit.project.paths import HARNESS_DIR, Project

_last_listed: dict[Path, tuple[str, ...]] = {}
_listing = Lock()
_ENV_FILE = r"\.env(?:[._-].+|rc(?:\..+)?)?|.+\.env|\.flaskenv|\.dev\.vars(?:\..+)?"
_PASSWORD_IN_ADDRESS = r"://[^\s/:@]*:([^\s/]+)@"
# A word, a number, a variable or an address on this machine: it is no secret, and is as likely to appear in code.
_COMMONPLACE = r"[A-Za-z]+|[\d.,:]{1,15}|\$.*|(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[\w:/.-]*"
_SHORTEST_PASSWORD = SHORTEST_SECRET - 2
_SHORTEST_SETTING = SHORTEST_SECRET + 2


class _Start(Frozen):
    commit: str | None = None
    """The last commit that no agent made unchecked. None with no run open."""
    ignored: frozenset[str] = frozenset()


def ignored_paths(git: Git) -> list[str]:
    """A folder that is ignored whole is one path, which ends in `/`. So is a virtual environment, ignored or not."""
    _last_listed[git.root] = paths = tuple(map(git.from_top, _ignored_from_top(git.top)))
    return list(paths)


def _ignored_from_top(git: Git) -> list[str]:
    rules = ("--exclude-standard", f"--exclude={MARKER}")  # the same walk finds the environments
    listed = git.fields("ls-files", "-z", "--others", "--ignored", *rules, "--directory")
    # git also lists a folder that merely holds nothing but ignored files, and then those files.
    folders_with_entries = {path.rstrip("/").rpartition("/")[0] + "/" for path in listed}
    units = (each for path in listed if path not in folders_with_entries for each in _around_harness(git.root, path))
    paths = [path for path in units if not _is_harness(path)]
    if markers := [path for path in paths if f"/{path}".rstrip("/").endswith(f"/{MARKER}")]:
        environments = environments_among(git, markers, git.head())
        seen = set(not_ignored(git, [path for path in markers if not is_under(path, environments)]))
        paths = [*sorted(environments), *(path for path in paths if not (is_under(path, environments) or path in seen))]
    return paths


def _around_harness(root: Path, path: str) -> list[str]:
    """A project may ignore the folder that the harness is in. Its entries then stand for it."""
    if not _is_harness(f"{path}{PurePosixPath(HARNESS_DIR).name}/") or _is_harness(path) or not (root / path).is_dir():
        return [path]
    entries = sorted((root / path).iterdir())
    return [path + each.name + ("/" if each.is_dir() and not each.is_symlink() else "") for each in entries]


def _is_harness(path: str) -> bool:
    """Of any project of the checkout."""
    return f"/{HARNESS_DIR}/" in f"/{path}"


def not_ignored(git: Git, paths: list[str]) -> list[str]:
    ignored = set(_check_ignore(git, paths) if paths else ())
    return [path for path in paths if path not in ignored]


def untracked_work(git: Git, listed: Iterable[str]) -> tuple[list[str], set[str]]:
    """Of what `ls-files --others` listed, the paths that a tree may hold; and the folders that hold no work.

    Those are virtual environments, and other worktrees of the repository.
    """
    paths = [path for path in listed if path and not _is_harness(path)]
    apart = environments_among(git, paths, git.head())
    apart |= nested_worktrees(git.root) if paths else set()
    work = (path for path in paths if not (is_under(path, apart) or git.is_empty_repository(path)))
    return [path.rstrip("/") for path in work], apart


def last_ignored(project: Project) -> tuple[str, ...]:
    """The paths that this process last found ignored, and those ignored at the start. It saves listing them again."""
    with _listing:
        if project.root not in _last_listed:
            ignored_paths(Git(project.root))
    return (*_last_listed[project.root], *_start(project).ignored)


def begin_work(project: Project, commit: str, ignored: Iterable[str] = ()) -> None:
    """Record `commit` as the trusted one, and add `ignored` to the paths that no snapshot may hold."""
    known = _start(project)
    if (start := _Start(commit, known.ignored.union(ignored))) != known:
        write_record(_file(project), start, durable=False)


def end_work(project: Project, uncovered: Collection[str]) -> None:
    """The `uncovered` files, which git no longer ignores, stay out of snapshots until the person adds them."""
    if uncovered:
        write_record(_file(project), _Start(None, frozenset(uncovered)), durable=False)
    else:
        _file(project).unlink(missing_ok=True)


def trusted_commit(project: Project) -> str | None:
    """HEAD, except during a run, when HEAD may be an unchecked commit of the agent's."""
    return _start(project).commit or Git(project.root).head()


def were_ignored(project: Project, paths: Iterable[str]) -> list[str]:
    ignored = _start(project).ignored
    return [path for path in paths if is_under(path, ignored)]


def uncovered_in(project: Project, tree: str, base: str) -> list[str]:
    """The files that `tree` adds to the trusted commit `base`, though they were ignored there.

    In a worktree, also the links that cockpit turned to private copies.
    """
    git = Git(project.root)
    changed = git.compare(base, tree)
    added = [path for path, (old, _) in changed.items() if old.mode == ABSENT]
    found = were_ignored(project, added)
    if (start := _start(project)).commit:
        if environments := environments_among(git, added, base):  # an agent's `git add -A` has committed them
            found = sorted({*found, *(path for path in added if is_under(path, environments))})
        links = (path for path, (old, new) in changed.items() if old.mode == new.mode == LINK)
        return [*found, *(path for path in links if path in start.ignored)]
    if added and any(PurePosixPath(path).name == ".gitignore" for path in changed):
        found += _ignored_by(project, base, added)
    return sorted(set(found) - set(git.paths("ls-files", "-z"))) if found else []


def _ignored_by(project: Project, commit: str, paths: list[str]) -> list[str]:
    git = Git(project.root)
    rules = [path for path in git.top.files(commit) if PurePosixPath(path).name == ".gitignore"]
    with private_index(project) as index:
        folder = index.path.with_name("rules")
        folder.mkdir()
        index.run("read-tree", commit)
        index.run("checkout-index", "-z", "--stdin", f"--prefix={folder}/", stdin=nul_joined(rules))
        there = {"GIT_DIR": str(project.git_dir), "GIT_WORK_TREE": str(folder)}
        return list(map(git.from_top, _check_ignore(Git(folder), list(map(git.to_top, paths)), there)))


def _check_ignore(git: Git, paths: list[str], env: Mapping[str, str] | None = None) -> list[str]:
    asked = nul_joined([f"./{path}" for path in paths])
    done = git.attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, env=env)
    return [path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0") if path]


def is_under(path: str, listed: Collection[str]) -> bool:
    folders = (path[: index + 1] for index, char in enumerate(f"{path}/") if char == "/")
    return bool(listed) and (path in listed or f"{path}/" in listed or any(folder in listed for folder in folders))


def _start(project: Project) -> _Start:
    """A damaged record is passed over: the next step of a run writes it again."""
    return read_cache(_file(project), _Start) or _Start()


def _file(project: Project) -> Path:
    return project.checkout_dir / "ignored-at-start.json"


def is_env_file(path: str) -> bool:
    return re.fullmatch(_ENV_FILE, path.rpartition("/")[2]) is not None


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
    return [each for each in held if not (commit and _is_committed(project.top, commit, each.value))]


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
    password = re.search(_PASSWORD_IN_ADDRESS, value)
    if password and len(password[1]) >= _SHORTEST_PASSWORD:
        yield PrivateValue(password[1], name, path, True)
    if SECRET_NAME.search(name):
        if len(value) >= _SHORTEST_PASSWORD and not (MADE_UP.search(value) or value.startswith("$")):
            yield PrivateValue(value, name, path, True)
    elif len(value) >= _SHORTEST_SETTING and not re.fullmatch(_COMMONPLACE, value):
        yield PrivateValue(value, name, path, secrets.looks_random(value) and "://" not in value)


@lru_cache(maxsize=256)
def _is_committed(root: Path, commit: str, value: str) -> bool:
    """Search for the value's longest line. It goes to git's input, since other processes can see arguments."""
    line = max(value.split("\n"), key=len).encode(errors="replace")
    return Git(root).attempt("grep", "-qF", "-f", "-", commit, "--", stdin=line + b"\n").returncode == 0
