"""Turn repeated mistakes into candidate rules, and have an agent word them."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.agents.access import Access
from cockpit.agents.exchange import Request
from cockpit.agents.launch import ask
from cockpit.agents.supervisor import never
from cockpit.base.agent_answers import find_quote, last_json_object
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.yaml_files import suggestion
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import load_settings
from cockpit.project.templates import render
from cockpit.rules.editing import Editor, RuleEdit
from cockpit.rules.failure_classes import CLASSES, classify
from cockpit.rules.grouping import FEW, MistakeGroup, candidates_to_merge, repeated, unanswered
from cockpit.rules.index import consult
from cockpit.rules.mistakes import Mistake
from cockpit.rules.pattern_trial import matched_line
from cockpit.rules.rule import CANDIDATE, Fields, Rule, stamp_of

Case = tuple[Rule, Sequence[Mistake]]
_LATEST_MISTAKES = 5000
_KEPT_SOURCES = 20
_SHOWN_MISTAKES = 4
_DRAFTS_PER_CALL = 10


class Distilled(NamedTuple):
    new: list[str]
    drafted: list[str]
    """The candidates, new or not, that the agent worded."""
    to_merge: list[str]
    agent_problem: str


def usual_drafter(project: Project) -> str | None:
    """The agent that words candidates. None in a project with no settings, where no agent has been chosen."""
    return load_settings(project).agent_for("analyzer") if (project.root / SETTINGS_FILE).exists() else None


def distill(project: Project, agent: str | None, should_stop: Callable[[], bool] = never) -> Distilled:
    """The candidates are saved before the agent is asked, so its failure loses none."""
    if agent and agent not in (agents := list(load_settings(project).agents)):
        raise CockpitError(tr("no agent `{name}` under `agents`; {hint}", name=agent, hint=suggestion(agent, agents)))
    new = _propose(project)
    drafted, problem = [], ""
    try:
        drafted = _draft(project, agent, should_stop) if agent else []
    except CockpitError as error:
        problem = tr("{agent} drafted nothing: {cause}", agent=agent, cause=error)
    crowded = new if len(new) > FEW else candidates_to_merge(Editor(project).library.rules)
    return Distilled(new, drafted, crowded, problem)


def unworded(project: Project) -> list[Case]:
    """The candidates that an agent's next call would word."""
    waiting = [rule for rule in Editor(project).library.rules if rule.status == CANDIDATE and not rule.is_worded]
    cases: list[Case] = consult(project, lambda index: [(rule, index.sources(rule)) for rule in waiting])
    return [case for case in cases if case[1]][:_DRAFTS_PER_CALL]


def _propose(project: Project) -> list[str]:
    if not (groups := repeated(consult(project, lambda index: index.mistakes(_LATEST_MISTAKES)))):
        return []
    with locked(project.state_dir / "distill.lock"):
        editor = Editor(project)
        drafts = [editor.propose(_fields(group)).drafts[0] for group in unanswered(groups, editor.library.rules)]
        editor.save(RuleEdit(drafts))
    return [draft.rule.rule_id for draft in drafts]


def _fields(group: MistakeGroup) -> Fields:
    latest = group.mistakes[-_KEPT_SOURCES:]
    return {
        "tag": group.tag,
        "scope": group.scope,
        "class": classify(latest),
        "summary": group.summary,
        "counter_example": next((each.code.strip() for each in reversed(latest) if each.code), ""),
        "trigger_count": len(group.mistakes),
        "last_hit": stamp_of(latest[-1].ts),
        "source_session": list(dict.fromkeys(each.session for each in latest if each.session)),
        "source_events": [each.ref for each in latest],
    }


def _draft(project: Project, agent: str, should_stop: Callable[[], bool]) -> list[str]:
    if not (cases := unworded(project)):
        return []
    wordings = _ask_for_wordings(project, agent, cases, should_stop)
    editor = Editor(project)
    untouched = [rule.rule_id for rule, _ in cases if rule.rule_id in wordings and editor.current(rule.rule_id) == rule]
    editor.save(RuleEdit([editor.edit(each, wordings[each] | {"drafted_by": agent}).drafts[0] for each in untouched]))
    return untouched


def _ask_for_wordings(project: Project, agent: str, cases: list[Case], stop: Callable[[], bool]) -> dict[str, Fields]:
    """One call words them all. A candidate that the agent gave no usable wording is left out."""
    settings = load_settings(project)
    groups = [{"rule": rule, "mistakes": mistakes[-_SHOWN_MISTAKES:]} for rule, mistakes in cases]
    classes = {name: [tr(text) for text in kind[:4]] for name, kind in CLASSES.items()}
    prompt = render(project, "prompts/distiller.md", groups=groups, classes=classes)
    with tempfile.TemporaryDirectory(prefix="cockpit-distill-") as folder:
        logs = project.state_dir / "distilling"
        request = Request("distiller", prompt, Access.BLIND, Path(folder), logs, settings.limits.attempt_seconds)
        reply = ask(project, settings.agents[agent], request, should_stop=stop)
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
            if fields := _checked_fields(draft, mistakes):
                worded[rule.rule_id] = fields
    if not worded:
        raise CockpitError(tr("its answer holds no rule"))
    return worded


def _checked_fields(draft: dict[str, Any], mistakes: Sequence[Mistake]) -> Fields | None:
    """What the agent says of the code is a claim: it is kept only if the recorded mistakes bear it out."""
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
