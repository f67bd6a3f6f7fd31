"""A run as the commands print it: its status as JSON and as text, and a few lines for each new entry."""

from collections import Counter
from dataclasses import asdict
from typing import NamedTuple, get_args

from cockpit.audit.report import headline
from cockpit.base.markdown import verbatim
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Judgement, LineProof, LineState
from cockpit.evidence.line_report import most_telling, passages
from cockpit.evidence.report import marks_line, summary_marks
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.runs.ledger import open_findings
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import ANSWERS, Topic
from cockpit.runs.model.role_use import use_by_role
from cockpit.runs.model.stages import PIPELINE, Move, Stage
from cockpit.runs.model.state import Attempt, RunState, StoryState, StoryStatus
from cockpit.runs.render.harness_folder import baton_claim, mode
from cockpit.runs.render.ledger_text import entry_json
from cockpit.runs.render.phrases import VERDICT_WORDS, clock_time, next_action, stage_label, stage_mark, ways_to_answer
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.run_words import role_name
from cockpit.runs.render.summary import how_to_read, summary_text


def status_json(project: Project, state: RunState | None) -> dict[str, object]:
    if state is None:
        return {"state": Stage.START, "run": None, "branch": None, "waiting": None, "stories": []}
    question = state.question
    return {
        "state": state.stage,
        "run": state.id,
        "title": state.target.title,
        "target": state.target.path,
        "flow": state.flow,
        "mode": mode(state),
        "beside": state.beside,
        "baton_claim": baton_claim(project, state),
        "branch": state.branch,
        "folder": state.opened.root,
        "running": lock_holder(project) is not None,
        "waiting": question.summary if question else None,
        "question": question
        and {
            "topic": question.topic,
            "story": question.story,
            "detail": question_details(project, state, question, in_full=True),
            "answers": ANSWERS[question.topic],
        },
        "open_findings": [entry_json(each) for each in open_findings(state)],
        "stages": {stage: stage_mark(state, stage) for stage in PIPELINE},
        "repairs": {stage: state.repairs[stage] for stage in PIPELINE},
        "roles": {role: state.settings.agent_for(role) or "off" for role in ("reviewer", "verifier", "auditor")},
        "stories": [_story(story) for story in state.stories.values()],
        "spending": {agent: spent._asdict() for agent, spent in state.spending.items()},
        "calls_by_role": {role: asdict(used) for role, used in use_by_role(state).items()},
        "unaudited": {stage: document.spared for stage, document in state.documents.items() if document.spared},
        "replaced": [each.model_dump(mode="json") for each in state.replaced],
        "reviewed": state.reviewed,
        "merged_into": state.merged_into,
        "pull_request": state.landing.pr_url,
    }


def status_text(project: Project, state: RunState | None, *, in_full: bool = False) -> str:
    if state is None:
        return tr("No run yet. `cockpit run TARGET` starts one.")
    if state.question and not state.parked:
        return question_text(project, state, in_full=in_full)
    text = summary_text(project, state)
    if state.closed:
        return text
    needs_runner = not (lock_holder(project) or state.awaiting or state.parked)
    idle = " " + tr("Nothing is working on this run; `cockpit run` goes on.") if needs_runner else ""
    return f"{text}\n\n{next_action(state)}{idle}\n{baton_claim(project, state) or ''}".strip()


class QuestionParts(NamedTuple):
    title: str
    details: str
    ways: list[str]
    """The commands that answer it, in columns."""

    @property
    def heading(self) -> str:
        return f"# {self.title}"

    @property
    def markdown(self) -> str:
        return f"{self.heading}\n{self.details}"

    @property
    def ways_markdown(self) -> str:
        return verbatim("\n".join(self.ways))


def question_parts(project: Project, state: RunState, *, in_full: bool = False) -> QuestionParts:
    question = state.question
    assert question
    diffs = "\n".join(_diffs_to_read(state, question.topic))
    details = "\n\n".join(filter(None, [question_details(project, state, question, in_full=in_full), diffs]))
    title = f"{stage_label(state.stage)}: {question.summary}"
    return QuestionParts(title, details, ways_to_answer(state, question.topic))


def question_text(project: Project, state: RunState, *, in_full: bool = False) -> str:
    title, details, ways = question_parts(project, state, in_full=in_full)
    return "\n\n".join(filter(None, [title, details, "\n".join(ways)]))


def _diffs_to_read(state: RunState, topic: Topic) -> list[str]:
    """The pane shows these; a terminal needs the command."""
    if topic in (Topic.REVIEW, Topic.DOUBT):
        return [how_to_read(state)]
    stories = {Topic.HELD: state.held, Topic.LADDER: [state.active_story] if state.active_story else []}
    return [
        f"{story.id}  " + tr("Read it: git diff {range}", range=f"{last.base[:10]} {last.worked.tree[:10]}")
        for story in stories.get(topic, ())
        if (last := story.last) and last.worked
    ]


