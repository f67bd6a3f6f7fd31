"""When the agent beside a run stops with a claim of being done, the gate runs."""

import re
from collections.abc import Callable

from cockpit.actions import beside
from cockpit.actions.beside import PATIENCE_SECONDS
from cockpit.agents.hook import Hook, HookReply, text_of
from cockpit.base.messages import tr
from cockpit.hooks.conversation_state import ConversationState
from cockpit.hooks.final_message import FinalMessage
from cockpit.project.paths import Project
from cockpit.runs.journal import Journal
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.guard_file import news
from cockpit.runs.render.phrases import next_action
from cockpit.runs.store import require_run
from cockpit.turns.model import MOST_SENT_BACK


def at_gate(
    project: Project, hook: Hook, told: ConversationState, final: FinalMessage, on_refusal: Callable[[], None]
) -> HookReply | None:
    turn = f"{told.prompted_at} {text_of(hook.fields, hook.turn_key)}"
    if turn != told.turn and not hook.fields.get("stop_hook_active"):
        told.turn, told.sent_back = turn, 0
    journal = require_run(project)
    may_refuse = not final.asks and told.sent_back < MOST_SENT_BACK
    if _claims_done(project, journal, told, final):
        answer = beside.advance(project, final.text, wait=PATIENCE_SECONDS)
    elif may_refuse and project.verdict_due_mark.exists():
        answer = beside.await_verdict(project, journal, PATIENCE_SECONDS)
    else:
        return None
    if answer.outcome == "unproven" and not final.asks:  # it comes once for a story, so it needs no count
        _note_as_told(hook, told, answer.state, answer.text)
        told.refusal = answer.text[:40]
        on_refusal()
        return hook.refuse_stop(answer.text)
    is_repeat = answer.outcome == "running" and told.sent_back > 0
    if answer.outcome in ("passed", "waiting") or is_repeat or not may_refuse or not _can_act(answer.state):
        return hook.tell_person(_for_the_person(answer))
    reason = answer.text
    if answer.outcome == "rejected":
        lead = tr("cockpit checked your claim of being done. Put this right; if you cannot, say so and ask the person.")
        reason = f"{lead}\n\n{reason}"
        _note_as_told(hook, told, answer.state, reason)
    told.sent_back, told.refusal = told.sent_back + 1, reason[:40]
    on_refusal()
    return hook.refuse_stop(reason)


def _note_as_told(hook: Hook, told: ConversationState, state: RunState, reason: str) -> None:
    """Not if the agent cuts the reason: it then gets the brief after its next tool call."""
    if hook.refusal_bytes is None or len(reason.encode(errors="replace")) <= hook.refusal_bytes:
        told.run, told.news = state.id, news(state)


def _claims_done(project: Project, journal: Journal, told: ConversationState, final: FinalMessage) -> bool:
    state, message = journal.state, final.text
    topic = state.question.topic if state.question else None
    if topic is Topic.ASKED and state.ts > told.prompted_at:
        return False
    # Asked for more proof, it may leave the work as it is, and has claimed that already.
    is_asked_for_proof = state.awaiting and state.active_story and state.active_story.proof_due
    if is_asked_for_proof and not final.asks and not beside.has_new_work(project, journal):
        return True
    if message and not final.claims_done:
        return False
    # In these cases the message alone is no new claim, so the gate runs only if the files have changed.
    if not message or topic is Topic.HELD or _is_about_accepted_work(state, message):
        return (state.awaiting or topic is Topic.HELD) and beside.has_new_work(project, journal)
    return state.awaiting


def _is_about_accepted_work(state: RunState, message: str) -> bool:
    def is_named(story: str) -> bool:
        return bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(story)}(?![a-z0-9])", message))

    return any(is_named(story.id) for story in state.stories_with(StoryStatus.ACCEPTED))


def _can_act(state: RunState) -> bool:
    return state.awaiting or state.is_working


def _for_the_person(answer: beside.GateAnswer) -> str:
    if answer.outcome == "running":
        return tr("cockpit: the gate is still running, so nothing is accepted yet. The agent gets the verdict later.")
    if answer.outcome == "rejected":
        return tr("cockpit: the gate rejected this work. `cockpit context` says why.")
    if answer.outcome == "unproven":
        return tr("cockpit: the work has no fault, but lacks proof. `cockpit context` shows where.")
    passed = tr("The gate passed.") + " " if answer.outcome == "passed" else ""
    return f"cockpit: {passed}{next_action(answer.state)}"
