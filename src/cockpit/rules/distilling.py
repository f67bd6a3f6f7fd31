"""Turn repeated mistakes into candidates."""

from collections.abc import Callable
from dataclasses import dataclass

from cockpit.agents.supervisor import never
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.yaml_files import suggestion
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import load_settings
from cockpit.rules.drafting import Case, draft_wordings
from cockpit.rules.editing import Editor, RuleEdit
from cockpit.rules.failure_classes import classify
from cockpit.rules.grouping import FEW, MistakeGroup, crowd, repeated, unanswered
from cockpit.rules.index import consult
from cockpit.rules.rule import CANDIDATE, Fields, stamp_of

_LATEST_MISTAKES = 5000
_KEPT_SOURCES = 20
_DRAFTS_PER_CALL = 10


@dataclass(frozen=True)
class Distilled:
    new: list[str]
    drafted: list[str]
    """The candidates, new or not, that the agent worded."""
    to_merge: list[str]
    agent_problem: str = ""


def usual_drafter(project: Project) -> str | None:
    """With no settings, no agent has been chosen for this project, and none is called."""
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
    crowded = new if len(new) > FEW else crowd(Editor(project).library.rules)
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
    wordings = draft_wordings(project, load_settings(project), agent, cases, should_stop)
    editor = Editor(project)
    untouched = [rule.rule_id for rule, _ in cases if rule.rule_id in wordings and editor.current(rule.rule_id) == rule]
    editor.save(RuleEdit([editor.edit(each, wordings[each] | {"drafted_by": agent}).drafts[0] for each in untouched]))
    return untouched
