"""The feedback key, which every screen has."""

import asyncio
from collections import Counter
from functools import partial
from typing import Any

from textual.app import App

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.rules.feedback import acknowledgement, record_feedback
from cockpit.rules.index import consult
from cockpit.screens.feed import RunFeed
from cockpit.widgets.dialogs import Field, Form
from cockpit.widgets.safe_text import BAD, QUIET, AnyText, plain

_LOOKED_AT, _SUGGESTED = 200, 6


async def give_feedback(app: App[Any], feed: RunFeed, typed: dict[str, str]) -> str | None:
    """`typed` is what the form starts with. The result says what was recorded; None if the person backs out."""
    project, run = feed.project, feed.open_state
    tags = await asyncio.to_thread(_usual_tags, project)
    intro: list[AnyText] = [tr("What went wrong? A mistake that is recorded twice can become a rule.")]
    intro += [plain(tr("Tags in use: {tags}", tags=", ".join(tags)), QUIET)] if tags else []
    fields = {
        "tag": Field(tr("Tag"), "", tr("a word, such as paging"), required=True),
        "note": Field(tr("Note"), "", tr("what was wrong")),
        "place": Field(tr("File"), "", tr("path, or path:line")),
        "rewritten": Field(tr("Rewrite"), "", tr("the code as it should be")),
    }
    problem: list[AnyText] = []
    while True:
        fields = {name: field._replace(value=typed.get(name, "")) for name, field in fields.items()}
        if (answer := await app.push_screen_wait(Form(tr("Feedback"), fields, [*intro, *problem]))) is None:
            return None
        typed, places = answer, [answer["place"]] if answer["place"] else []
        record = partial(record_feedback, project, typed["tag"], typed["note"], places, rewritten=typed["rewritten"])
        try:
            hit = await asyncio.to_thread(record, session=run.id if run else "")
        except CockpitError as error:
            problem = [plain(f"✗ {error}", BAD)]
        else:
            return acknowledgement(hit)


def _usual_tags(project: Project) -> list[str]:
    mistakes = consult(project, lambda index: index.mistakes(_LOOKED_AT))
    return [tag for tag, _ in Counter(each.tag for each in mistakes).most_common(_SUGGESTED)]
