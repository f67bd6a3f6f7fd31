"""Find the question that an agent's message puts to the person in its own words, in English or Chinese."""

import re
from typing import NamedTuple

_KEPT_CHARS = 1500
_NOT_ITS_WORDS = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|<ralph>.*?</ralph>")
_QUOTED = re.compile(r'`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」|https?://\S+|(?m:^ *>.*)')
_SENTENCE = re.compile(r"\S.*?(?:[.!?][*_)]*(?=\s|$)|[。！？]|\?(?=[\u4e00-\u9fff])|$)", re.MULTILINE)
_ASKS = re.compile(
    r"(?i)[?？][*_)）]*$|[吗呢][。]?$"
    r"|\b(?:please|kindly) (?:confirm|clarify|specify|choose|pick|decide|advise|provide|tell me)\b"
    r"|\b(?:let me know|tell me|I need to know) (?:which|whether|what|how|where)\b"
    r"|\bI need (?:you to|your|a decision)\b"
    r"|请[你您]?(?:问|确认|告知|告诉我|选择|决定|说明|明确|提供|指定)|需要[你您](?:来|的)?(?:确认|决定|选择|提供)"
)
_COURTESY = re.compile(r"(?i)\b(?:anything|something) else\b|还有(?:什么)?(?:其他|别的)|还需要(?:其他|别的)")
_OWN_ANSWER = re.compile(r"(?i)\W*(?:because\b|(?:yes|no)[,.:]|因为|原因是)")


class AskedQuestion(NamedTuple):
    sentence: str
    text: str
    """The sentence with what leads to it, and with what follows: the options, as a rule."""


def question_in(message: str) -> AskedQuestion | None:
    """Code, quotations, a closing courtesy and a question that the agent answers itself ask nothing."""
    text = _NOT_ITS_WORDS.sub("", message).strip()
    sentences = list(_SENTENCE.finditer(_QUOTED.sub(lambda quoted: "§" * len(quoted[0]), text)))
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        is_answered = following and following.start() - sentence.end() < 2 and _OWN_ANSWER.match(following[0])
        if _ASKS.search(sentence[0].rstrip()) and not (is_answered or _COURTESY.search(sentence[0])):
            start = 0 if len(text) <= _KEPT_CHARS else sentence.start()
            return AskedQuestion(text[sentence.start() : sentence.end()], text[start : start + _KEPT_CHARS])
    return None
