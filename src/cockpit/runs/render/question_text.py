"""All that the person should see before answering a question."""

import re
import string
from collections.abc import Iterable, Iterator

from cockpit.agents.access import Access
from cockpit.agents.launch import describe, missing
from cockpit.audit.report import drift_warning
from cockpit.base.markdown import sections
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask_credentials
from cockpit.evidence.report import SIGNS, summary_marks
from cockpit.plans.model import in_work_order
from cockpit.project.paths import HARNESS_DIR, Project
from cockpit.project.settings import Role, Settings, parse_settings
from cockpit.runs.model.audits import CODE_STAGES
from cockpit.runs.model.gates import AUDIT_NAMES, is_audited
from cockpit.runs.model.questions import Agreement, Question, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES, exceptions
from cockpit.runs.render.audit_text import why_spared
from cockpit.runs.render.defect_text import dispute_detail
from cockpit.runs.render.ledger_text import audit_outcome, open_lines
from cockpit.runs.render.phrases import duration
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.render.summary import outcome_lines, replacement_lines, unproven_lines

_BULLET = re.compile(r"(?:^|\s*\n)\s*[-*] +")
_ACCESS: dict[Role, Access] = {
    "designer": Access.READ,
    "reviewer": Access.READ,
    "verifier": Access.READ,
    "auditor": Access.BLIND,
}


def question_details(project: Project, state: RunState, question: Question, *, with_findings: bool = True) -> str:
    """Markdown that also reads well as plain text."""
    parts: dict[str, Iterable[str]] = {}
    if question.choices:
        parts[tr("Questions")] = _choices(question)
    if question.agreement:
        parts |= _approval(project, state, question.agreement)
    if held := state.held if question.topic is Topic.HELD else []:
        parts = {story.id: [findings_text(story.attempts[-1].findings)] for story in held}
    if question.topic is Topic.BLOCKED and question.story and (shown := state.shown_defects(question.story)):
        parts[tr("Is the test right?")] = [dispute_detail(shown)]
    if question.topic is Topic.REVIEW:
        parts |= {
            tr("The change"): outcome_lines(project, state),
            tr("Evidence"): _final_evidence(state),
            tr("Unproven lines"): unproven_lines(project, state),
            tr("Not by the book"): (f"- {line}" for line in exceptions(state)),
        }
    parts[tr("Replaced")] = replacement_lines(state)
    told = "\n".join([question.detail, *(findings_text(story.attempts[-1].findings) for story in held)])
    found = {tr("Open findings"): open_lines(state, told) if with_findings else []}
    parts = parts | found if held or question.choices else found | parts  # what is asked comes first
    blocks = [f"## {title}\n{body}" for title, lines in parts.items() if (body := "\n".join(lines))]
    return mask_credentials("\n\n".join(filter(None, [question.detail, *blocks])))


def _choices(question: Question) -> Iterator[str]:
    for number, choice in enumerate(question.choices, 1):
        yield f"{number}. {choice.text}"
        for index, (letter, option) in enumerate(zip(string.ascii_uppercase, choice.options, strict=False)):
            yield f"   {letter}. {option}" + (f" ({tr('default')})" if index == choice.default else "")


def _approval(project: Project, state: RunState, agreement: Agreement) -> dict[str, Iterable[str]]:
    settings = parse_settings(agreement.settings_text)
    stage = Stage.ANALYZE if state.stage is Stage.CONFIRM else Stage.DESIGN
    parts: dict[str, Iterable[str]] = {
        f"{HARNESS_DIR}/{FILES[stage]}": _section_openings(state, stage),
        tr("Your notes"): (f"- {note}" for note in state.notes),
        tr("Assumptions"): (f"- {text}" for text in state.assumptions),
    }
    if state.flow is Flow.REVIEW:
        return parts
    return parts | {
        tr("Stories, on the branch {branch}", branch=state.branch): _stories(state, agreement),
        tr("Warnings"): (f"- {text}" for text in _warnings(project, state, agreement, settings)),
        tr("Agents"): _agents(state, settings),
        tr("Commands that will run"): _commands(state, agreement, settings),
        tr("Before any change"): _baseline(state) if settings.checks else (),
        tr("What to expect"): _estimate(state, agreement, settings),
    }


def _section_openings(state: RunState, stage: Stage) -> Iterator[str]:
    """The start of each section, so that the document fits on one screen."""
    document = state.documents[stage]
    found = sections(document.body)
    for section in found:
        if section.level == found[0].level:
            yield f"- {section.title}: {one_line(_BULLET.sub('; ', section.body.strip()).removeprefix('; '), 150)}"
    if document.overridden:
        yield tr("{stage}: audit overridden ({why})", stage=stage, why=one_line(document.overridden))
    elif document.audit:
        yield tr("Audit: {outcome}", outcome=audit_outcome(state, document.audit))
    elif why := why_spared(state, stage):
        yield f"{stage}: {why}"


def _stories(state: RunState, agreement: Agreement) -> Iterator[str]:
    accepted = {story.id for story in state.accepted}
    for story in in_work_order(agreement.plan.stories if agreement.plan else ()):
        facts = [tr("priority {number}", number=story.priority)] if story.priority is not None else []
        facts += [tr("after {stories}", stories=", ".join(story.depends_on))] if story.depends_on else []
        facts += [tr("a refactoring, which needs no proof")] if story.refactoring else []
        if story.id in accepted or story.passes:
            facts.append(tr("accepted") if story.id in accepted else tr("ticked, unverified: it will not run"))
        yield f"- {one_line(f'{story.id} {story.title}')}" + (f" ({'; '.join(facts)})" if facts else "")
        yield from (f"  - {one_line(each.text)}" for each in story.criteria if not story.passes)


