"""All that the person should see before answering a question, as Markdown that also reads well as plain text."""

import string
from collections.abc import Iterable, Iterator
from textwrap import indent

from cockpit.audit.report import drift_warning
from cockpit.base.markdown import quoted, verbatim
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask_credentials
from cockpit.evidence.judgement import Finding
from cockpit.evidence.report import marks_line, summary_marks
from cockpit.project.paths import Project
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.agent_words import without_tags
from cockpit.runs.render.approval_text import Approval, Sections
from cockpit.runs.render.artifacts import exceptions
from cockpit.runs.render.commands_text import roles_off
from cockpit.runs.render.defect_text import dispute_detail
from cockpit.runs.render.landing_text import landing_markdown
from cockpit.runs.render.ledger_text import audit_outcome, open_lines
from cockpit.runs.render.rejection import findings_text, indented
from cockpit.runs.render.summary import left_out_lines, outcome_lines, replacement_lines, unproven_lines

_IN_AN_AGENTS_WORDS = (Topic.ASKED, Topic.BLOCKED)


def question_details(project: Project, state: RunState, question: Question, *, in_full: bool = False) -> str:
    """Agents and commands that the person has approved before take one line, unless it is `in_full`."""
    held = state.held if question.topic is Topic.HELD else []
    told = "\n".join([question.detail, *(findings_text(story.attempts[-1].findings) for story in held)])
    found: Sections = {tr("Open findings"): open_lines(state, told)}
    replaced: Sections = {tr("Replaced"): replacement_lines(state)}
    detail: Sections = {"": [_detail(question)]}
    if question.agreement:
        approval = Approval(project, state, question.agreement)
        commands = approval.commands() if in_full or approval.news else {}
        subject = approval.subject(with_document=True)
        return _markdown(detail, approval.decision(), found, subject, approval.outlook(), replaced, commands)
    if question.topic is Topic.REVIEW:
        return _markdown(detail, {"": [_ending(state)]}, found, _final_review(project, state), replaced)
    asked: Sections = {tr("Questions"): _choices(question)}
    for story in held:
        asked[f"{story.id} {one_line(story.story.title)}"] = _findings(story.attempts[-1].findings)
    if question.topic is Topic.BLOCKED and question.story and (shown := state.shown_defects(question.story)):
        asked[tr("Is the test right?")] = [dispute_detail(shown)]
    return _markdown(detail, asked, found, replaced)


def approval_terms(project: Project, state: RunState) -> str:
    """For a screen that shows the document, its audit and the findings itself. Empty for any other question."""
    if not (state.question and state.question.agreement):
        return ""
    approval = Approval(project, state, state.question.agreement)
    commands = approval.commands() if approval.news else {}
    replaced: Sections = {tr("Replaced"): replacement_lines(state)}
    decision = {title or tr("If you approve"): lines for title, lines in approval.decision(with_audit=False).items()}
    return _markdown(decision, approval.subject(with_document=False), approval.outlook(), replaced, commands)


def agents_and_commands(project: Project, state: RunState) -> str:
    """The detail behind an approval's one line. Empty for any other question."""
    agreement = state.question and state.question.agreement
    return _markdown(Approval(project, state, agreement).commands()) if agreement else ""


def _markdown(*groups: Sections) -> str:
    bodies = ((title, "\n".join(lines)) for group in groups for title, lines in group.items())
    return mask_credentials("\n\n".join(f"## {title}\n{body}" if title else body for title, body in bodies if body))


def _detail(question: Question) -> str:
    """Anything longer than a line that no agent wrote is a program's output, or quotes some."""
    if question.topic in _IN_AN_AGENTS_WORDS:
        return quoted(without_tags(question.detail))
    if question.topic is Topic.FAILED or "\n" not in question.detail.strip():
        return question.detail
    return verbatim(question.detail.strip("\n"))


def _choices(question: Question) -> Iterator[str]:
    for number, choice in enumerate(question.choices, 1):
        yield f"{number}. {choice.text}"
        for index, (letter, option) in enumerate(zip(string.ascii_uppercase, choice.options, strict=False)):
            yield f"   {letter}. {option}" + (f" ({tr('default')})" if index == choice.default else "")


def _findings(findings: Iterable[Finding]) -> Iterator[str]:
    """The evidence is code or a program's output, so it is not read as Markdown."""
    for finding in findings:
        yield findings_text([finding.with_evidence("")])
        if evidence := "\n".join(line.removeprefix("    ") for line in indented(finding.evidence)):
            yield indent(verbatim(evidence), "  ")


def _ending(state: RunState) -> str:
    if state.in_place:
        return tr("Approving ends the run. The work stays in your files, uncommitted.")
    return tr("Approving ends the run. The work stays on {branch} until you merge it.", branch=state.branch)


def _final_review(project: Project, state: RunState) -> Sections:
    return {
        tr("Exceptions made"): (f"- {line}" for line in exceptions(state)),
        tr("Evidence"): _final_evidence(state),
        tr("The change"): outcome_lines(project, state, with_files=False),
        tr("What lands"): [landing_markdown(project, state), *left_out_lines(state)],
        tr("Unproven lines"): [verbatim("\n".join(unproven_lines(project, state)))],
    }


def _final_evidence(state: RunState) -> Iterator[str]:
    if state.verification:
        yield marks_line(summary_marks(state.verification.judgement))
    if (audit := state.documents[Stage.JUDGE].audit) and not state.documents[Stage.JUDGE].overridden:
        yield tr("Audit: {outcome}", outcome=audit_outcome(state, audit))
    if alarmed := next((a for d in state.documents.values() for a in d.audits if a.drift), None):
        calibrated = state.visit.calibrated
        cleared = (
            tr("It then found a planted defect.") if calibrated else tr("If you approve, you vouch for its reports.")
        )
        yield f"! {drift_warning(alarmed.auditor)} {cleared}"
    yield from roles_off(state.settings)
