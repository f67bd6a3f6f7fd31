"""When work goes back to its agent for more proof, and when that try is worse than the work before it."""

from collections.abc import Iterable

from cockpit.base.messages import tr
from cockpit.evidence.judgement import Finding, Judgement, LineProof, Verdict
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.runs.model.state import PERSON, Attempt, RunState, StoryState, StoryStatus

# The gravest first.
_DOUBTS = (FindingKind.NO_PROOF, FindingKind.UNPROVEN_CODE)


def doubts_about_proof(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind in _DOUBTS]


def goes_back_for_proof(state: RunState, story: StoryState, attempt: Attempt, judgement: Judgement) -> bool:
    """`judgement` is without the waived findings."""
    is_asked = state.settings.require_proof and not (story.story.refactoring or story.is_repair)
    # The agent is told that it may remove code, which must never be the person's.
    holds_persons_work = attempt.agent == PERSON or state.carried or state.unjudged
    had_its_turn = attempt.judged_before or any(each.proof_try for each in story.attempts)
    return (
        is_asked
        and not (holds_persons_work or had_its_turn)
        and story.status is StoryStatus.OPEN
        and judgement.verdict in (Verdict.ACCEPTED, Verdict.HELD)
        and bool(doubts_about_proof(judgement.findings) or _unrun(judgement.proof))
    )


def why_worse(earlier: Judgement, now: Judgement) -> str | None:
    """None if `now` is as good as `earlier`, or better. `now` is without the waived findings."""
    known = {finding.id for finding in (*earlier.findings, *doubts_about_proof(now.findings))}
    if new := [each for each in now.findings if each.severity is Severity.FAULT or each.id not in known]:
        return new[0].message
    if now.unavailable:
        return now.unavailable
    graver = _gravity(now) - _gravity(earlier)
    has_less = graver > 0 or (graver == 0 and _proves_fewer_lines(earlier.proof, now.proof))
    return tr("It proves less than the work before it.") if has_less else None


def _gravity(judgement: Judgement) -> int:
    return max((len(_DOUBTS) - _DOUBTS.index(each.kind) for each in doubts_about_proof(judgement.findings)), default=0)


def _proves_fewer_lines(earlier: LineProof | None, now: LineProof | None) -> bool:
    """Removing code lowers both counts, and lines that were out of time before may raise both. Neither is a loss."""
    if earlier is None or now is None:
        return bool(earlier and earlier.proven)
    more_unproven, more_proven = len(now.unproven) - len(earlier.unproven), len(now.proven) - len(earlier.proven)
    return (more_unproven, _unrun(now) - _unrun(earlier)) > (0, 0) and more_proven < max(1, more_unproven)


def _unrun(proof: LineProof | None) -> int:
    return sum(line.state == "unrun" for line in proof.lines) if proof else 0
