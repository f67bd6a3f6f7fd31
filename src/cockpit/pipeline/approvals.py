"""An approval binds what was shown. This says what that is now, and whether it still holds."""

from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.artifacts import FILES
from cockpit.pipeline.papers.harness import artifact_edit
from cockpit.pipeline.questions import Agreement, Question, Topic
from cockpit.pipeline.stages import Flow, Stage
from cockpit.pipeline.state import RunState
from cockpit.pipeline.targets import SOLE_STORY, plan_file_agreement, settings_text, target_agreement
from cockpit.pipeline.work import Work, changed_paths, generated_by_checks, is_paper
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.text.messages import tr
from cockpit.workspace.project import SETTINGS_FILE, Project


def present_agreement(project: Project, state: RunState) -> Agreement:
    """The settings and the plan as they are on disk now."""
    designed = [version.plan_path for version in state.documents[Stage.DESIGN].versions if not version.problems]
    if designed and designed[-1]:
        return plan_file_agreement(project, designed[-1])
    if state.flow is Flow.FIX and state.documents[Stage.ANALYZE].versions:
        return Agreement(settings_text=settings_text(project), plan=_fix_plan(state))
    return target_agreement(project, state.target, state.flow)


def approval_question(project: Project, state: RunState, topic: Topic) -> Question:
    if topic is Topic.PLAN or state.flow is Flow.QUICK:
        summary = tr("The plan awaits your approval.")
    else:
        summary = (
            tr("The diagnosis awaits your approval.")
            if state.flow is Flow.FIX
            else tr("The analysis awaits your approval.")
        )
    return Question(topic=topic, summary=summary, agreement=present_agreement(project, state))


def correction(project: Project, state: RunState) -> e.Entry | None:
    """The entry that must come first, if what the pending question showed has changed since."""
    question = state.question
    if question and question.topic is Topic.REVIEW:
        return e.Withdrawn() if _change_moved(project, state) else None
    if question is None or question.agreement is None:
        return None
    if state.stage in (Stage.CONFIRM, Stage.DESIGN):
        stage = Stage.ANALYZE if state.stage is Stage.CONFIRM else Stage.DESIGN
        if edit := artifact_edit(project, state, stage):
            return e.SentBack(note=tr("I edited {file}. Keep my edit:\n{diff}", file=FILES[stage], diff=edit))
    asked = approval_question(project, state, question.topic)
    return None if asked.agreement == question.agreement else e.Asked(question=asked)


def _change_moved(project: Project, state: RunState) -> bool:
    work = Work(project, state.id)
    if state.head is None or not (state.in_place or work.is_at(state.branch, state.head)):
        return True
    generated = generated_by_checks(project, state.settings)
    edited = changed_paths(work.git, state.head, work.look(state.head, generated).work)
    in_force = (SETTINGS_FILE, state.agreement.plan_path)
    return any(path in in_force or not is_paper(path, state.target) for path in edited)


def _fix_plan(state: RunState) -> Plan:
    criteria = (
        Criterion(text=tr("A new test reproduces the fault: it fails without the fix and passes with it")),
        Criterion(text=tr("The root cause in the diagnosis is removed")),
    )
    story = Story(id=SOLE_STORY, title=state.target.title, criteria=criteria)
    return Plan(title=state.target.title, stories=(story,))
