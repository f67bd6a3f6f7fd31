"""VERIFY: cockpit runs every check again; the verifier reads the error paths and classes each failure."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from cockpit.base.agent_answers import last_json_object
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Terms
from cockpit.runs.asked_changes import amended_commands
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.render.artifacts import FILES, verification_body
from cockpit.runs.render.briefs import verification_brief
from cockpit.runs.step_context import RoleFailed, StepContext
from cockpit.runs.steps.audit_gate import whole_change
from cockpit.runs.steps.branch import require_position, require_untouched, sync
from cockpit.runs.steps.planning import claim_problems, passes_gate
from cockpit.runs.steps.sending_back import code_faults_in_verification


def verify(context: StepContext) -> None:
    state = context.state
    require_untouched(context)
    if not (state.visit.verified and state.verification and state.verification.commit == state.head):
        verified = run_every_check(
            context, context.head, state.base or context.head, partial(_commit_regenerated, context)
        )
        require_untouched(context)  # else the checks may have seen the person's edits
        context.record(verified)
    elif not state.visit.written:
        _write(context)
    elif story := code_faults_in_verification(state):
        context.repair(Move.REIMPLEMENT, story.body, story)
    elif passes_gate(context):
        context.advance()


def run_every_check(context: StepContext, commit: str, base: str, commit_files: Callable[[str], str]) -> e.Verified:
    """On the checkout, which is at `commit`. From `base` to there, all is the run's own change.

    `commit_files` commits a tree with the files that the checks regenerated, and that commit is then verified.
    """
    state, tree_of = context.state, context.git.tree_of
    start = tree_of(state.first_head or context.head)
    commits = [commit]
    judgement = context.examiner.final(
        start,
        tree_of(commit),
        _terms(context),
        since=tree_of(base),
        on_regenerate=lambda tree: commits.append(commit_files(tree)),
    )
    if judgement.unavailable:
        summary = tr("A check is unavailable: {cause}", cause=one_line(judgement.unavailable))
        raise NeedsPerson(Topic.UNAVAILABLE, summary)
    return e.Verified(commit=commits[-1], judgement=judgement)


def regenerated_commit(context: StepContext, parent: str, tree: str) -> str:
    return context.checkout.own_commit(parent, tree, f"chore: regenerate files for {context.state.opened.name}")


def _commit_regenerated(context: StepContext, tree: str) -> str:
    require_position(context)
    context.record_based(regenerated_commit(context, context.head, tree))
    sync(context)
    return context.head


def _terms(context: StepContext) -> Terms:
    state = context.state
    stories = [story.last.judged.judgement for story in state.accepted if story.last and story.last.judged]
    found = (*state.merge_doubts, *(finding for judgement in state.verified for finding in judgement.findings))
    judgements = [state.baseline, *stories, *state.verified] if state.baseline else []
    return Terms(
        in_run=True,
        earlier_commands=amended_commands(context.trees, state, state.accepted_commands()),
        waived=frozenset(state.waivers),
        decided=(*(each.finding for _, each in state.excused()), *(each for each in found if each.id in state.waivers)),
        history=tuple(check for judgement in judgements for check in judgement.checks),
    )


def _write(context: StepContext) -> None:
    state = context.state
    agent, reading, problems = state.settings.agent_for("verifier"), None, []
    if agent:
        attempt = len(state.documents[Stage.VERIFY].versions) + 1
        try:
            change = whole_change(context)
            brief = verification_brief(context.project, state, change)
            answer = context.consult(brief, agent, change.tree, attempt=attempt)
        except RoleFailed as error:
            context.repair(Move.REPAIR, str(error))
            return
        fields = last_json_object(answer, "error_paths", "failures") or {"error_paths": answer}
        reading = str(fields.get("error_paths") or "").strip()
        problems = claim_problems(reading, FILES[Stage.VERIFY]) if reading else [tr("`error_paths` is empty.")]
        problems += _class_failures(context, fields.get("failures"))
    body = verification_body(context.project, state, reading and mask(reading))
    author = agent or "cockpit"
    written = e.Written(stage=Stage.VERIFY, body=body, problems=tuple(problems), author=author, commit=state.head)
    context.record(written.model_copy(update={"agents_part": mask(reading or "")}))


def _class_failures(context: StepContext, given: object) -> list[str]:
    """Record the class that decides where the run goes back to. The problems are the failures left unclassed."""
    answers = {str(each.get("id")): each for each in given if isinstance(each, dict)} if isinstance(given, list) else {}
    classed = []
    for failure in context.state.faults:
        answer = answers.get(failure.id, {})
        if answer.get("class") not in get_args(e.FaultClass):
            return [tr("The failure {id} has no class: design, implementation or environment.", id=failure.id)]
        classed.append(e.Classed(fault=answer["class"], reason=mask(str(answer.get("reason", "")))))
    if classed:
        context.record(min(classed, key=lambda each: get_args(e.FaultClass).index(each.fault)))
    return []
