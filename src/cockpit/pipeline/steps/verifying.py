"""VERIFY: cockpit runs every check again; the verifier reads the error paths and classes each failure."""

from typing import get_args

from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.artifacts import FILES
from cockpit.pipeline.papers.briefs import verification_brief
from cockpit.pipeline.papers.reports import verification_body
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.stages import Move, Stage
from cockpit.pipeline.steps.audit_gate import whole_change
from cockpit.pipeline.steps.branch import require_untouched
from cockpit.pipeline.steps.planning import claim_problems, document_stands
from cockpit.pipeline.workshop import Botched, Workshop
from cockpit.text.answers import last_json_object
from cockpit.text.messages import tr
from cockpit.text.printable import one_line
from cockpit.text.secrets import mask


def verify(shop: Workshop) -> None:
    state = shop.state
    require_untouched(shop)
    if not (state.visit.verified and state.verification and state.verification.commit == state.head):
        verified = run_every_check(shop, shop.head)
        require_untouched(shop)  # else the checks may have seen the person's edits
        shop.record(verified)
    elif not state.visit.written:
        _write(shop)
    elif document_stands(shop):
        shop.advance()


def run_every_check(shop: Workshop, commit: str) -> e.Verified:
    """On the checkout, which is at `commit`."""
    start = shop.state.first_head or shop.head
    judgement = shop.examiner.final(shop.git.tree_of(start), shop.git.tree_of(commit))
    if judgement.unavailable:
        raise NeedsPerson(
            Topic.UNAVAILABLE, tr("A check is unavailable: {cause}", cause=one_line(judgement.unavailable))
        )
    return e.Verified(commit=commit, judgement=judgement)


def _write(shop: Workshop) -> None:
    state = shop.state
    agent, reading, problems = state.settings.agent_for("verifier"), None, []
    if agent:
        attempt = len(state.documents[Stage.VERIFY].versions) + 1
        try:
            change = whole_change(shop)
            answer = shop.consult(verification_brief(shop.project, state, change), agent, change.tree, attempt=attempt)
        except Botched as error:
            shop.repair(Move.REPAIR, str(error))
            return
        fields = last_json_object(answer, "error_paths", "failures") or {"error_paths": answer}
        reading = str(fields.get("error_paths") or "").strip()
        problems = claim_problems(reading, FILES[Stage.VERIFY]) if reading else [tr("`error_paths` is empty.")]
        problems += _class_failures(shop, fields.get("failures"))
    body = verification_body(shop.project, state, reading and mask(reading))
    shop.record(
        e.Written(stage=Stage.VERIFY, body=body, problems=tuple(problems), author=agent or "cockpit", commit=state.head)
    )


def _class_failures(shop: Workshop, given: object) -> list[str]:
    """Record the class that decides where the run goes back to. The problems are the failures left unclassed."""
    answers = {str(each.get("id")): each for each in given if isinstance(each, dict)} if isinstance(given, list) else {}
    classed = []
    for failure in shop.state.failures:
        answer = answers.get(failure.id, {})
        if answer.get("class") not in get_args(e.FaultClass):
            return [tr("The failure {id} has no class: design, implementation or environment.", id=failure.id)]
        classed.append(e.Classed(fault=answer["class"], reason=mask(str(answer.get("reason", "")))))
    if classed:
        shop.record(min(classed, key=lambda each: get_args(e.FaultClass).index(each.fault)))
    return []
