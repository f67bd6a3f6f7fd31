"""The sections that a task should have, and which of them a given text lacks."""

import re
from dataclasses import dataclass
from functools import cache

from cockpit.base.markdown import Section, sections
from cockpit.base.messages import LANGUAGES
from cockpit.plans.labels import Meaning, fold, meaning_of
from cockpit.project.paths import Project
from cockpit.project.templates import bundled, render
from cockpit.tasks.content import without_notes

TEMPLATE = "task.md"

_TITLE = "\ue000"
"""Stands for the title while the template is read."""
_COMMENT = re.compile(r"<!--(.*?)-->\n?", re.DOTALL)
_PLACEHOLDERS = ("", "tbd", "todo", "tba", "待定", "待补充")


@dataclass(frozen=True)
class TaskSection:
    title: str
    hint: str
    """What belongs in it, from the comments in the template."""
    starter: str
    """The text that a new task starts with. Left as it is, it counts as empty."""


@dataclass(frozen=True)
class Gaps:
    missing: tuple[str, ...]
    empty: tuple[str, ...]

    def __bool__(self) -> bool:
        """Whether the task is incomplete."""
        return bool(self.missing or self.empty)


@dataclass(frozen=True)
class TaskTemplate:
    text: str
    sections: tuple[TaskSection, ...]

    def new_task(self, title: str) -> str:
        text = _COMMENT.sub("", self.text)
        return (text if _TITLE in text else f"# {_TITLE}\n\n{text}").replace(_TITLE, title).rstrip("\n") + "\n"

    def gaps(self, text: str) -> Gaps:
        """A section counts in either language, at any heading level, numbered or not."""
        written: dict[str, list[str]] = {}
        for section in sections(without_notes(text)):
            for key in _keys(section.title):
                written.setdefault(key, []).append(_words(section.body))
        missing, empty = [], []
        for wanted in self.sections:
            bodies = [body for key in _keys(wanted.title) for body in written.get(key, ())]
            if not bodies:
                missing.append(wanted.title)
            elif all(body in (*_PLACEHOLDERS, _words(wanted.starter)) for body in bodies):
                empty.append(wanted.title)
        return Gaps(tuple(missing), tuple(empty))


def load_template(project: Project) -> TaskTemplate:
    """The project's own `task.md`, else cockpit's, in the current language."""
    text = render(project, TEMPLATE, title=_TITLE)
    found = (
        TaskSection(part.title, " ".join(" ".join(_COMMENT.findall(part.body)).split()), _COMMENT.sub("", part.body))
        for part in _parts(text)
    )
    return TaskTemplate(text, tuple(found))


def _parts(text: str) -> list[Section]:
    """The highest headings below the title."""
    found = [section for section in sections(text) if section.level > 1 and _TITLE not in section.title]
    return [section for section in found if section.level == min(other.level for other in found)]


def _words(body: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _COMMENT.sub("", body).casefold()))


def _keys(title: str) -> set[str]:
    """What a heading is known by. `目标 (Final goal)` has two names."""
    if meaning_of(title) is Meaning.CRITERIA:
        return {"acceptance criteria"}
    names = (fold(part.replace("&", " and ")) for part in (title, *re.split(r"[(（/]", title)))
    return {_english().get(name, name) for name in names if name}


@cache
def _english() -> dict[str, str]:
    """The English name of each standard section, by its name in any language."""
    texts = ((bundled("templates") / language / TEMPLATE).read_text(encoding="utf-8") for language in LANGUAGES)
    rows = zip(*([fold(part.title) for part in _parts(text)] for text in texts), strict=True)
    return {name: row[0] for row in rows for name in row}
