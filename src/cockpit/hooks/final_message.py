"""Whether an agent's last message, in English or Chinese, asks the person something or claims to be done."""

import re

_CODE = r"(?s)```.*?```|`[^`\n]*`|https?://\S+"
_HEADING_THAT_ASKS = (
    r"(?im)(?:^#+ +|\*\*)(?:why|what|how|为什么|为何)"
    r"(?![^\n*?？]*\b(?:you|should|shall|next)\b)[^\n*?？]*[?？]\**(?=\s*\S)"
)
"""The agent answers it itself."""
_SENTENCE = r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*"

_ASKS = (
    r"(?i)[?？](?!\w)|[?？][^\x00-\x7f]|BLOCKED:|[吗呢][。！]?\s*$"
    r"|\bplease (?:\w+ )?(?:confirm|choose|pick|clarify|advise|decide"
    r"|tell|provide|specify|select|answer|reply|say|send|share)\b"
    r"|\b(?:once you (?:confirm|approve|agree)|let me know|tell me|need to know|your call|up to you|say the word)\b"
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
    r"|\b(?:stuck|halfway|out of time)\b|\[ \]"
    r"|\b(?:red|fail(?:s|ing)?) (?:for now|as expected|on purpose)|\bexpected to fail\b"
    r"|\b(?:could ?not|couldn't|can't|cannot|unable to) (?:finish|get|make|fix|complete|run|implement|do|go on)\b"
    r"|\b(?:partially|partly|half) (?:done|implemented|complete)|\bwork in progress\b|\bso far\b"
    r"|(?:未|没有?|不能|无法)能?(?:全部)?(?:完成|实现|通过|修复|做完|写完|继续)"
    r"|(?:仍|还在?)然?(?:失败|报错|进行)"
    r"|卡住|部分完成|完成了?一半"
)


class FinalMessage:
    def __init__(self, message: str) -> None:
        self.text = message
        sentences = re.findall(
            _SENTENCE, re.sub(_CODE, "_", re.sub(_HEADING_THAT_ASKS, "", message[-8000:])).replace("’", "'")
        )
        questions = [each for each in sentences if re.search(_ASKS, each) and not _is_courtesy(each)]
        statements = [each for each in sentences if each not in questions]
        self.asks = bool(questions)
        """A stop with a question for the person is never refused."""
        claims = [each.strip() for each in statements if re.search(_CLAIMS, each) and not _is_supposed(each)]
        self.gist = " ".join([*claims, *(each.strip() for each in questions[-1:])]).strip() or message[:400]
        """The sentences that claim, and the last that asks."""
        is_open = any(re.search(_ADMITS, each) for each in statements)
        self.claims_done = bool(claims) and not is_open and all(re.search(_OFFER, each) for each in questions)
        """It is still a claim with an offer to commit or to go on, but not with any other question."""


def _is_courtesy(sentence: str) -> bool:
    return bool(re.search(_COURTESY, sentence)) and not re.search("[?？]", sentence)


def _is_supposed(sentence: str) -> bool:
    """As in "once that is done". What follows the claim does not matter: "I added a test for when it is empty"."""
    claim = re.search(_CLAIMS, sentence)
    return bool(claim and re.search(_SUPPOSED, sentence[: claim.end() + 1]))
