"""Install cockpit's skills where each agent looks for them. A file that the person has edited is theirs."""

import hashlib
from pathlib import Path

from cockpit.agents.adapter import user_folder
from cockpit.agents.adapters import all_adapters
from cockpit.base.messages import LANGUAGES, language, tr
from cockpit.project.paths import Project
from cockpit.project.templates import bundled
from cockpit.setup.undoable_install import Setup, bytes_or_none


def skill_folders(project: Project) -> list[Path]:
    adapters = all_adapters().values()
    homes = [user_folder(*home) for adapter in adapters for home in adapter.skill_homes]
    inside = sorted({project.root / adapter.skills_folder for adapter in adapters})
    return [*inside, *(home / "skills" for home in homes if home.is_dir())]


def skill_setup(project: Project, *, undo: bool) -> Setup:
    setup = Setup(project, "skills")
    shipped = {name: _shipped(name) for name in LANGUAGES}
    wanted = {folder / name: text for folder in skill_folders(project) for name, text in shipped[language()].items()}
    written = setup.receipt.files
    ours = {*written.values(), *(_fingerprint(text) for files in shipped.values() for text in files.values())}
    seen = set()
    for path in dict.fromkeys([*wanted, *map(Path, written)]):
        if path.resolve() in seen:  # one agent's folder is often a link to another's
            continue
        seen.add(path.resolve())
        if (text := bytes_or_none(path)) is None or _fingerprint(text) in ours:
            setup.change(path, None if undo else wanted.get(path))
        else:
            setup.notes.append(tr("Kept {file} as it is", file=path))
    if not undo:
        setup.receipt.files = {str(path): _fingerprint(text) for path, text in wanted.items()}
    return setup


def _shipped(name: str) -> dict[Path, bytes]:
    folder = bundled("templates") / name / "skills"
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*.md"))}


def _fingerprint(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()
