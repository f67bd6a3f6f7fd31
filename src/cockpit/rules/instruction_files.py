"""Find the files in which people instruct their agents, and the paths that each one is about."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cockpit.agents.adapters import all_adapters, instruction_files, settings_folders
from cockpit.base.front_matter import split_front_matter
from cockpit.project.paths import Project
from cockpit.rules.scopes import alternatives, tidy_path
from cockpit.rules.unignored_files import Unignored

_SCOPE_KEY = re.compile(
    r"""^[ \t]*["']?(?:globs?|paths?|applyTo)["']?[ \t]*[:：](.*(?:\n(?![ \t]*["']?\w+["']?[ \t]*:).*)*)""",
    re.MULTILINE | re.IGNORECASE,
)
_ALWAYS = re.compile(r"""^[ \t]*alwaysApply[ \t]*:[ \t]*["']?true""", re.MULTILINE | re.IGNORECASE)
_YAML_MARKS = re.compile(r"(?:^|[ \t])#.*|^[ \t]*(?:- |[|>][-+]?[ \t]*$)", re.MULTILINE)
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^,，;"'\n])+""")
_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]+\.(?:mdc?|txt))\b")


class InstructionFiles:
    def __init__(self, project: Project) -> None:
        self._project = project
        adapters = all_adapters().values()
        names = [Path(name) for name in instruction_files()]
        variants = [f"{name.stem}{kind}{name.suffix}" for name in names for kind in ("", ".local", ".override")]
        # The longest first, so that `.NAME/NAME.md` is not taken for a file about the folder `.NAME`.
        self._patterns = [*sorted({glob for adapter in adapters for glob in adapter.rule_files}), *variants]
        self._agents_folders = {*settings_folders(), *(adapter.skills_folder.split("/")[0] for adapter in adapters)}

    def below(self, top: Path) -> Iterator[Path]:
        """People often keep these files out of git, so only the folders that git ignores are passed over."""
        unignored, root = Unignored(self._project), self._project.root
        for folder, folders, files in os.walk(top):
            here, present = Path(folder), {*folders, *files}
            for pattern in self._patterns:
                if pattern.split("/")[0] in present:
                    paths = sorted(here.glob(pattern)) if "*" in pattern else [here / pattern]
                    yield from (path for path in paths if os.path.lexists(path) and not path.is_dir())
            inside = (name for name in sorted(folders) if name not in self._agents_folders)
            folders[:] = [name for name in inside if unignored.enters((here / name).relative_to(root).as_posix())]

    def folder_of(self, path: Path) -> str | None:
        """The folder that a file of this name is about. None for any other file."""
        if not path.is_relative_to(self._project.root):
            return None
        parts = path.relative_to(self._project.root).parts
        for pattern in self._patterns:
            for at in range(len(parts)):
                if fnmatchcase("/".join(parts[at:]), pattern.replace("**/", "")):
                    return "/".join(parts[:at])
        return None


def declared_scope(text: str, folder: str) -> tuple[str, ...] | None:
    """The globs of the front matter, from the root. None if it gives none.

    No YAML parser reads them: `globs: *.ts, *.tsx` is the usual form, and is not YAML.
    """
    front = split_front_matter(text)[0]
    globs = [glob for value in _SCOPE_KEY.findall(front) for glob in _globs(value)]
    if not globs or _ALWAYS.search(front):
        return None
    scope = dict.fromkeys(_from_root(each, folder) for glob in globs for each in alternatives(glob))
    inside = tuple(entry for entry in scope if entry.partition("/")[0] != "..")
    return (inside if all(inside) else ()) if inside else None


def imported_names(text: str) -> list[str]:
    """The documents that `@path` brings in."""
    return _IMPORT.findall(_CODE.sub("", text))


def _globs(value: str) -> Sequence[str]:
    value = _YAML_MARKS.sub("", value).strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    entries = [entry.strip() for entry in _GLOB.findall(value)]
    globs = [glob for entry in entries for glob in re.split(r"(?<![,{])\s+(?=\S*\*)", entry)]
    # A scope cannot leave paths out, so `!generated/**` has no effect.
    return [glob for glob in globs if glob.lower() not in ("", "null", "none", "~") and not glob.startswith("!")]


def _from_root(glob: str, folder: str) -> str:
    glob = tidy_path(glob)
    if glob in ("", "*", "**", "**/*", "**/*.*", "*.*"):
        return folder
    if not folder or f"{glob}/".startswith(f"{folder}/"):
        return glob
    return tidy_path(posixpath.join(folder, "**" if "/" not in glob and "*" in glob else "", glob))
