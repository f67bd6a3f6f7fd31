"""A home folder for trials. A mutant may take the person's own folder for the one that a test gave it."""

import os
from collections.abc import Mapping
from pathlib import Path

from cockpit.languages import all_languages, all_paths

_XDG_FOLDERS = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
_OF_ANY_LANGUAGE = """.cache Library/Caches .local/bin .asdf .tool-versions .local/share/mise .config/mise
    .local/state/mise .conda .condarc .pixi .nix-profile .docker"""
_COPIED = (".gitconfig", ".config/git/config")


def scratch_home(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Make it, with links to the toolchains and their caches, and give the variables that lead there."""
    home = Path(variables.get("HOME") or Path.home())
    moved = {inner: Path(variables[name]) for name, inner in _XDG_FOLDERS.items() if variables.get(name)}
    folder.mkdir()
    for path in (*_COPIED, *f"{_OF_ANY_LANGUAGE} {all_paths(lambda each: each.home_paths)}".split()):
        elsewhere = (place / os.path.relpath(path, inner) for inner, place in moved.items() if path.startswith(inner))
        real = next(elsewhere, home / path)
        if os.access(real, os.R_OK) and not os.path.lexists(folder / path):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if path in _COPIED:
                (folder / path).write_bytes(real.read_bytes())
            else:
                (folder / path).symlink_to(real)
    kept = {name: home / path for each in all_languages() for name, path in each.home_variables.items()}
    places = {name: path for name, path in kept.items() if not variables.get(name) and path.is_dir()}
    places |= {name: folder / inner for name, inner in _XDG_FOLDERS.items() if inner in moved}
    return {name: str(path) for name, path in {"HOME": folder, **places}.items()}
