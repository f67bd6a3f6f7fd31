"""When the agent stops with a claim of being done, in English or Chinese, the gate runs."""

import re

from cockpit.actions import beside
from cockpit.actions.beside import PATIENCE_SECONDS
from cockpit.agents.hook import Hook, HookReply, text_of
from cockpit.base.messages import tr
from cockpit.hooks.conversation_state import ConversationState
from cockpit.hooks.guard import guard_around
from cockpit.project.paths import Project
from cockpit.runs.journal import Journal
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.guard_file import news
from cockpit.runs.render.phrases import next_action
from cockpit.runs.store import require_run

_CODE = r"(?s)```.*?```|`[^`\n]*`|https?://\S+"
_SENTENCE = r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*"

_ASKS = (
    r"(?i)[?？](?!\w)|[?？][^\x00-\x7f]|BLOCKED:|[吗呢][。！]?\s*$"
    r"|\bplease (?:\w+ )?(?:confirm|choose|pick|clarify|advise|decide"
    r"|tell|provide|specify|select|answer|reply|say|send|share)\b"
    r"|\b(?:let me know|tell me|need to know|your call|up to you|say the word)\b"
    r"|\b(?:need|needs|require|requires|await|awaiting|waiting (?:for|on)) (?:you\b|your\b|a decision|the person)"
    r"|^\W*(?:should|shall|may|can) (?:I|we)\b|\b(?:do|would|could|can) you\b"
    r"|\b(?:not sure|unsure) (?:which|whether|if)\b"
    r"|请问|请[你您]?(?:先|再)?(?:确认|选择|告诉|告知|决定|提供|说明|回复|指示|澄清|定夺)|告诉我"
    r"|(?:需要|等待?|由|麻烦)[你您]|要不要|是否(?:需要|要|继续|可以|同意)|[你您](?:希望|想要?|倾向|觉得|看|来?决?定)|不确定"
)
_COURTESY = (
    r"(?i)\b(?:let me know|tell me) if (?:you(?:'d| would)? (?:need|want|like|have)|there|anything)"
    r"|(?:如有|如果有|如需|若有|若需|如果[你您]?还?需要|有(?:任何|其他|别的)).*(?:告诉我|告知)"
)
_OFFER = (
    r"(?i)\b(?:anything|something) else\b|\b(?:commit|push|pull request|PR)\b"
    r"|\b(?:shall I|should I|me to) (?:move|go) on\b"
    r"|\bnext story\b"
    r"|还有(?:什么|其他|别的)|提交|推送|下一个"
)
_DONE = r"(?:done|complete[d]?|finished|ready)"
_MADE = r"(?:implemented|fixed|completed|finished|added|written|wrote|built|created|updated|resolved|made the)"
_CLAIMS = (
    rf"(?i)STORY_DONE|^\W*(?:[\w-]+\W+){{0,3}}{_DONE}(?: \w+ly)?\s*(?:$|[^\w\s])|^\W*(?:{_MADE}|done with)\b"
    rf"|(?:\b(?:is|are|been|now|all)|'s) (?:\w+ly |now |all )?(?:{_DONE}|implemented|fixed|written|in place|met)\b"
    r"(?! (?:by|in|as|with|when|using|via|through)\b)"
    rf"|\b(?:I|we)(?:'ve| have|'m| am)? (?:\w+ly |now |just |also )?(?:{_MADE}|done)\b"
    r"|\b(?:tests?|checks?|suite|everything)\b.{0,30}\b(?:pass(?:es|ed|ing)?|green)\b|\b(?:works now|now works)\b"
    r"|(?:已经?|全部|均|都)(?:[^，,]{0,12})?(?:完成|实现|修复|修好|写好|写完|通过|添加)|(?:完成|实现|修复)了|完成\W*$"
    r"|搞定|[做写改修][完好]了|完毕|(?:测试|检查)[^，,]{0,8}通过"
)
_SUPPOSED = r"(?i)\b(?:once|when|until|if|after|before|will|going to)\b|'ll\b|如果|之后|完成后|等到|将会?|准备"
_ADMITS = (
    rf"(?i)(?<!were)(?<!was)(?: not|n't|^not| never) (?:\w+ ){{0,2}}(?:{_DONE}|finish|implemented|fixed|pass(?:ing)?)\b"
    r"|\b(?:still|currently) (?:fail|broken|working|need|have to|to do)"
    r"|\b(?:stuck|halfway)\b"
    r"|\b(?:could ?not|couldn't|can't|cannot|unable to) (?:finish|get|make|fix|complete|run|implement|do|go on)\b"
    r"|\b(?:partially|partly|half) (?:done|implemented|complete)|\bwork in progress\b|\bso far\b"
    r"|(?:未|没有?|不能|无法)能?(?:全部)?(?:完成|实现|通过|修复|做完|写完|继续)"
    r"|(?:仍|还在?)然?(?:失败|报错|进行)"
    r"|卡住|部分完成|完成了?一半"
)
MAX_SENT_BACK = 2


