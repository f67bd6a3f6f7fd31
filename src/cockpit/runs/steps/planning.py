"""ANALYZE, CONFIRM and DESIGN: read-only roles write, cockpit checks, and the person approves."""

import re

from cockpit.agents.asking import AskedQuestion, question_in
from cockpit.audit.report import as_feedback
from cockpit.base.decoding import read_document, shown_text
from cockpit.base.markdown import sections
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask, mask_credentials
from cockpit.evidence.claims import check_claims
from cockpit.git.replacements import Replacement
from cockpit.plans.plan_file import mark_story, parse_plan
from cockpit.project.own_writes import write_own
from cockpit.project.settings import Role
from cockpit.runs.analyzer_questions import questions_text, read_questions
from cockpit.runs.approvals import approval_question
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Question, Topic
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.model.state import BESIDE
from cockpit.runs.render.artifacts import FILES, outline_name
from cockpit.runs.render.briefs import analysis_brief, design_brief
from cockpit.runs.render.rejection import sent_back_text
from cockpit.runs.render.required_sections import find_section, gaps, outline, own_sections, unfenced
from cockpit.runs.step_context import RetryStep, RoleFailed, StepContext
from cockpit.runs.steps.audit_gate import failed_audit
from cockpit.runs.steps.handing_in import handed_in_document
from cockpit.runs.targets import plan_path_for, plan_problems

_PLAN_MARK = re.compile(r"^\s*<!--\s*plan\s*-->\s*$", re.IGNORECASE | re.MULTILINE)


def analyze(context: StepContext) -> None:
    if not context.state.visit.written:
        _write_analysis(context)
    elif passes_gate(context):
        context.advance()


def confirm(context: StepContext) -> None:
    visit = context.state.visit
    if visit.approval:
        context.advance()
    elif visit.sent_back and context.state.skips(Stage.ANALYZE):
        context.record(e.Noted(text=sent_back_text(visit.sent_back)))  # there is no analyzer to take it
        context.record(e.Moved(move=Move.REANALYZE, by_person=True))
    elif visit.sent_back:
        feedback = sent_back_text(visit.sent_back, Stage.ANALYZE)
        context.record(e.Moved(move=Move.REANALYZE, feedback=feedback, by_person=True))
    else:
        context.ask(approval_question(context.project, context.state, Topic.CONFIRM))


def design(context: StepContext) -> None:
    visit, designs = context.state.visit, context.state.documents[Stage.DESIGN].versions
    if visit.sent_back:
        context.record(
            e.Moved(move=Move.REPAIR, feedback=sent_back_text(visit.sent_back, Stage.DESIGN), by_person=True)
        )
    elif not visit.written:
        _write_design(context)
    elif not visit.filed and designs[-1].plan_text and not designs[-1].problems:
        _save_plan(context, designs[-1].plan_path or "", designs[-1].plan_text)
        context.record(e.Filed())
    elif passes_gate(context):
        if visit.approval:
            context.advance()
        else:
            context.ask(approval_question(context.project, context.state, Topic.PLAN))


def passes_gate(context: StepContext) -> bool:
    """Check an agent's document against its template, its claims and its audit. If one fails, ask for a repair."""
    stage = context.state.stage
    written = context.state.documents[stage].versions[-1]
    if written.problems:
        # Last round's feedback still holds, since no audit has cleared it. Its problems of form were checked anew.
        checked = {f"- {problem}" for each in context.state.documents[stage].versions for problem in each.problems}
        earlier = (line for line in context.state.visit.feedback.split("\n") if line not in checked)
        lines = [*(f"- {problem}" for problem in written.problems), *earlier]
        context.repair(Move.REPAIR, "\n".join(dict.fromkeys(lines)).strip())
    elif report := failed_audit(context):
        context.repair(Move.REPAIR, as_feedback(report))
    else:
        return True
    return False


def claim_problems(text: str, name: str) -> list[str]:
    return [f"{each.message} “{each.evidence}” {each.suggestion}".strip() for each in check_claims(text, source=name)]


def _write_analysis(context: StepContext) -> None:
    state = context.state
    answer = handed_in_document(context) if state.beside else _consulted(context, "analyzer")
    body = own_sections(answer)
    problems = gaps(outline(context.project, outline_name(state, Stage.ANALYZE)), body)
    if problems and not (state.interviewed or state.beside) and (choices := read_questions(mask_credentials(answer))):
        summary = trn("The analyzer has a question.", "The analyzer has {count} questions.", len(choices))
        context.record(e.Asked(question=Question(topic=Topic.INTERVIEW, summary=summary, choices=choices)))
        return
    _pass_on_question(context, "analyzer", answer, outline_name(state, Stage.ANALYZE))
    problems += claim_problems(body, FILES[Stage.ANALYZE])
    author = _author(context, "analyzer")
    context.record(e.Written(stage=Stage.ANALYZE, body=mask(body), problems=tuple(map(mask, problems)), author=author))


