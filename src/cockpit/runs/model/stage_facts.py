"""What a run has done at one stage: its grade, its rounds, and what cockpit caught there."""

from typing import NamedTuple

from cockpit.audit.report import AuditReport
from cockpit.evidence.judgement import Verdict
from cockpit.runs.model.audits import standing_audit
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryStatus


class StageFacts(NamedTuple):
    audit: AuditReport | None
    rounds: int
    """How often its work was judged."""
    fake_fixes: int
    findings: int
    """What its audits, and the final checks, found."""
    rejected: int
    """Attempts at stories."""


def stage_facts(state: RunState, stage: Stage) -> StageFacts:
    document = state.documents[stage]
    graded = [report for report in document.audits if report.grade]
    found = {(report.series, each.id) for report in graded for each in report.findings if each.stands}
    fakes = {(report.series, each.id) for report in graded for each in report.fake_fixes}
    rounds, rejected = len(graded), 0
    if stage in (Stage.ANALYZE, Stage.DESIGN):
        rounds = max(rounds, len(document.versions))
    elif stage is Stage.IMPLEMENT:
        attempts = (attempt for story in state.stories.values() for attempt in story.attempts)
        rejected = sum(attempt.verdict is Verdict.REJECTED for attempt in attempts)
    elif stage is Stage.VERIFY:
        rounds = max(rounds, len(state.verified))
        found |= {("", each.id) for judgement in state.verified for each in judgement.findings}
        found |= {("", name) for name, each in state.defects.items() if each.defect.source == "verifier"}
    return StageFacts(standing_audit(document), rounds, len(fakes), len(found), rejected)


def story_progress(state: RunState) -> tuple[int, int]:
    """The accepted stories, and all that are still in the plan."""
    return len(state.accepted), sum(story.status is not StoryStatus.DROPPED for story in state.stories.values())