class FinalMessage:
    def __init__(self, message: str) -> None:
        sentences = re.findall(_SENTENCE, re.sub(_CODE, "_", message[-8000:]).replace("’", "'"))
        questions = [each for each in sentences if re.search(_ASKS, each) and not _is_courtesy(each)]
        statements = [each for each in sentences if each not in questions]
        self.asks = bool(questions)
        """A stop with a question for the person is never refused."""
        claimed = any(re.search(_CLAIMS, each) and not _is_supposed(each) for each in statements)
        is_open = any(re.search(_ADMITS, each) for each in statements)
        self.claims_done = claimed and not is_open and all(re.search(_OFFER, each) for each in questions)
        """It is still a claim with an offer to commit or to go on, but not with any other question."""


def _is_courtesy(sentence: str) -> bool:
    return bool(re.search(_COURTESY, sentence)) and not re.search("[?？]", sentence)


def _is_supposed(sentence: str) -> bool:
    """As in "once that is done". What follows the claim does not matter: "I added a test for when it is empty"."""
    claim = re.search(_CLAIMS, sentence)
    return bool(claim and re.search(_SUPPOSED, sentence[: claim.end() + 1]))


def at_stop(project: Project, hook: Hook, told: ConversationState) -> HookReply | None:
    guard = guard_around(str(project.root))
    if not (guard and guard.fields["beside"]):
        return None
    turn = f"{told.prompted_at} {text_of(hook.fields, hook.turn_key)}"
    if turn != told.turn and not hook.fields.get("stop_hook_active"):
        told.turn, told.sent_back = turn, 0
    journal, message = require_run(project), hook.last_message()
    final = FinalMessage(message)
    may_refuse = not final.asks and told.sent_back < MAX_SENT_BACK
    if _claims_done(project, journal, told, message, final):
        answer = beside.advance(project, message, wait=PATIENCE_SECONDS)
    elif may_refuse and project.verdict_due_mark.exists():
        answer = beside.await_verdict(project, journal, PATIENCE_SECONDS)
    else:
        return None
    if answer.outcome == "unproven" and not final.asks:  # it comes once for a story, so it needs no count
        told.run, told.news, told.refusal = answer.state.id, news(answer.state), answer.text[:40]
        return hook.refuse_stop(answer.text)
    is_repeat = answer.outcome == "running" and told.sent_back > 0
    if answer.outcome in ("passed", "waiting") or is_repeat or not may_refuse or not _can_act(answer.state):
        return hook.tell_person(_for_the_person(answer))
    reason = answer.text
    if answer.outcome == "rejected":
        told.run, told.news = answer.state.id, news(answer.state)
        lead = tr("cockpit checked your claim of being done. Put this right; if you cannot, say so and ask the person.")
        reason = f"{lead}\n\n{reason}"
    told.sent_back, told.refusal = told.sent_back + 1, reason[:40]
    return hook.refuse_stop(reason)


def _claims_done(
    project: Project, journal: Journal, told: ConversationState, message: str, final: FinalMessage
) -> bool:
    state = journal.state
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
