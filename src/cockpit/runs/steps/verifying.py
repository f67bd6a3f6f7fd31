"""VERIFY: cockpit runs every check again; the verifier reads the error paths and classes each failure."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import get_args

from cockpit.base.agent_answers import last_json_object
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Terms
from cockpit.git.changes import Change
from cockpit.runs.asked_changes import amended_commands
from cockpit.runs.defect_reports import items_of, plain_id, reports_in, reports_of, strays
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.render.artifacts import FILES, verification_body
from cockpit.runs.render.briefs import verification_brief
from cockpit.runs.render.defect_text import complaint_about, why_again, with_last_answer
from cockpit.runs.step_context import RoleFailed, StepContext
from cockpit.runs.steps.audit_gate import whole_change
from cockpit.runs.steps.branch import require_position, require_untouched, sync
from cockpit.runs.steps.message_hook import own_commit
from cockpit.runs.steps.own_text import mend_progress_files
from cockpit.runs.steps.planning import claim_problems, passes_gate
from cockpit.runs.steps.sending_back import code_faults_in_verification
from cockpit.runs.steps.showing import Showing, unusable


def verify(context: StepContext) -> None:
    state = context.state
    require_untouched(context)
    if not (state.visit.verified and state.verification and state.verification.commit == state.head):
        check_head(context)
    elif not state.visit.written:
        _write(context)
    elif story := code_faults_in_verification(state):
        context.repair(Move.REIMPLEMENT, story.body, story)
    elif passes_gate(context):
        context.advance()


def check_head(context: StepContext) -> None:
    base = context.state.base or context.head
    verified = run_every_check(context, context.head, base, partial(_commit_regenerated, context))
    require_untouched(context)  # else the checks may have seen the person's edits
    if not mend_progress_files(context, verified):
        context.record(verified)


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
    return own_commit(context, parent, tree, "regenerate files for")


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
        try:
            reading, failures = _consult(context, agent)
        except RoleFailed as error:
            context.repair(Move.REPAIR, str(error))
            return
        unclassed = _class_failures(context, failures)
        if not state.shown_defects(None):  # else the code goes back, and is read anew afterwards
            problems = claim_problems(reading, FILES[Stage.VERIFY]) if reading else [tr("`error_paths` is empty.")]
            problems += unclassed
    body = verification_body(context.project, state, reading and mask(reading))
    author = agent or "cockpit"
    written = e.Written(stage=Stage.VERIFY, body=body, problems=tuple(problems), author=author, commit=state.head)
    context.record(written.model_copy(update={"agents_part": mask(reading or "")}))


def _consult(context: StepContext, agent: str) -> tuple[str, object]:
    """Its reading of the error paths, and its `failures`. A test that is no evidence goes back to it once."""
    showing = Showing(context, "verifier", change := whole_change(context))
    state = context.state
    last = "".join(
        each.agents_part or "" for each in state.documents[Stage.VERIFY].versions[-1:] if each.commit == state.head
    )
    again = why_again(one_line(state.visit.feedback, 300), ()) if last else ""
    revise = with_last_answer(tr("Revise `error_paths`."), last) if again else ""
    fields, complaint, again = _ask(context, agent, showing, change, revise, again)
    if complaint:
        with suppress(RoleFailed):  # the first answer stands
            second = _ask(context, agent, showing, change, complaint, again)[0]
            fields |= {key: value for key, value in second.items() if value}
    return _as_markdown(fields.get("error_paths")), fields.get("failures")


def _ask(
    context: StepContext, agent: str, showing: Showing, change: Change, complaint: str, again: str
) -> tuple[dict[str, object], str, str]:
    """The answer's fields, what its author should mend, and that in a line. What it reports is recorded."""
    state = context.state
    brief = verification_brief(context.project, state, change, complaint)
    attempt = len(state.documents[Stage.VERIFY].versions) + 1
    answer = context.consult(brief, agent, change.tree, attempt=attempt, again=again)
    fields = last_json_object(answer, "error_paths", "failures", "defects")
    unasked = strays(items_of((fields or {}).get("failures"), "id", "class"), [failure.id for failure in state.faults])
    reports = reports_of(unasked)
    reports += reports_in(answer, fields, in_prose=not reports)
    to_mend = unusable(showing.run(reports).values())
    showing.record(reports, fixed=fields.get("fixed") if fields else None)
    if fields is None and '"defects"' in answer:
        unread = tr("Your JSON cannot be read. Give the whole answer again.")
        return {"error_paths": answer}, with_last_answer(unread, answer), unread
    return fields or {"error_paths": answer}, with_last_answer(complaint_about(to_mend), answer), why_again("", to_mend)


def _as_markdown(reading: object) -> str:
    """A list is as good as a text."""
    if isinstance(reading, dict):
        reading = [f"{case}: {outcome}" for case, outcome in reading.items()]
    if isinstance(reading, list):
        items = ("; ".join(map(str, each.values())) if isinstance(each, dict) else str(each) for each in reading)
        return "\n".join(f"- {item.removeprefix('- ')}" for item in items)
    return str(reading or "").strip()


def _class_failures(context: StepContext, given: object) -> list[str]:
    """Record the class that decides where the run goes back to. The problems are the failures left unclassed."""
    answers = {plain_id(each.get("id")): each for each in items_of(given, "id", "class")}
    classed = []
    for failure in (each for each in context.state.faults if each.id not in context.state.defects):
        answer = answers.get(failure.id, {})
        if (fault := str(answer.get("class")).strip().lower()) not in get_args(e.FaultClass):
            problem = tr("The failure {id} has no class: design, implementation or environment.", id=failure.id)
            return [
                f"{problem} {tr('You wrote:')} {one_line(mask(json.dumps(answer or given, ensure_ascii=False)), 300)}"
            ]
        classed.append(e.Classed.model_validate({"fault": fault, "reason": mask(str(answer.get("reason", "")))}))
    if classed:
        context.record(min(classed, key=lambda each: get_args(e.FaultClass).index(each.fault)))
    return []
