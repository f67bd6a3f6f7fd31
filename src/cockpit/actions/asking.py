"""Ask an agent about some lines. The answer goes under the question; nothing is sent back, and no file changes."""

import os
from collections.abc import Callable

from cockpit.agents.access import Access
from cockpit.agents.exchange import Request
from cockpit.agents.launch import ask
from cockpit.agents.process_tree import ASKED_ROLE
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.copies.private_copy import private_copy
from cockpit.evidence.judgement import first_lines
from cockpit.project.paths import SETTINGS_FILE
from cockpit.project.settings import Settings, load_settings
from cockpit.project.templates import render
from cockpit.review.notebook import LineQuestion
from cockpit.review.session import ReviewSession
from cockpit.turns.answers import LONGEST_ANSWER, question_mark

_DIFF_LINES = 300


def reading_agent(session: ReviewSession) -> str | None:
    """The reviewer, or else the first of the ladder. None where no agent is set up."""
    settings = _settings(session)
    return (settings.agent_for("reviewer") or settings.rungs[0].agent) if settings and settings.agents else None


def put_to_reader(session: ReviewSession, question: LineQuestion) -> LineQuestion:
    """Record it as waiting for `answer`."""
    question = question.model_copy(update={"agent": reading_agent(session) or "", "asked_by": os.getpid()})
    session.notebook.put_question(question)
    return question


def answer(session: ReviewSession, question: LineQuestion, should_stop: Callable[[], bool]) -> None:
    """The agent reads a private copy. A question that is deleted meanwhile stays deleted."""
    outcome = {"failure": tr("Stopped.")}
    try:
        outcome = {"answer": mask(_consult(session, question, should_stop)).strip()[:LONGEST_ANSWER]}
    except Stopped:
        pass
    except (CockpitError, OSError) as error:
        outcome = {"failure": str(error)}
    finally:
        session.notebook.put_question(question.model_copy(update=outcome), only_if_there=True)


def put_to_agent_beside(session: ReviewSession, question: LineQuestion, agent: str) -> str:
    """The text for its pane. The hook at its stop knows the turn by the mark, and keeps the last message."""
    session.notebook.put_question(question.model_copy(update={"agent": agent}))
    return f"{question_mark(question.id)} {_prompt(session, question, is_beside=True)}"


def _settings(session: ReviewSession) -> Settings | None:
    if session.state:
        return session.state.settings
    project = session.reader.project
    return load_settings(project) if (project.root / SETTINGS_FILE).exists() else None


def _consult(session: ReviewSession, question: LineQuestion, should_stop: Callable[[], bool]) -> str:
    project, settings = session.reader.project, _settings(session)
    assert settings
    # Uncommitted work is a tree of the scratch folder alone, and documents are no project.
    is_stored = session.subject.old is not None and session.is_stored
    with private_copy(project, settings, session.tree if is_stored else None) as copy:
        prompt, logs = _prompt(session, question, is_beside=False), session.notebook.folder / "questions" / question.id
        seconds = settings.limits.attempt_seconds
        request = Request(ASKED_ROLE, prompt, Access.READ, copy.root, logs, seconds, env=copy.variables)
        reply = ask(project, settings.agents[question.agent], request, should_stop=should_stop)
    if reply.ending == "stopped":
        raise Stopped
    if reply.ending != "finished" or not reply.answer.strip():
        raise CockpitError(reply.detail or tr("It said nothing."))
    return copy.relocation.back(reply.answer)


def _prompt(session: ReviewSession, question: LineQuestion, *, is_beside: bool) -> str:
    rows = [line for hunk in session.hunks.get(question.file, ()) for line in hunk.lines]
    number = next((n for n, row in enumerate(rows) if (row.old if question.removed else row.new) >= question.line), 0)
    near = rows[max(0, number - _DIFF_LINES // 2) :]
    earlier = [each for each in session.questions if each.answer and each.place == question.place]
    text = render(
        session.reader.project,
        "prompts/question.md",
        question=question,
        earlier=[] if is_beside else earlier,
        goal=session.state.target.title if session.state and not is_beside else "",
        diff="" if is_beside else first_lines(_DIFF_LINES, [f"{row.sign}{row.text[:400]}" for row in near]),
    )
    return mask(text).strip()
