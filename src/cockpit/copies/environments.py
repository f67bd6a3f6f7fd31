"""The Python environments that a project keeps outside its folder, and how tools find a copy's own."""

import base64
import hashlib
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.copies.relocation import Relocation, is_inside
from cockpit.git.gateway import nul_joined
from cockpit.project.paths import Project

INSTALL_GUARD = "PIP_REQUIRE_VIRTUALENV"

_PRIVATE_INSTALLS = {
    # A file that is a hard link into a package store is the real environment's file too.
    "UV_LINK_MODE": "copy",
    "npm_config_package_import_method": "clone-or-copy",
    "pnpm_config_package_import_method": "clone-or-copy",
    # Only virtual environments are copied, so nothing may be installed into another sort, such as conda's.
    INSTALL_GUARD: "1",
}
_POETRY_CHOICES = "envs.toml"


@dataclass
class Environments:
    places: dict[str, str] = field(default_factory=dict)
    """Where each real environment goes."""
    variables: dict[str, str] = field(default_factory=lambda: dict(_PRIVATE_INSTALLS))
    files: dict[str, str] = field(default_factory=dict)
    """The texts of files that belong beside them."""

    def write_files(self) -> None:
        for path, text in self.files.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text, encoding="utf-8")


def find_environments(
    project: Project,
    relocation: Relocation,
    folders: Iterable[str],
    commands: Iterable[str],
    variables: Mapping[str, str],
) -> Environments:
    """`folders` are those that the checks start in, and `relocation` says where the checkout goes."""
    found, root, top = Environments(), project.root, project.top
    for folder in {each for start in folders for each in (root / start, *(root / start).parents)}:
        if folder.is_relative_to(top) and _uses_poetry(folder):
            _add_poetry(found, folder, relocation, variables)
        if folder.is_relative_to(top) and (folder / "Pipfile").is_file():
            _add_by_hash(found, "WORKON_HOME", _pipenv_home(variables), folder / "Pipfile", relocation)
    for path in _named(project, commands, variables):
        if not is_inside(path, str(top)) and not is_inside(str(top), path):
            found.places.setdefault(path, relocation.path(path))
    return found


def install_probe(folder: Path, copy: Path, checkouts: list[str], differing: Iterable[str] = ()) -> None:
    """See probe.py. `differing` are the paths that the copy has in another version."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("probe.py"), folder / "sitecustomize.py")
    (folder / "places").write_bytes(nul_joined([str(copy), *checkouts]))
    (folder / "differing").write_bytes(nul_joined(differing))


def with_probe(folder: Path, search_path: str | None) -> str:
    """PYTHONPATH with the probe's `folder` first, in place of any other probe, such as a worktree's."""
    others = (each for each in (search_path or "").split(os.pathsep) if each and not each.endswith(f"/{folder.name}"))
    return os.pathsep.join([str(folder), *others])


def _named(project: Project, commands: Iterable[str], variables: Mapping[str, str]) -> Iterator[str]:
    """The active environment, and any that a check or the PATH names and that has this project installed."""
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        if variables.get(name) and (project.root / variables[name] / "pyvenv.cfg").is_file():
            yield os.path.abspath(project.root / variables[name])
    words = variables.get("PATH", "").split(os.pathsep)
    for command in commands:
        with suppress(ValueError):
            words += shlex.split(command)
    for path in {match[1] for word in words if (match := re.match(r"(/.+)/bin(?:/|$)", word))}:
        if os.path.isfile(f"{path}/pyvenv.cfg") and _has_installed(Path(path), project.top):
            yield os.path.abspath(path)


def _has_installed(environment: Path, root: Path) -> bool:
    mention = Relocation({str(root): ""})
    for pattern in ("*.pth", "*.egg-link", "__editable__*.py"):
        for file in environment.glob(f"lib/*/site-packages/{pattern}"):
            with suppress(OSError):
                if mention.content(data := file.read_bytes()) != data:
                    return True
    return False


def _add_by_hash(found: Environments, variable: str, home: Path, named: Path, relocation: Relocation) -> None:
    """Poetry and Pipenv put the hash of the project's path into its environment's name."""
    real, moved = _hash(str(named)), _hash(relocation.path(str(named)))
    found.variables[variable] = relocation.path(str(home))
    for each in home.glob(f"*-{real}*"):
        name = each.name.replace(real, moved)
        if variable == "WORKON_HOME":  # Pipenv's names begin with the folder's
            name = _pipenv_stem(Path(relocation.path(str(named))).parent.name) + name[name.index(f"-{moved}") :]
        found.places[str(each)] = f"{found.variables[variable]}/{name}"


def _add_poetry(found: Environments, folder: Path, relocation: Relocation, variables: Mapping[str, str]) -> None:
    home = _poetry_home(folder, variables)
    _add_by_hash(found, "POETRY_VIRTUALENVS_PATH", home, folder, relocation)
    real, moved = _hash(str(folder)), _hash(relocation.path(str(folder)))
    with suppress(OSError, ValueError):  # which Python `poetry env use` chose
        place = relocation.path(str(home / _POETRY_CHOICES))
        text = found.files.get(place) or (home / _POETRY_CHOICES).read_text(encoding="utf-8")
        found.files[place] = text.replace(real, moved)


def _uses_poetry(folder: Path) -> bool:
    document = _toml(folder / "pyproject.toml")
    return (folder / "poetry.lock").is_file() or "poetry" in str((document.get("tool"), document.get("build-system")))


def _poetry_home(folder: Path, variables: Mapping[str, str]) -> Path:
    def own_folder(kind: str, usual: str, on_macos: str) -> Path:
        chosen = variables.get(f"XDG_{kind}_HOME")
        return Path(chosen or Path.home() / (on_macos if sys.platform == "darwin" else usual), "pypoetry")

    config = variables.get("POETRY_CONFIG_DIR") or own_folder("CONFIG", ".config", "Library/Application Support")
    files = [_toml(folder / "poetry.toml"), _toml(Path(config, "config.toml"))]
    caches = [variables.get("POETRY_CACHE_DIR"), *(each.get("cache-dir") for each in files)]
    cache = next(filter(None, caches), own_folder("CACHE", ".cache", "Library/Caches"))
    tables = (table for each in files if isinstance(table := each.get("virtualenvs"), dict))
    homes = [variables.get("POETRY_VIRTUALENVS_PATH"), *(table.get("path") for table in tables)]
    home = str(next(filter(None, homes), "{cache-dir}/virtualenvs")).replace("{cache-dir}", str(cache))
    return Path(os.path.abspath(folder / os.path.expanduser(home)))


def _pipenv_home(variables: Mapping[str, str]) -> Path:
    usual = Path(variables.get("XDG_DATA_HOME") or Path.home() / ".local/share", "virtualenvs")
    return Path(os.path.abspath(os.path.expanduser(variables.get("WORKON_HOME") or usual)))


def _pipenv_stem(name: str) -> str:
    return re.sub(r'[ &$`!*@"()\[\]\\\r\n\t]', "_", name)[:42]


def _hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
