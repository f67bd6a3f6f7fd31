"""An approval covers only what the person was shown. This finds out whether that has changed since."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import first_lines
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.project.paths import HARNESS_DIR, SETTINGS_FILE, Project
from cockpit.runs.checkout import RunCheckout, generated_by_checks, is_process_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Agreement, Question, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.harness_folder import artifact_edit

_SHOWN_LINES = 20


def present_agreement(project: Project, state: RunState) -> Agreement:
    """The settings and the plan as they are on disk now."""
    from cockpit.runs import targets  # here, since most decisions read neither a plan nor a task

    designed = [version.plan_path for version in state.documents[Stage.DESIGN].versions if not version.problems]
    if designed and designed[-1]:
        return targets.plan_file_agreement(project, designed[-1])
    if state.flow is Flow.FIX and state.documents[Stage.ANALYZE].versions:
        return Agreement(settings_text=targets.settings_text(project), plan=_fix_plan(state, targets.SOLE_STORY))
    return targets.target_agreement(project, state.target, state.flow)


def approval_question(project: Project, state: RunState, topic: Topic) -> Question:
    if topic is Topic.PLAN or state.flow is Flow.QUICK:
        summary = tr("The plan awaits your approval.")
    elif state.flow is Flow.FIX:
        summary = tr("The diagnosis awaits your approval.")
    else:
        summary = tr("The analysis awaits your approval.")
    return Question(topic=topic, summary=summary, agreement=present_agreement(project, state))


def correction(project: Project, state: RunState) -> e.Entry | None:
    """The entry that must come first, if what the pending question showed has changed since."""
    question = state.question
    if question and question.topic is Topic.REVIEW:
        return e.Withdrawn() if _how_the_change_moved(project, state) else None
    if question is None or question.agreement is None:
        return None
    if state.stage in (Stage.CONFIRM, Stage.DESIGN):
        stage = Stage.ANALYZE if state.stage is Stage.CONFIRM else Stage.DESIGN
        if edit := artifact_edit(project, state, stage):
            return e.SentBack(note=tr("I edited {file}. Keep my edit:\n{diff}", file=FILES[stage], diff=edit))
    asked = approval_question(project, state, question.topic)
    return None if asked.agreement == question.agreement else e.Asked(question=asked)


def what_changed(project: Project, state: RunState, shown: Question) -> str:
    """Why `shown` no longer holds, once its correction is in the journal."""
    if shown.topic is Topic.REVIEW:
        return _how_the_change_moved(project, state)
    if shown.agreement and state.question and state.question.agreement:
        return agreement_change(state, shown.agreement, state.question.agreement)
    stage = Stage.ANALYZE if shown.topic is Topic.CONFIRM else Stage.DESIGN
    return tr("{file} was edited, so it goes back to its author with the edit.", file=f"{HARNESS_DIR}/{FILES[stage]}")


def agreement_change(state: RunState, shown: Agreement, now: Agreement) -> str:
    files = [SETTINGS_FILE] if shown.settings_text != now.settings_text else []
    if (shown.plan, shown.plan_text) != (now.plan, now.plan_text):
        files.append(now.plan_path or state.target.path or tr("the plan"))
    files += dict.fromkeys(
        spec.path for spec in (*now.specs, *shown.specs) if (spec in shown.specs) != (spec in now.specs)
    )
    diff = first_lines(_SHOWN_LINES, mask(shown.difference(now)).split("\n"))
    return f"{tr('Changed: {files}', files=', '.join(files))}\n{diff}".strip()


def has_drift_alarm(project: Project, state: RunState) -> bool:
    auditor = state.settings.agent_for("auditor")
    if not (auditor and any(document.audits for document in state.documents.values())):
        return False
    from cockpit.audit import drift  # here, since it brings the whole audit with it

    return drift.alarm(project, auditor)


def _how_the_change_moved(project: Project, state: RunState) -> str:
    """Empty if it is as it was verified."""
    checkout = RunCheckout(project, state.id)
    if state.head is None or not (state.in_place or checkout.is_at(state.branch, state.head)):
        expected = f"{state.branch} ({(state.head or '')[:10]})"
        found = f"{checkout.git.branch() or 'HEAD'} ({(checkout.git.head() or '')[:10]})"
        return tr("The checkout went from {expected} to {found}.", expected=expected, found=found)
    generated = generated_by_checks(project, state.settings)
    edited = checkout.git.changed_paths(state.head, checkout.snapshot(state.head, generated).work)
    in_force = (SETTINGS_FILE, state.agreement.plan_path)
    files = [path for path in edited if path in in_force or not is_process_file(path, state.target)]
    return tr("Changed: {files}", files=one_line(", ".join(files))) if files else ""


def _fix_plan(state: RunState, story_id: str) -> Plan:
    criteria = (
        Criterion(text=tr("A new test reproduces the fault: it fails without the fix and passes with it")),
        Criterion(text=tr("The root cause in the diagnosis is removed")),
    )
    story = Story(id=story_id, title=state.target.title, criteria=criteria)
    return Plan(title=state.target.title, stories=(story,))
