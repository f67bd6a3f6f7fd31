"""Have an agent word the candidates. What it says of the code is a claim, and is looked up."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cockpit.agents.access import Access
from cockpit.agents.exchange import Request
from cockpit.agents.launch import ask
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.json_answers import last_json_object
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.quotes import find_quote
from cockpit.project.paths import Project
from cockpit.project.settings import Settings
from cockpit.project.templates import render
from cockpit.rules.failure_classes import CLASSES
from cockpit.rules.mistakes import Mistake
from cockpit.rules.pattern_trial import matched_line
from cockpit.rules.rule import Fields, Rule

Case = tuple[Rule, Sequence[Mistake]]

_SHOWN_MISTAKES = 4


def draft_wordings(
    project: Project, settings: Settings, agent: str, cases: Sequence[Case], should_stop: Callable[[], bool]
) -> dict[str, Fields]:
    """One call for all. A candidate that the agent gave no usable wording is left out."""
    prompt = render(
        project,
        "prompts/distiller.md",
        groups=[{"rule": rule, "mistakes": mistakes[-_SHOWN_MISTAKES:]} for rule, mistakes in cases],
        classes={name: [tr(text) for text in kind[:4]] for name, kind in CLASSES.items()},
    )
    with tempfile.TemporaryDirectory(prefix="cockpit-distill-") as room:
        logs = project.state_dir / "distilling"
        request = Request("distiller", prompt, Access.BLIND, Path(room), logs, settings.limits.attempt_seconds)
        reply = ask(project, settings.agents[agent], request, should_stop=should_stop)
    if reply.ending == "stopped":
        raise Stopped
    if reply.ending != "finished":
        raise CockpitError(one_line(reply.detail))
    answer = last_json_object(reply.answer, "rules", "action") or {}
    drafts = answer.get("rules", [answer])
    worded = {}
    for position, draft in enumerate(drafts if isinstance(drafts, list) else [], 1):
        number = str(draft.get("group", position)) if isinstance(draft, dict) else ""
        if number.isdecimal() and 0 < int(number) <= len(cases):
            rule, mistakes = cases[int(number) - 1]
            if fields := _believed(draft, mistakes):
                worded[rule.rule_id] = fields
    if not worded:
        raise CockpitError(tr("its answer holds no rule"))
    return worded


def _believed(draft: dict[str, Any], mistakes: Sequence[Mistake]) -> Fields | None:
    said = {key: value for key, value in draft.items() if isinstance(value, str) and value.strip()}
    if not said.keys() >= {"condition", "action", "reason"}:
        return None
    fields: Fields = {key: one_line(said[key], 400) for key in ("condition", "action", "reason")}
    if said.get("class") in CLASSES:
        fields["class"] = said["class"]
    record = "\n".join(f"{each.text}\n{each.code}" for each in mistakes)
    if find_quote(record, example := said.get("counter_example", "")):
        fields["counter_example"] = example
    with suppress(CockpitError):  # no regular expression, slow, or beside the point
        if "pattern" in said and matched_line(said["pattern"], [each.code for each in mistakes]):
            fields["pattern"] = said["pattern"]
    if isinstance(symbols := draft.get("symbols"), list):
        fields["symbols"] = [name for name in symbols if isinstance(name, str) and name.strip() and name in record]
    return fields
