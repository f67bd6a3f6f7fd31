"""What must be true to leave a stage, read from the journal alone. Each condition is a box, and an open one blocks."""

from dataclasses import dataclass
from typing import Literal

from cockpit.base.messages import tr
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, StoryStatus

BoxMark = Literal["ticked", "open", "off", "spared", "overridden"]

AUDIT_NAMES = {
    Stage.ANALYZE: "analysis",
    Stage.DESIGN: "design",
    Stage.IMPLEMENT: "implement",
    Stage.VERIFY: "verify",
    Stage.JUDGE: "judge",
}


@dataclass(frozen=True)
class Box:
    label: str
    mark: BoxMark


def is_audited(state: RunState, stage: Stage) -> bool:
    settings = state.settings
    if state.skips(stage) or not settings.agent_for("auditor") or AUDIT_NAMES.get(stage) not in settings.audits:
        return False
    if stage is Stage.VERIFY and state.shown_defects(None):
        return False  # the code goes back, and is then verified anew
    if stage is Stage.VERIFY and not settings.agent_for("verifier"):
        return False  # the document is then cockpit's alone, and nobody could repair it
    return stage is Stage.JUDGE or state.flow is not Flow.QUICK


def checklist(state: RunState, stage: Stage) -> list[Box]:
    """The boxes at the end of a stage's artifact."""
    versions = state.documents[stage].versions
    return [
        _box(tr("saved"), bool(versions)),
        _box(tr("versioned"), bool(versions)),
        _box(tr("all sections present and filled, and its claims hold"), bool(versions) and not versions[-1].problems),
        *_audit_boxes(state, stage),
        # An artifact is published only after the baton that tells of it.
        _box(tr("baton updated"), bool(versions)),
    ]


def open_boxes(state: RunState) -> list[str]:
    return [box.label for box in _gate(state) if box.mark == "open"]


def _gate(state: RunState) -> list[Box]:
    stage = state.stage
    if stage is Stage.START or state.skips(stage):
        return []
    approval = _box(tr("approved by the person"), state.visit.approval is not None)
    if stage is Stage.CONFIRM:
        return [approval]
    if stage is Stage.JUDGE:
        verified = state.verification is not None and not state.verification.judgement.unavailable
        passed = _box(tr("verification passed"), verified and not state.failures)
        return [_stories_box(state), passed, *_audit_boxes(state, stage), approval]
    boxes = [*checklist(state, stage), _box(tr("written in this round"), state.visit.written)]
    if stage is Stage.DESIGN:
        boxes.append(approval)
    elif stage is Stage.IMPLEMENT:
        boxes += [_box(tr("plan approved"), state.plan_approval is not None), _stories_box(state)]
    elif stage is Stage.VERIFY:
        boxes.append(_box(tr("five layers ran"), bool(state.verification and state.verification.commit == state.head)))
    return boxes


def _stories_box(state: RunState) -> Box:
    left = state.held or (not state.partial and state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED))
    return _box(tr("every story accepted"), bool(state.accepted) and not left)


def _audit_boxes(state: RunState, stage: Stage) -> list[Box]:
    document, labels = state.documents[stage], (tr("audited"), tr("audit passed"))
    if not is_audited(state, stage):
        return [Box(label, "off") for label in labels]
    if document.spared and not document.audit:
        return [Box(labels[0], "spared")]
    verdict = document.audit.verdict if document.audit else "unavailable"
    otherwise: BoxMark = "overridden" if document.overridden else "open"
    return [
        Box(label, "ticked" if holds else otherwise)
        for label, holds in zip(labels, (verdict != "unavailable", verdict == "accepted"), strict=True)
    ]


def _box(label: str, holds: bool) -> Box:
    return Box(label, "ticked" if holds else "open")
