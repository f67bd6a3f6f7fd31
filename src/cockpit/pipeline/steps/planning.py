"""ANALYZE, CONFIRM and DESIGN: read-only roles write, cockpit checks, and the person approves."""

import re

from cockpit.audit.report import as_feedback
from cockpit.audit.subject import Subject
from cockpit.evidence.claims import check_claims
from cockpit.pipeline import entries as e
from cockpit.pipeline.approvals import approval_question
from cockpit.pipeline.interview import read_questions
from cockpit.pipeline.papers.artifacts import FILES, outline_name
from cockpit.pipeline.papers.briefs import analysis_brief, design_brief
from cockpit.pipeline.papers.feedback import sent_back_text
from cockpit.pipeline.papers.outlines import gaps, outline, own_sections, unfenced
from cockpit.pipeline.questions import Question, Topic
from cockpit.pipeline.stages import Move, Stage
from cockpit.pipeline.state import BESIDE, Standing
from cockpit.pipeline.steps.audit_gate import failed_audit
from cockpit.pipeline.steps.handing_in import handed_in_document
from cockpit.pipeline.targets import plan_path_for, plan_problems
from cockpit.pipeline.workshop import Again, Botched, Workshop
from cockpit.plans.marks import mark_story
from cockpit.plans.reader import parse_plan
from cockpit.text.decoding import read_document
from cockpit.text.markdown import sections
from cockpit.text.messages import tr, trn
from cockpit.text.secrets import mask, mask_credentials
from cockpit.workspace.own_writes import write_own
from cockpit.workspace.replacements import Replacement
from cockpit.workspace.settings import Role

_PLAN_MARK = re.compile(r"^\s*<!--\s*plan\s*-->\s*$", re.IGNORECASE | re.MULTILINE)


def analyze(shop: Workshop) -> None:
    if not shop.state.visit.written:
        _write_analysis(shop)
    elif document_stands(shop):
        shop.advance()


def confirm(shop: Workshop) -> None:
    visit = shop.state.visit
    if visit.approval:
        shop.advance()
    elif visit.sent_back and shop.state.skips(Stage.ANALYZE):
        shop.record(e.Noted(text=sent_back_text(visit.sent_back)))  # there is no analyzer to take it
        shop.record(e.Moved(move=Move.REANALYZE, by_person=True))
    elif visit.sent_back:
        shop.record(e.Moved(move=Move.REANALYZE, feedback=sent_back_text(visit.sent_back), by_person=True))
    else:
        shop.ask(approval_question(shop.project, shop.state, Topic.CONFIRM))


def design(shop: Workshop) -> None:
    visit = shop.state.visit
    if visit.sent_back:
        shop.record(e.Moved(move=Move.REPAIR, feedback=sent_back_text(visit.sent_back), by_person=True))
    elif not visit.written:
        _write_design(shop)
    elif (
        not visit.filed
        and (written := shop.state.documents[Stage.DESIGN].versions[-1]).plan_text
        and not written.problems
    ):
        _save_plan(shop, written.plan_path or "", written.plan_text)
        shop.record(e.Filed())
    elif document_stands(shop):
        if visit.approval:
            shop.advance()
        else:
            shop.ask(approval_question(shop.project, shop.state, Topic.PLAN))


def document_stands(shop: Workshop) -> bool:
    """The gate of an agent's document: its template, its claims and its audit. If one fails, it goes round again."""
    stage = shop.state.stage
    written = shop.state.documents[stage].versions[-1]
    texts = {FILES[stage]: written.body} | ({"plan.md": written.plan_text} if written.plan_text else {})
    if written.problems:
        # What it was to put right last time is still open, unless an audit has said otherwise.
        problems = [f"- {problem}" for problem in written.problems]
        shop.repair(Move.REPAIR, "\n".join(dict.fromkeys([*problems, *shop.state.visit.feedback.split("\n")])).strip())
    elif report := failed_audit(shop, lambda: Subject.of_texts(texts)):
        shop.repair(Move.REPAIR, as_feedback(report))
    else:
        return True
    return False


def claim_problems(text: str, name: str) -> list[str]:
    return [
        f"{finding.message} “{finding.evidence}” {finding.suggestion}".strip()
        for finding in check_claims(text, source=name)
    ]


