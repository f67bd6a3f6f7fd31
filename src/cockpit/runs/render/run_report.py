"""A run's evidence as Markdown for a pull request."""

import re
from collections.abc import Iterator

from cockpit.audit import report as audits
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.evidence import report as evidence
from cockpit.evidence.report import SIGNS, escaped, line_marks, summary_marks, unproven_markdown
from cockpit.git.gateway import Git
from cockpit.project.archive import is_archived
from cockpit.project.paths import Project
from cockpit.runs.discarded_text import DiscardedText
from cockpit.runs.landing_contents import changed_files
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import Attempt, RunState, StoryState
from cockpit.runs.render.audit_text import spared_lines
from cockpit.runs.render.commands_text import roles_off
from cockpit.runs.render.ledger_text import audit_outcome, origin
from cockpit.runs.render.phrases import VERDICT_WORDS, cost, duration, stage_label, status_word
from cockpit.runs.render.record import record_head
from cockpit.runs.render.run_proof import proof_of_run
from cockpit.runs.render.run_words import flow_name
from cockpit.runs.render.summary import how_to_read

_LISTED_FILES = 200


def run_report(project: Project, state: RunState) -> str:
    head = record_head(state)
    sections = {
        tr("What was done"): "\n".join(f"- {_text(line)}" for line in head.done),
        tr("Open findings"): "\n".join(map(_finding, open_findings(state))),
        tr("Exceptions made"): "\n".join(f"- {_text(line)}" for line in head.deviated),
        tr("Changed lines"): _lines(project, state),
        tr("Stories"): "\n\n".join("\n".join(_story(state, story)) for story in state.in_order()),
        tr("Verification"): _verification(state),
        tr("Blind audit"): "\n\n".join(_audits(state)),
        tr("Files"): "\n".join(_files(project, state)),
    }
    blocks = ["<!-- cockpit report 1 -->", f"## {_text(state.target.title)}", *_opening(state)]
    blocks += [f"### {title}\n\n{body}" for title, body in sections.items() if body]
    text = DiscardedText(Git(project.root), state).left_out_of("\n\n".join(blocks))
    return mask(printable(text)).replace(f"{project.root}/", "") + "\n"


def answers(story: StoryState, attempt: Attempt | None) -> list[tuple[str, bool | None, str]]:
    """Each criterion, whether the reviewer found it met (None if none was asked), and the evidence or the reason."""
    review = attempt.judged.review if attempt and attempt.judged else None
    if review:
        return [(each.text, each.met, each.evidence if each.met else each.reason) for each in review.criteria]
    return [(each.text, None, "") for each in story.story.criteria]


def _text(text: str) -> str:
    """Masked first: escaping would split a secret, and hide it from the mask."""
    return escaped(mask(text))


def _finding(found: LedgerEntry) -> str:
    facts = ", ".join(filter(None, (found.id, origin(found), one_line(found.place))))
    return f"- {_text(one_line(found.title, 300))} ({_text(facts)})"


def _opening(state: RunState) -> Iterator[str]:
    if state.stage is Stage.DONE:
        if state.flow is Flow.REVIEW:
            yield _text(how_to_read(state))
        unread = tr("Unreviewed: no person has read this change.")
        yield tr("A person reviewed this change.") if state.reviewed else unread
    elif state.stage is Stage.ABORT:
        yield tr("The run was aborted.")
    else:
        waiting = _text(state.question.summary) if state.question else ""
        yield f"{tr('Not finished: the run is at {stage}.', stage=stage_label(state.stage))} {waiting}".rstrip()
    facts = [tr("Run: {run}, {flow}", run=state.id, flow=flow_name(state.flow)), duration(state.seconds)]
    facts += filter(None, [cost(list(state.spending.values()))] if state.spending else [])
    facts += [f"{state.base[:10]}..{state.head[:10]}"] if state.base and state.head else []
    facts += roles_off(state.settings)
    yield " · ".join(facts)


def _story(state: RunState, story: StoryState) -> Iterator[str]:
    commit = f" {story.commit[:10]}" if story.commit else ""
    yield f"**{_text(f'{story.id} {story.story.title}')}** ({_text(status_word(state, story))}{commit})\n"
    for text, met, why in answers(story, story.last):
        proof = tr("no reviewer judged it") if met is None else _text(one_line(why, 300))
        yield f"- {SIGNS['off' if met is None else 'good' if met else 'bad']} {_text(text)}: {proof}"
    if story.last and story.last.judged:
        marks = [f"{SIGNS[mark]} {_text(label)}" for mark, label in summary_marks(story.last.judged.judgement)]
        yield f"- {tr('Evidence')}: {', '.join(marks)}"
    if story.attempts:
        tries = [f"{_text(a.agent)} ({tr(VERDICT_WORDS[a.verdict]) if a.verdict else '…'})" for a in story.attempts]
        yield f"- {trn('{count} attempt', '{count} attempts', len(tries))}: {', '.join(tries)}"


def _lines(project: Project, state: RunState) -> str:
    proof = proof_of_run(Git(project.root), state)
    marks = "\n".join(f"- {SIGNS[mark]} {label}" for mark, label in line_marks(proof))
    return f"{marks}\n\n{unproven_markdown(proof)}".strip()


def _verification(state: RunState) -> str:
    if state.skips(Stage.VERIFY):
        return ""
    if state.verification is None:
        return tr("The final checks have not run.")
    return evidence.as_markdown(state.verification.judgement).removeprefix("### cockpit · ")


def _audits(state: RunState) -> Iterator[str]:
    """The last round of each stage, folded."""
    for stage, document in state.documents.items():
        if document.audits:
            report = document.audits[-1]
            body = re.sub(r"(?m)^## (.*)", r"**\1**", audits.as_markdown(report).split("\n\n", 2)[2])
            outcome = audit_outcome(state, report) if report.grade else tr("unavailable")
            alarm = f" ! {_text(audits.drift_warning(report.auditor))}" if report.drift else ""
            yield f"<details><summary>{stage_label(stage)}: {outcome}{alarm}</summary>\n\n" + body.strip().replace(
                "@", "@\u200b"
            )
            yield "</details>"
    yield from spared_lines(state)


def _files(project: Project, state: RunState) -> Iterator[str]:
    if not (state.base and state.head):
        return
    folder = state.settings.archive_folder
    files = [each for each in changed_files(Git(project.root), state) if not is_archived(each.path, folder)]
    for file in files[:_LISTED_FILES]:
        yield f"- {file.letter} {escaped(file.path)} (+{file.added} -{file.removed})"
    if len(files) > _LISTED_FILES:
        yield f"- … (+{len(files) - _LISTED_FILES})"