def _story(story: StoryState) -> dict[str, object]:
    return {
        "id": story.id,
        "title": mask(story.story.title),
        "passes": story.status is StoryStatus.ACCEPTED,
        "standing": story.status,
        "commit": story.commit,
        "attempts": [_attempt(attempt) for attempt in story.attempts],
    }


def _attempt(attempt: Attempt) -> dict[str, object]:
    judged = attempt.judged
    return {
        "agent": attempt.agent,
        "verdict": attempt.verdict,
        "router": attempt.started.router,
        "ref": attempt.worked.ref if attempt.worked else None,
        "cost_usd": attempt.reply.cost_usd if attempt.reply else None,
        "unavailable": judged.judgement.unavailable if judged else None,
        "findings": [finding.model_dump(mode="json", exclude={"content"}) for finding in attempt.findings],
        "proof": _line_counts(judged.judgement.proof) if judged and judged.judgement.proof else None,
        "excused": [each.model_dump(mode="json") for each in judged.excused] if judged else [],
    }


def _line_counts(proof: LineProof) -> dict[str, object]:
    states = Counter(line.state for line in proof.lines)
    return {"complete": proof.complete} | {state: states[state] for state in get_args(LineState)}


_SHOWN_FINDINGS = 4
_WAYS_BACK = {
    Move.REANALYZE: Stage.ANALYZE,
    Move.REDESIGN: Stage.DESIGN,
    Move.REIMPLEMENT: Stage.IMPLEMENT,
    Move.REVERIFY: Stage.VERIFY,
    Move.REJUDGE: Stage.JUDGE,
}
_OTHER_MOVES = {
    Move.REPAIR: translatable("back to its author, for repair"),
    Move.FAIL: translatable("failed"),
    Move.RESTART: translatable("from the start again"),
}


def _proof_asked(judgement: Judgement) -> list[str]:
    named = most_telling(passages(judgement.proof.lines if judgement.proof else ()), _SHOWN_FINDINGS)
    facts = [marks_line(summary_marks(judgement)), *(f"{each.place} {each.reason}" for each in named)]
    heading = tr("no fault, but not all of it is proven: it goes back once, which costs no attempt")
    return [f"  {heading}", *(f"    {one_line(fact, 300)}" for fact in facts)]


def narrate(entry: e.Entry) -> list[str]:
    if isinstance(entry, e.Replaced):
        return [f"  {line}" for line in entry.replacement.lines]
    if isinstance(entry, e.Worked) and entry.left_alone:
        return ["  " + tr("Yours, and left out of the story: {files}", files=one_line(", ".join(entry.left_alone)))]
    if isinstance(entry, e.Called):
        why = [f"    {tr('asked again: {why}', why=entry.again)}"] if entry.again else []
        role = role_name(entry.role)
        return [f"{entry.story}: {entry.agent} ({role})" if entry.story else f"{role}: {entry.agent}", *why]
    if isinstance(entry, e.Judged):
        judgement = entry.judgement
        marks = judgement.unavailable or marks_line(summary_marks(judgement))
        found = [f"    {one_line(f'{each.place} {each.message}')}" for each in judgement.findings[:_SHOWN_FINDINGS]]
        return [f"  {tr(VERDICT_WORDS[judgement.verdict])}: {one_line(marks, 300)}", *found]
    if isinstance(entry, e.ProofAsked):
        return _proof_asked(entry.judgement)
    if isinstance(entry, e.ProofDropped):
        return ["  " + tr("the earlier work stands: {cause}", cause=one_line(entry.why))]
    if isinstance(entry, e.Committed):
        return ["  " + tr("committed as {commit}", commit=entry.commit[:10])]
    if isinstance(entry, e.Written):
        return [f"  {one_line(problem)}" for problem in entry.problems]
    if isinstance(entry, e.Audited):
        fakes = [f"    {each.id} {one_line(each.title)}: {each.why_fake}" for each in entry.report.fake_fixes]
        left = entry.report.open_findings if entry.report.verdict == "accepted" else []
        notes = [f"    {one_line(f'{each.place} {each.title}')}" for each in left[:_SHOWN_FINDINGS]]
        return [f"  {stage_label(entry.stage)}: {headline(entry.report)}", *fakes, *notes]
    if isinstance(entry, e.Limited):
        return [tr("{agent} is rate-limited until {time}", agent=entry.agent, time=clock_time(entry.until))]
    return _way_back(entry.move) if isinstance(entry, e.Moved) else []


def _way_back(move: Move) -> list[str]:
    if move in _WAYS_BACK:
        return ["→ " + tr("back to {stage}", stage=stage_label(_WAYS_BACK[move]))]
    return [f"→ {tr(_OTHER_MOVES[move])}"] if move in _OTHER_MOVES else []