def _write_analysis(shop: Workshop) -> None:
    state = shop.state
    answer = handed_in_document(shop) if state.beside else _consulted(shop, "analyzer")
    body = own_sections(answer)
    problems = gaps(outline(shop.project, outline_name(state, Stage.ANALYZE)), body)
    if problems and not (state.interviewed or state.beside) and (choices := read_questions(mask_credentials(answer))):
        summary = trn("The analyzer has a question.", "The analyzer has {count} questions.", len(choices))
        shop.record(e.Asked(question=Question(topic=Topic.INTERVIEW, summary=summary, choices=choices)))
        return
    problems += claim_problems(body, FILES[Stage.ANALYZE])
    author = _author(shop, "analyzer")
    shop.record(e.Written(stage=Stage.ANALYZE, body=mask(body), problems=tuple(map(mask, problems)), author=author))


def _write_design(shop: Workshop) -> None:
    state, path = shop.state, plan_path_for(shop.project, shop.state)
    if state.beside:
        versions, file = state.documents[Stage.DESIGN].versions, shop.project.root / path
        plan_text = read_document(file, path).text if file.exists() and state.target.kind != "plan" else ""
        plan_text = mask_credentials(plan_text)
        body = handed_in_document(shop, changed_otherwise=bool(versions) and plan_text != versions[-1].plan_text)
    else:
        body, plan_text = _split(unfenced(_consulted(shop, "designer")))
        plan_text = mask_credentials(plan_text)  # no more than that, since its commands will be run
    body = own_sections(body)
    problems = [*gaps(outline(shop.project, "design"), body), *claim_problems(body, FILES[Stage.DESIGN])]
    if state.target.kind == "plan":
        plan_text = ""
    else:
        problems += _plan_faults(shop, plan_text, path)
    written = e.Written(stage=Stage.DESIGN, body=mask(body), problems=tuple(map(mask, problems)))
    shop.record(
        written.model_copy(update={"author": _author(shop, "designer"), "plan_path": path, "plan_text": plan_text})
    )


def _author(shop: Workshop, role: Role) -> str:
    return BESIDE if shop.state.beside else shop.state.settings.agent_for(role) or ""


def _consulted(shop: Workshop, role: Role) -> str:
    state, agent = shop.state, _author(shop, role)
    attempt = len(state.documents[state.stage].versions) + 1
    try:
        brief = (design_brief if role == "designer" else analysis_brief)(shop.project, state)
        return shop.consult(brief, agent, attempt=attempt)
    except Botched as error:
        shop.repair(Move.REPAIR, f"{state.visit.feedback}\n\n{error}".strip())
        raise Again from None


def _split(answer: str) -> tuple[str, str]:
    """The design, and the plan that follows its mark or, failing that, the last title."""
    design, *plan = _PLAN_MARK.split(answer, maxsplit=1)
    if not plan:
        titles = [section.line for section in sections(answer)[1:] if section.level == 1]
        lines = answer.split("\n")
        design, plan = (
            ("\n".join(lines[: titles[-1] - 1]), ["\n".join(lines[titles[-1] - 1 :])]) if titles else (answer, [""])
        )
    return design, f"{unfenced(plan[0])}\n".lstrip()


def _plan_faults(shop: Workshop, text: str, path: str) -> list[str]:
    if not text and shop.state.beside:
        return [tr("{file} has not been written since the last gate.", file=path)]
    if not text:
        return [tr("The plan is missing. Put it after a line that holds only `<!-- plan -->`.")]
    if problems := plan_problems(text, path):
        return problems
    accepted = {story.id for story in shop.state.standing(Standing.ACCEPTED) if not story.is_repair}
    stories = parse_plan(text.encode(errors="replace"), path).stories
    ticked = [s.id for s in stories if s.id not in accepted and (s.passes or any(c.ticked for c in s.criteria))]
    return [
        *gaps(outline(shop.project, "plan"), text),
        *claim_problems(text, path),
        *(tr("{story} is ticked. Only cockpit ticks a story.", story=story) for story in ticked),
        *(
            tr("{story} is accepted already, and must stay in the plan.", story=gone)
            for gone in sorted(accepted - {s.id for s in stories})
        ),
    ]


def _save_plan(shop: Workshop, path: str, text: str) -> None:
    file, content = shop.project.root / path, text.encode(errors="replace")
    for story in shop.state.standing(Standing.ACCEPTED):
        content = content if story.is_repair else mark_story(content, path, story.id)
    if file.exists() and (earlier := file.read_bytes()) != content:
        saved = shop.work.save("earlier-plan", shop.trees.with_file(shop.head, path, earlier))
        designs = shop.state.documents[Stage.DESIGN].versions
        if earlier.decode(errors="replace") not in (each.plan_text for each in designs):
            shop.tell_replaced(Replacement(kind="files", files=(path,), saved=saved))
    write_own(shop.project, path, content)