def _write_design(context: StepContext) -> None:
    state, path = context.state, plan_path_for(context.project, context.state)
    if state.beside:
        versions, file = state.documents[Stage.DESIGN].versions, context.project.root / path
        plan_text = read_document(file, path).text if file.exists() and state.target.kind != "plan" else ""
        plan_text = mask_credentials(plan_text)
        body = handed_in_document(context, changed_otherwise=bool(versions) and plan_text != versions[-1].plan_text)
    else:
        answer = _consulted(context, "designer")
        _pass_on_question(context, "designer", answer, "design")
        body, plan_text = _split(unfenced(answer))
        plan_text = mask_credentials(plan_text)  # no more than that, since its commands will be run
    body = own_sections(body)
    problems = [*gaps(outline(context.project, "design"), body), *claim_problems(body, FILES[Stage.DESIGN])]
    if state.target.kind == "plan":
        plan_text = ""
    else:
        problems += _plan_faults(context, plan_text, path)
    plan = {"author": _author(context, "designer"), "plan_path": path, "plan_text": plan_text}
    written = e.Written(stage=Stage.DESIGN, body=mask(body), problems=tuple(map(mask, problems)))
    context.record(written.model_copy(update=plan))


def _pass_on_question(context: StepContext, role: Role, answer: str, template: str) -> None:
    """An answer that holds no part of the document, and asks something, goes to the person. It costs no repair."""
    found, answer = sections(unfenced(answer)), mask(answer)
    if context.state.beside or any(find_section(part, found) for part in outline(context.project, template)):
        return
    choices = read_questions(answer, open_ended=True)
    if asked := AskedQuestion(choices[0].text, questions_text(choices)) if choices else question_in(answer):
        summary = tr("{agent} asks: {question}", agent=_author(context, role), question=one_line(asked.sentence))
        raise NeedsPerson(Topic.ASKED, summary, "" if asked.text == asked.sentence else asked.text)


def _author(context: StepContext, role: Role) -> str:
    return BESIDE if context.state.beside else context.state.settings.agent_for(role) or ""


def _consulted(context: StepContext, role: Role) -> str:
    state, agent = context.state, _author(context, role)
    attempt = len(state.documents[state.stage].versions) + 1
    try:
        brief = (design_brief if role == "designer" else analysis_brief)(context.project, state)
        return context.consult(brief, agent, attempt=attempt)
    except RoleFailed as error:
        context.repair(Move.REPAIR, f"{state.visit.feedback}\n\n{error}".strip())
        raise RetryStep from None


def _split(answer: str) -> tuple[str, str]:
    """The design, and the plan that follows its mark or, failing that, the last title."""
    design, *plan = _PLAN_MARK.split(answer, maxsplit=1)
    if not plan:
        lines = answer.split("\n")
        cut = max((section.line - 1 for section in sections(answer)[1:] if section.level == 1), default=len(lines))
        design, plan = "\n".join(lines[:cut]), ["\n".join(lines[cut:])]
    return design, f"{unfenced(plan[0])}\n".lstrip()


def _plan_faults(context: StepContext, text: str, path: str) -> list[str]:
    if not text and context.state.beside:
        return [tr("{file} has not been written since the last gate.", file=path)]
    if not text:
        return [tr("The plan is missing. Put it after a line that holds only `<!-- plan -->`.")]
    if problems := plan_problems(text, path):
        return problems
    accepted = {story.id for story in context.state.accepted if not story.is_repair}
    stories = parse_plan(text.encode(errors="replace"), path).stories
    ticked = [s.id for s in stories if s.id not in accepted and (s.passes or any(c.ticked for c in s.criteria))]
    missing = sorted(accepted - {story.id for story in stories})
    return [
        *gaps(outline(context.project, "plan"), text),
        *claim_problems(text, path),
        *(tr("{story} is ticked. Only cockpit ticks a story.", story=story) for story in ticked),
        *(tr("{story} is accepted already, and must stay in the plan.", story=story) for story in missing),
    ]


def _save_plan(context: StepContext, path: str, text: str) -> None:
    file, content = context.project.root / path, text.encode(errors="replace")
    for story in context.state.accepted:
        content = content if story.is_repair else mark_story(content, path, story.id)
    if file.exists() and (earlier := file.read_bytes()) != content:
        saved = context.checkout.save("earlier-plan", context.trees.with_file(context.head, path, earlier))
        designs = context.state.documents[Stage.DESIGN].versions
        if shown_text(earlier) not in (each.plan_text for each in designs):
            context.tell_replaced(Replacement(kind="files", files=(path,), saved=saved))
    write_own(context.project, path, content)