def _warnings(project: Project, state: RunState, agreement: Agreement, settings: Settings) -> Iterator[str]:
    yield from agreement.plan.warnings if agreement.plan else ()
    for name in dict.fromkeys(name for name, _ in _parts_by_agent(state, settings)):
        agent = settings.agents[name]
        if outage := missing(project, agent):
            yield f"{name}: {outage.detail}"
        if key := describe(agent, Access.WRITE).billed_key:
            yield tr("{agent} will bill the API key in {variable}, not a subscription.", agent=name, variable=key)


def _parts_by_agent(state: RunState, settings: Settings) -> dict[tuple[str, Access], list[str]]:
    """The parts that each agent plays, by the access that they need."""
    parts: dict[tuple[str, Access], list[str]] = {}
    ladder = [(rung.agent, f"{'router ' if rung.router else ''}×{rung.attempts}") for rung in settings.rungs]
    for name, part in [(state.first_agent, ""), *ladder]:
        if name in settings.agents and not state.beside:
            parts.setdefault((name or "", Access.WRITE), []).append(part or tr("first"))
    for role, access in _ACCESS.items():
        if (name := settings.agent_for(role)) and (role != "designer" or _design_is_ahead(state)):
            parts.setdefault((name, access), []).append(role)
    return parts


def _agents(state: RunState, settings: Settings) -> Iterator[str]:
    for (name, access), parts in _parts_by_agent(state, settings).items():
        description = describe(settings.agents[name], access)
        yield f"- {name} ({', '.join(parts)}): {description.permissions}; {description.caveat}".removesuffix("; ")
        yield f"  $ {description.command}"
    if off := [role for role in _ACCESS if settings.agent_for(role) is None]:
        yield "- " + tr("Off: {roles}", roles=", ".join(off))


def _commands(state: RunState, agreement: Agreement, settings: Settings) -> Iterator[str]:
    if state.opened.worktree and settings.worktree.setup:
        yield f"- setup: $ {settings.worktree.setup}"
    for check in settings.checks:
        yield f"- {check.name}{'' if check.cwd == '.' else f' ({check.cwd})'}: $ {check.run}"
    for story in agreement.plan.stories if agreement.plan else ():
        yield from (f"- {story.id}: $ {criterion.command}" for criterion in story.criteria if criterion.command)
    if not state.in_place:
        yield "- " + tr("git commit, with this repository's hooks")


def _baseline(state: RunState) -> Iterator[str]:
    if state.baseline is None:
        yield tr("The checks are running while you read.")
        return
    yield "  ".join(f"{SIGNS[mark]} {text}" for mark, text in summary_marks(state.baseline))
    for check in state.baseline.checks:
        if known := check.known_failures:
            tests = one_line(", ".join(known))
            yield "- " + tr("{check} fails already, which rejects nobody: {tests}", check=check.name, tests=tests)
    yield from (f"- {note}" for note in (*state.baseline.notes, state.baseline.unavailable) if note)


def _estimate(state: RunState, agreement: Agreement, settings: Settings) -> Iterator[str]:
    reviewer, verifier = (settings.agent_for(role) is not None for role in ("reviewer", "verifier"))
    ahead = AUDIT_NAMES.keys() - state.passed - {state.stage}
    audits = len({Stage.JUDGE if each in CODE_STAGES else each for each in ahead if is_audited(state, each)})
    fixed, each = _design_is_ahead(state) + verifier + audits, reviewer + (not state.beside)
    seconds = sum(check.seconds for check in state.baseline.checks) if state.baseline else None
    if agreement.plan is None:
        message = translatable("{fixed} agent calls, and {each} more for each story, if nothing is sent back.")
        yield tr(message, fixed=fixed, each=each)
        return
    count = sum(not story.passes for story in agreement.plan.stories)
    calls = fixed + each * count
    yield trn("{count} agent call, if nothing is sent back.", "{count} agent calls, if nothing is sent back.", calls)
    if seconds is not None and settings.checks:
        yield tr("Up to about {time} of checks.", time=duration(max(1, seconds * (3 * count + 1))))


def _design_is_ahead(state: RunState) -> bool:
    return state.stage is Stage.CONFIRM and not state.skips(Stage.DESIGN) and not state.beside


def _final_evidence(state: RunState) -> Iterator[str]:
    if state.verification:
        yield "  ".join(f"{SIGNS[mark]} {text}" for mark, text in summary_marks(state.verification.judgement))
    if (audit := state.documents[Stage.JUDGE].audit) and not state.documents[Stage.JUDGE].overridden:
        yield tr("Audit: {outcome}", outcome=audit_outcome(state, audit))
    if alarmed := next((a for d in state.documents.values() for a in d.audits if a.drift), None):
        calibrated = state.visit.calibrated
        cleared = tr("It then found a planted defect.") if calibrated else tr("Approving confirms its reports.")
        yield f"! {drift_warning(alarmed.auditor)} {cleared}"
    if off := [role for role in _ACCESS if state.settings.agent_for(role) is None]:
        yield tr("Off: {roles}", roles=", ".join(off))
