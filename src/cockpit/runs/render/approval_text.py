"""What the person reads before approving an analysis or a plan, as Markdown. The decision comes first."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from cockpit.agents.access import Access
from cockpit.agents.launch import describe, missing
from cockpit.base.markdown import quoted
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.evidence.report import marks_line, summary_marks
from cockpit.plans.model import in_work_order
from cockpit.plans.remarks import remarks_on
from cockpit.project.paths import HARNESS_DIR, Project
from cockpit.project.settings import Settings, parse_settings
from cockpit.runs.approved_commands import agent_uses, design_is_ahead, unapproved
from cockpit.runs.model.audits import CODE_STAGES
from cockpit.runs.model.gates import AUDIT_NAMES, is_audited
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.agent_words import without_tags
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.audit_text import why_spared
from cockpit.runs.render.commands_text import commands_line, commands_sections
from cockpit.runs.render.ledger_text import audit_outcome
from cockpit.runs.render.phrases import duration

Sections = dict[str, Iterable[str]]
"""The lines under each title. A section with no lines is left out, and the title "" is no heading."""


class Approval:
    def __init__(self, project: Project, state: RunState, agreement: Agreement) -> None:
        self._project, self._state, self._agreement = project, state, agreement
        self._settings = parse_settings(agreement.settings_text)
        self._stage = Stage.ANALYZE if state.stage is Stage.CONFIRM else Stage.DESIGN
        self._runs_code = state.flow is not Flow.REVIEW
        self.news = unapproved(project, state, agreement)

    def decision(self, *, with_audit: bool = True) -> Sections:
        """What approving sets going, and what speaks against it."""
        lines = [self._effect(), *(self._audit() if with_audit else ())]
        if not self._runs_code:
            return {"": lines}
        lines.append(commands_line(self._state, self._agreement, self._settings, self.news))
        return {
            "": lines,
            tr("Warnings"): map(_item, _warnings(self._project, self._state, self._agreement, self._settings)),
        }

    def subject(self, *, with_document: bool) -> Sections:
        """What is to be approved, with nothing cut."""
        state = self._state
        body = state.documents[self._stage].body if with_document else ""
        is_asked_in_words = state.target.kind != "plan" and self._stage is Stage.ANALYZE
        return {
            tr("Your request"): [quoted(state.target.text)] if is_asked_in_words else (),
            tr("Your notes"): map(_item, state.notes),
            tr("Assumptions"): map(_item, state.assumptions),
            tr("Stories"): _stories(state, self._agreement) if self._runs_code else (),
            self._document_title(): [quoted(without_tags(body))],
        }

    def outlook(self) -> Sections:
        if not self._runs_code:
            return {}
        return {
            tr("Before any change"): _baseline(self._state) if self._settings.checks else (),
            tr("What to expect"): [*_estimate(self._state, self._agreement, self._settings), *self._branch()],
        }

    def commands(self) -> Sections:
        if not self._runs_code:
            return {}
        return {**commands_sections(self._state, self._agreement, self._settings, self.news)}

    def _effect(self) -> str:
        state, plan = self._state, self._agreement.plan
        if not self._runs_code:
            return tr("Approving ends the run with this analysis. No code is changed.")
        if plan is None or (state.stage is Stage.CONFIRM and not state.skips(Stage.DESIGN)):
            return tr("Approving starts the design. No code is changed until you approve its plan.")
        accepted = {story.id for story in state.accepted}
        count = sum(not (story.passes or story.id in accepted) for story in plan.stories)
        return trn(
            "Approving starts the work on {count} story.", "Approving starts the work on {count} stories.", count
        )

    def _branch(self) -> list[str]:
        if self._state.in_place:
            return [tr("The work is done in your own files.")]
        return [tr("The work goes on the branch {branch}.", branch=self._state.branch)]

    def _audit(self) -> Iterator[str]:
        state, document = self._state, self._state.documents[self._stage]
        if document.overridden:
            yield tr("You dismissed the audit: {reason}", reason=one_line(document.overridden))
        elif document.audit:
            yield tr("Audit: {outcome}", outcome=audit_outcome(state, document.audit))
        elif why := why_spared(state, self._stage):
            yield tr("Audit: {outcome}", outcome=why)

    def _document_title(self) -> str:
        if self._stage is Stage.DESIGN:
            name = tr("The design")
        else:
            name = tr("The diagnosis") if self._state.flow is Flow.FIX else tr("The analysis")
        return f"{name} ({HARNESS_DIR}/{FILES[self._stage]})"


def _item(text: str) -> str:
    return "- " + "\n  ".join(text.strip().split("\n"))


def _stories(state: RunState, agreement: Agreement) -> Iterator[str]:
    accepted = {story.id for story in state.accepted}
    for story in in_work_order(agreement.plan.stories if agreement.plan else ()):
        facts = [tr("priority {number}", number=story.priority)] if story.priority is not None else []
        facts += [tr("after {stories}", stories=", ".join(story.depends_on))] if story.depends_on else []
        facts += [tr("a refactoring, which needs no proof")] if story.refactoring else []
        if story.id in accepted or story.passes:
            facts.append(tr("accepted") if story.id in accepted else tr("ticked in the plan, so it will not run"))
        yield _item(f"**{story.id}** {story.title}" + (f" ({'; '.join(facts)})" if facts else ""))
        yield from (indent(_item(each.text), "  ") for each in story.criteria if not story.passes)
    if agreement.specs:
        yield _item(tr("Each story's brief also has {files}", files=", ".join(spec.path for spec in agreement.specs)))


def _warnings(project: Project, state: RunState, agreement: Agreement, settings: Settings) -> Iterator[str]:
    yield from (*remarks_on(agreement.plan), *agreement.plan.warnings) if agreement.plan else ()
    for name in dict.fromkeys(use.name for use in agent_uses(state, settings)):
        agent = settings.agents[name]
        if outage := missing(project, agent):
            yield f"{name}: {outage.detail}"
        if key := describe(agent, Access.WRITE).billed_key:
            yield tr("{agent} will bill the API key in {variable}, not a subscription.", agent=name, variable=key)


def _baseline(state: RunState) -> Iterator[str]:
    if state.baseline is None:
        yield tr("The checks are running while you read.")
        return
    yield marks_line(summary_marks(state.baseline))
    for check in state.baseline.checks:
        if known := check.known_failures:
            tests = one_line(", ".join(known))
            yield "- " + tr(
                "{check} fails already, which is not held against the work: {tests}", check=check.name, tests=tests
            )
    yield from (f"- {note}" for note in (*state.baseline.notes, state.baseline.unavailable) if note)


def _estimate(state: RunState, agreement: Agreement, settings: Settings) -> Iterator[str]:
    reviewer, verifier = (settings.agent_for(role) is not None for role in ("reviewer", "verifier"))
    ahead = AUDIT_NAMES.keys() - state.passed - {state.stage}
    audits = len({Stage.JUDGE if each in CODE_STAGES else each for each in ahead if is_audited(state, each)})
    fixed, each = design_is_ahead(state) + verifier + audits, reviewer + (not state.beside)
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
