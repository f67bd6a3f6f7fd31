"""What the machine says of each stage of a run."""

from collections.abc import Iterator

from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.evidence.judgement import Verdict
from cockpit.runs.model.stage_facts import StageFacts, stage_facts, story_progress
from cockpit.runs.model.stages import MAIN_PATH, MAX_REPAIRS, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.model.timeline import Timeline
from cockpit.runs.render.phrases import stage_mark, stage_name
from cockpit.runs.render.run_words import grade_words, timer
from cockpit.runs.render.timeline_text import first_line
from cockpit.screens.run.machine import StageRow
from cockpit.widgets.safe_text import BAD, DOUBT, GOOD, QUIET, plain

_MARKS = {"passed": "good", "ahead": "ahead", "skipped": "skipped", "failed": "bad"}


def stage_rows(state: RunState, timeline: Timeline, present: str, uncounted: float) -> dict[Stage, StageRow]:
    """`present` is the mark of the stage that the run is at, and `uncounted` the time since the last entry."""
    rows = {}
    for stage in MAIN_PATH[:-1]:
        mark = _MARKS.get(stage_mark(state, stage), present)
        if state.stage is Stage.ABORT and stage is timeline.stage:
            mark = "bad"
        seconds = state.stage_seconds[stage] + (uncounted if stage is state.stage else 0)
        facts = [plain(tr("not in this flow"), QUIET)] if mark == "skipped" else [*_facts(state, timeline, stage)]
        rows[stage] = StageRow(
            mark, stage_name(stage), facts, timer(seconds) if seconds >= 1 and mark != "skipped" else ""
        )
    return rows | {MAIN_PATH[-1]: _end(state)}


def _end(state: RunState) -> StageRow:
    name = stage_name(Stage.DONE)
    if state.stage is Stage.ABORT:
        return StageRow("bad", stage_name(Stage.ABORT))
    if state.stage is not Stage.DONE:
        return StageRow("ahead", name)
    if state.merged_into:
        return StageRow("good", name, [plain(tr("Merged into {branch}", branch=state.merged_into))])
    if state.landing.pr_wanted:
        return StageRow("working", name, [plain(tr("pushing {branch}", branch=state.branch))])
    if state.landing.pr_url and state.landing.pr_head == state.head and not (state.merge_wanted or state.why_unmerged):
        return StageRow("good", name, [plain(state.landing.pr_url)])
    if state.merge_wanted:
        return StageRow("working", name, [plain(tr("merging"))])
    if state.why_unmerged or not state.reviewed:
        return StageRow("doubt", name, [plain(tr("unmerged") if state.why_unmerged else tr("unreviewed"), DOUBT)])
    return StageRow("good", name, [plain(tr("not merged yet"))] * state.can_merge)


def _facts(state: RunState, timeline: Timeline, stage: Stage) -> Iterator[Text]:
    facts, is_ahead = stage_facts(state, stage), stage_mark(state, stage) == "ahead"
    if is_ahead:
        yield from _sent_back(timeline, stage)
    if stage is Stage.IMPLEMENT and state.stories:
        done, total = story_progress(state)
        yield plain(trn("{done} of {count} story", "{done} of {count} stories", total, done=done))
    if stage is Stage.VERIFY and state.verification:
        yield from _checks(state, state.verification.judgement.verdict, is_ahead=is_ahead)
    yield from _audit(state, stage, facts)
    if stage in state.passed and stage in (Stage.CONFIRM, Stage.JUDGE) and (approval := timeline.approvals.get(stage)):
        yield plain(tr("approved by --yes") if approval.unattended else tr("approved by you"), QUIET)
    if stage is state.working_stage and state.repairs[stage]:
        yield plain(tr("repair {used} of {limit}", used=state.repairs[stage], limit=MAX_REPAIRS), DOUBT)
    if not is_ahead:
        yield from _sent_back(timeline, stage)
    yield from _caught(facts)


def _sent_back(timeline: Timeline, stage: Stage) -> Iterator[Text]:
    if ways := [way for way in timeline.ways_back if way.source is stage]:
        times = trn("sent back once", "sent back {count} times", len(ways))
        reason = first_line(ways[-1].reason)
        yield plain(tr("{label}: {text}", label=times, text=reason) if reason else times, DOUBT)


def _checks(state: RunState, verdict: Verdict, *, is_ahead: bool) -> Iterator[Text]:
    if state.faults:
        yield plain(tr("checks fail"), BAD)
    elif state.failures or verdict is Verdict.UNAVAILABLE:
        yield plain(tr("possible fault") if state.failures else tr("unavailable"), DOUBT)
    elif not is_ahead:  # an earlier pass was of other code
        yield plain(tr("checks pass"))


def _audit(state: RunState, stage: Stage, facts: StageFacts) -> Iterator[Text]:
    if facts.audit and stage_mark(state, stage) == "ahead":  # the run went back, so it is of earlier work
        yield plain(tr("earlier: {grade}", grade=grade_words(facts.audit)), QUIET)
    elif facts.audit:
        style = {"accepted": GOOD, "rejected": BAD}.get(facts.audit.verdict, DOUBT)
        yield plain(grade_words(facts.audit), style)
    if state.documents[stage].overridden:
        yield plain(tr("audit dismissed"), DOUBT)


def _caught(facts: StageFacts) -> Iterator[Text]:
    if facts.fake_fixes:
        yield plain(trn("{count} fake fix caught", "{count} fake fixes caught", facts.fake_fixes), DOUBT)
    if facts.rounds > 1:
        yield plain(tr("{count} rounds", count=facts.rounds), QUIET)
    if facts.rejected:
        yield plain(trn("{count} failed try", "{count} failed tries", facts.rejected), QUIET)
    if facts.findings:
        yield plain(trn("{count} finding", "{count} findings", facts.findings), QUIET)
