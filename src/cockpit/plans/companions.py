"""The files that belong with a plan: its spec or requirements, and the tool's own note of what is current."""

import os
import re
from itertools import islice
from pathlib import Path

from cockpit.base.decoding import read_document
from cockpit.plans.json_text import load_json

_SPECS = ("requirements", "spec", "prd", "proposal", "design", "plan")
"""From the one that says most about what is wanted."""
_NAMED_SPEC = re.compile(r"[\w./-]{0,200}(?:spec|requirements|design|prd)[\w./-]{0,200}\.md\b", re.I)
_MOST_SPECS = 50
_MOST_COMPANIONS = 500
"""Task Master may write a file for each task."""
_OPENING = 3000


def companions_of(plan: Path, text: str, root: Path) -> list[Path]:
    """Its specs, and all else in the feature's or the tool's own folder. A run takes them along, committed or not."""
    is_feature = plan.parent.parent.name in ("specs", "changes") and plan.parent != root
    note = tag_note(plan)
    folder = note.parent if note else plan.parent
    files = sorted(islice(folder.rglob("*"), _MOST_COMPANIONS)) if note or is_feature else []
    return list(dict.fromkeys([*specs_of(plan, text, root), *_others_in(root, files, plan)]))


def specs_of(plan: Path, text: str, root: Path) -> list[Path]:
    """The documents beside the plan that say what is wanted, and those that its opening names."""
    folder, stem = plan.parent, plan.stem.lower()
    found: list[Path] = []
    if stem in ("tasks", "plan"):
        beside = {file.name.lower(): file for file in folder.iterdir()}
        found += [beside[name] for spec in _SPECS if (name := f"{spec}.md") in beside]
        found += sorted(folder.glob("specs/*/spec.md")) if folder != root and "proposal.md" in beside else []
    if state := tag_note(plan):
        found += sorted(state.parent.glob("docs/[pP][rR][dD].*"))
    topic = re.sub(r"(?i)[-_](?:implementation|impl|plan|tasks)(?:[-_]plan)?$", "", plan.stem)
    found += [place / f"{topic}-{spec}.md" for place in (folder, folder.parent / "specs") for spec in _SPECS[:-1]]
    found += [base / name for name in _NAMED_SPEC.findall(text[:_OPENING]) for base in (folder, root)]
    return _others_in(root, found, plan)[:_MOST_SPECS]


def tag_note(plan: Path) -> Path | None:
    """Where Task Master notes its current tag, if this is its file."""
    home = plan.parent.parent
    return home / "state.json" if home.name == ".taskmaster" else None


def current_tag(plan: Path) -> str:
    if (note := tag_note(plan.absolute())) and note.is_file():
        state = load_json(read_document(note).text, str(note))
        if isinstance(state, dict) and isinstance(tag := state.get("currentTag"), str):
            return tag
    return "master"


def _others_in(root: Path, files: list[Path], plan: Path) -> list[Path]:
    root, plan = root.resolve(), plan.resolve()
    real = (file.resolve() for file in files if os.path.isfile(file))  # noqa: PTH113  (it takes a name of any length)
    return [file for file in dict.fromkeys(real) if file.is_relative_to(root) and file != plan]
