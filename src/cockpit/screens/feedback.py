"""The feedback key, which every screen has."""

import asyncio
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

from textual.app import App

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.rules.feedback import acknowledgement, check_place, record_feedback
from cockpit.rules.index import latest_mistakes
from cockpit.screens.feed import RunFeed
from cockpit.widgets.dialogs import Field, Form
from cockpit.widgets.safe_text import BAD, QUIET, AnyText, plain

_LOOKED_AT, _SUGGESTED = 200, 6
_UNTAGGED = "feedback"
_MOST_FOUND = 50


async def give_feedback(app: App[Any], feed: RunFeed, tags: list[str], typed: dict[str, str]) -> str | None:
    """`typed` is what the form starts with. The result says what was recorded; None if the person backs out."""
    project, run = feed.project, feed.open_state
    paths = _Paths(project)
    intro: list[AnyText] = [tr("What went wrong? A mistake that is recorded twice can become a rule.")]
    intro += [plain(tr("Tags in use: {tags}", tags=", ".join(tags)), QUIET)] if tags else []
    fields = {
        "note": Field(tr("Note"), "", tr("what was wrong"), required="tag" not in typed),
        "tag": Field(tr("Tag"), "", tr("a word, such as paging"), complete=partial(_beginning_with, tags)),
        "place": Field(tr("File"), "", tr("path, or path:line"), complete=paths.complete, check=paths.problem),
        "rewritten": Field(tr("Rewrite"), "", tr("the code as it should be")),
    }
    problem: list[AnyText] = []
    while True:
        fields = {name: field._replace(value=typed.get(name, "")) for name, field in fields.items()}
        if (answer := await app.push_screen_wait(Form(tr("Feedback"), fields, [*intro, *problem]))) is None:
            return None
        typed, places = answer, [answer["place"]] if answer["place"] else []
        tag = typed["tag"] or _UNTAGGED
        record = partial(record_feedback, project, tag, typed["note"], places, rewritten=typed["rewritten"])
        try:
            hit = await asyncio.to_thread(record, session=run.id if run else "")
        except CockpitError as error:
            problem = [plain(f"✗ {error}", BAD)]
        else:
            return acknowledgement(hit)


class _Paths:
    """The file field's help."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def complete(self, typed: str) -> list[str]:
        """The names in the typed folder that begin so, or else the tracked files that have those letters anywhere."""
        folder, slash, start = typed.rpartition("/")
        found = []
        with suppress(OSError, ValueError), os.scandir(self._project.root / (folder + slash)) as entries:
            shown = (each for each in entries if each.name.startswith(start) and (start or each.name[0] != "."))
            found = sorted(f"{folder}{slash}{each.name}{'/' * each.is_dir()}" for each in shown)
        wanted = typed.casefold()
        return found or list(islice((file for file, folded in self._tracked if wanted in folded), _MOST_FOUND))

    def problem(self, place: str) -> str | None:
        try:
            check_place(self._project, place)
        except CockpitError as error:
            return str(error)
        return None

    @cached_property
    def _tracked(self) -> list[tuple[str, str]]:
        with suppress(CockpitError):
            return [(file, file.casefold()) for file in Git(self._project.root).fields("ls-files", "-z")]
        return []


def _beginning_with(words: Sequence[str], typed: str) -> list[str]:
    return [word for word in words if word.startswith(typed)]


def usual_tags(project: Project) -> list[str]:
    mistakes = latest_mistakes(project, _LOOKED_AT)
    return [tag for tag, _ in Counter(each.tag for each in mistakes).most_common(_SUGGESTED)]
