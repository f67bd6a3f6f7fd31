"""`guard.json`: what the open run forbids. It is all that the hook before a tool call reads, so it is worded here."""

import json
from contextlib import suppress
from functools import lru_cache

from pathspec import GitIgnoreSpec

from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.records import digest
from cockpit.evidence.inspection.protected_files import OWN_FILES, PLANS, plan_twins
from cockpit.project.archive import archive_patterns
from cockpit.project.find_checkout import GUARD_FILE, GUARD_VERSION
from cockpit.project.paths import HARNESS_DIR, Project
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.targets import plan_path_for

_BEFORE_THE_PLAN = (Stage.START, Stage.ANALYZE, Stage.CONFIRM, Stage.DESIGN)


def publish_guard(project: Project, state: RunState) -> None:
    path, present = project.checkout_dir / GUARD_FILE, b""
    with suppress(FileNotFoundError):
        present = path.read_bytes()
    if not (state.closed or state.parked):
        if (content := json.dumps(_guard(project, state)).encode()) != present:
            write_atomic(path, content, durable=False)
    elif state.id.encode() in present:
        path.unlink(missing_ok=True)
        project.verdict_due_mark.unlink(missing_ok=True)


def news(state: RunState) -> str:
    """It changes whenever the agent beside has something new to be told. Empty while cockpit is at work."""
    if not state.beside:
        return state.id
    if state.is_working:
        return ""
    asked = state.question and (state.question.topic, state.question.summary)
    return digest(state.id, state.stage, state.brief and state.brief.seq, asked, state.notes, bool(state.parked))[:16]


def _guard(project: Project, state: RunState) -> dict[str, object]:
    writable = _documents(project, state)
    own = (*OWN_FILES.split(), f"/{HARNESS_DIR}/", *archive_patterns(state.settings.archive_folder))
    return {
        "version": GUARD_VERSION,
        "run": state.id,
        "beside": state.beside,
        "news": news(state),
        "checks": [check.run for check in state.settings.checks],
        "records": str(project.repository_dir),
        "writable": writable,
        "plan": sorted(plan_twins(state.agreement.plan_path)),
        "protected": [_expressions(own), _expressions(state.settings.protected)],
        "protected_if_there": _expressions(tuple(PLANS.split())),
        "early": _too_early(state, writable),
        "reasons": {
            "protected": tr(
                "cockpit: {what} is protected while a run is open, and a change to it fails the gate. "
                "If it must change, stop and ask the person. To have work judged, run `cockpit advance`."
            ),
            "decision": tr(
                "cockpit: `{what}` is the person's decision, not an agent's. Stop and tell them what awaits it. "
                "`cockpit context` shows what you can do."
            ),
        },
    }


def _documents(project: Project, state: RunState) -> list[str]:
    """What the agent beside may write although it is no source."""
    if not (state.beside and state.awaiting and state.stage in (Stage.ANALYZE, Stage.DESIGN)):
        return []
    writes_plan = state.stage is Stage.DESIGN and state.target.kind != "plan"
    return [f"{HARNESS_DIR}/{FILES[state.stage]}", *([plan_path_for(project, state)] if writes_plan else [])]


def _too_early(state: RunState, writable: list[str]) -> str | None:
    stage = state.working_stage
    if stage not in _BEFORE_THE_PLAN and not (state.question and state.question.agreement):
        return None
    reason = tr("cockpit: {what} cannot be changed yet: the person has not approved a plan.")
    if writable:
        files = ", ".join(writable)
        way = tr("The run is at {stage}: write {files}, then run `cockpit advance`.", stage=stage, files=files)
    else:
        way = tr("The run is at {stage}: stop, and ask the person to look at it in cockpit.", stage=state.stage)
    return f"{reason} {way}"


@lru_cache(maxsize=8)
def _expressions(patterns: tuple[str, ...]) -> list[tuple[str, bool]]:
    """Each with whether it takes a path in. The last that matches counts."""
    compiled = GitIgnoreSpec.from_lines(patterns).patterns
    return [(each.regex.pattern, bool(each.include)) for each in compiled if each.regex]
