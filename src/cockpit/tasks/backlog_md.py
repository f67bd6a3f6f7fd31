"""The tasks of a Backlog.md folder, which has a file for each."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from cockpit.base.front_matter import split_front_matter
from cockpit.plans.aside import Aside
from cockpit.plans.labels import says_done
from cockpit.plans.statuses import aside_by_status
from cockpit.tasks.content import title_of
from cockpit.tasks.foreign_task import ForeignTask
from cockpit.tasks.labels import labels_of
from cockpit.tasks.task import Status

TOOL = "Backlog.md"

_FOLDERS = ("tasks", "completed", "drafts", "archive")
_NAME = re.compile(r"((?:[^\W\d]+-){1,3}?\d+(?:\.\w+)*)(?:[ -]+(.*))?")


def backlog_files(folder: Path, *, is_backlog: bool) -> list[Path]:
    """In the order of their ids. In a folder that may be no backlog, only the files that are named like tasks."""
    inner = [file for name in _FOLDERS for file in (folder / name).rglob("*.md") if file.name.lower() != "readme.md"]
    named = [file for file in (*folder.glob("*.md"), *inner) if _NAME.fullmatch(file.stem)]
    files = [file for file in {*named, *(inner if is_backlog else ())} if "milestones" not in file.parts[-2:]]
    return sorted(
        sorted(files),
        key=lambda file: [part.zfill(9) for part in re.findall(r"\d+|[^\W\d]+", file.stem.partition(" ")[0])],
    )


def backlog_task(text: str, path: Path, *, is_backlog: bool) -> ForeignTask | None:
    """None if the file is not one of Backlog.md's."""
    front_matter, body = split_front_matter(text)
    facts, name = _front_matter_facts(front_matter), _NAME.fullmatch(path.stem)
    if not (name and (" - " in path.stem or "id" in facts)) and not (is_backlog and "title" in facts):
        return None
    task_id = (name[1] if name else facts.get("id") or path.stem.partition(" - ")[0]).lower()
    areas = [folder for folder in path.parents[:3] if folder.name in _FOLDERS][:2]
    archived = any(folder.name == "archive" for folder in areas)
    area = areas[-1] if archived else next(iter(areas), None)
    by_folder: Status = "abandon" if archived else "done" if area and area.name == "completed" else "pending"
    # A project can change its prefix, and older parent ids then keep the former one.
    parent_number = re.search(r"\d[\d.]*$", str(facts.get("parent_task_id") or task_id.rpartition(".")[0]))
    body = re.sub(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?", "", body)
    body = re.sub(r"(?m)^(\s*- \[.\] )#\d+ ", r"\1", body)
    status, needs = facts.get("status", ""), facts.get("dependencies")
    aside = None if says_done(status) or by_folder != "pending" else aside_by_status(status)
    return ForeignTask(
        TOOL,
        area.parent if area else path.parent,
        task_id,
        facts.get("title") or title_of(body) or ((name and name[2]) or path.stem).replace("-", " "),
        "done" if says_done(status) else "abandon" if aside_by_status(status) is Aside.CANCELLED else by_folder,
        re.sub(r"\A\s*# .*", "", body).strip(),
        f"{task_id.rpartition('-')[0]}-{parent_number[0]}" if parent_number else None,
        needs=tuple(each for each in needs if isinstance(each, str)) if isinstance(needs, list) else (),
        labels=labels_of(text),
        is_deferred=aside is Aside.DEFERRED,
    )


def _front_matter_facts(text: str) -> dict[str, Any]:
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(facts := yaml.load(text, yaml.BaseLoader), dict):
            return {key: value for key, value in facts.items() if key == "dependencies" or isinstance(value, str)}
    # Backlog.md has written `assignee: @name`, which is not YAML.
    return {key: value.strip("'\" ") for key, value in re.findall(r"(?m)^(\w+): +(\S.*)", text)}
