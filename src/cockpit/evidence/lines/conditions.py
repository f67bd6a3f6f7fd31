"""Different ways to write one condition, by their tokens."""

import re
from collections.abc import Sequence

_NAME = r"\w+(?: \. \w+)*"
_OPERAND = r"(?!(?:if|elif|while|return|and|or|not|in) )\w+(?: \. \w+| \( [^()]*\)| \[ [^\[\]]*\])*?"
_SIZE = r"\. (?:len|Len|size|length) \( \)|\. (?:length|size)"
_EMPTY = r'(?:""|``)'
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SOME, _NONE = r"(?:> 0|>= 1|!==? 0)(?!\S)", r"(?:===? 0|< 1|<= 0)(?!\S)"
_SEARCH = r"\. indexOf (\( [^()]* \))"
_START = r"(?<![\w.])(?<!\. )"
_Rules = Sequence[tuple[str, str]]
_CONSTANT_FIRST = rf"(^|(?:[(,=]|if|while|return|and|or|&&|\|\|) )([01]|{_EMPTY}) ([<>]=?|[=!]==?) ({_OPERAND})"
_END = r"(?= (?:[),:;{}?]|and\b|or\b|&&|\|\|)|$)"
"""Where a comparison ends. Of a block, a statement's tokens may hold only the closing brace."""
_BY_SIZE: _Rules = (
    (rf"len \( ({_OPERAND}) \) {_SOME}", r"! \1 . is_empty ( )"),
    (rf"len \( ({_OPERAND}) \) {_NONE}", r"\1 . is_empty ( )"),
    (rf"({_OPERAND}) (?:{_SIZE}) {_SOME}", r"! \1 . is_empty ( )"),
    (rf"({_OPERAND}) (?:{_SIZE}) {_NONE}", r"\1 . is_empty ( )"),
)
# Two readings, since each agrees with the size but not with the other: `None` is false, and is not `""`.
_BY_TRUTH: _Rules = (
    (rf"len \( ({_OPERAND}) \) {_SOME}", r"\1"),
    (rf"len \( ({_OPERAND}) \) {_NONE}", r"not \1"),
    (rf"({_OPERAND} \. (?:length|size)) {_SOME}", r"\1"),
    (rf"({_OPERAND} \. (?:length|size)) {_NONE}", r"! \1"),
)
_BY_VALUE: _Rules = (
    (rf"({_OPERAND}) !==? {_EMPTY}{_END}", r"! \1 . is_empty ( )"),
    (rf"({_OPERAND}) ===? {_EMPTY}{_END}", r"\1 . is_empty ( )"),
    (rf"({_OPERAND}) \. equals \( {_EMPTY} \)", r"\1 . is_empty ( )"),
)
_PLAINER: _Rules = (
    (rf"({_OPERAND}) \. isEmpty \( \)", r"\1 . is_empty ( )"),
    (rf"({_NAME}) {_SEARCH} (?:!==? - 1|> - 1|>= 0)(?!\S)", r"\1 . includes \2"),
    (rf"({_NAME}) {_SEARCH} (?:===? - 1|< 0)(?!\S)", r"! \1 . includes \2"),
    (rf"not ({_NAME}) in(?!\S)", r"\1 not in"),
    (rf"not ({_OPERAND}) == ", r"\1 != "),
    (rf"({_NAME}) = \1 ([-+]) (\w+)$", r"\1 \2= \3"),
)
_FRAME = ("if", "elif", "else", "(", ")", "{", "}", ":")
_NEGATIVE = {"!=": "==", "!==": "===", ">=": "<", "<=": ">"}
_OTHER_JOINT = {"and": "or", "or": "and", "&&": "||", "||": "&&"}


def is_reworded(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether both say the same, or one `if` is the other turned round."""
    readings = ((_plainest(old, rules), _plainest(new, rules)) for rules in (_BY_TRUTH, _BY_VALUE))
    return any(was == now or _is_turned_round(was, now) for was, now in readings)


def _plainest(tokens: Sequence[str], reading: _Rules) -> list[str]:
    """As a linter would have it: `len(a) == 0` is `not a`."""
    text = " ".join("( )" if token == "()" else token.replace(" ", "\0") for token in tokens)
    text = re.sub(_CONSTANT_FIRST + _END, lambda it: f"{it[1]}{it[4]} {_MIRRORED.get(it[3], it[3])} {it[2]}", text)
    for long, short in (*reading, *_BY_SIZE, *_PLAINER):
        text = re.sub(_START + long, short, text)
    return [token.replace("\0", " ") for token in text.replace("( )", "()").split(" ")]


def _is_turned_round(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether one `if` is the very opposite of the other, as when a guard takes the place of an `else`."""
    (old_words, old_signs), (new_words, new_signs) = _parts(old), _parts(new)
    is_opposite = [_OTHER_JOINT.get(word, word) for word in old_words] == new_words
    return {old[0], new[0]} <= {"if", "elif"} and is_opposite and old_signs == [not sign for sign in new_signs]


def _parts(tokens: Sequence[str]) -> tuple[list[str], list[bool]]:
    """Its words without any negation, and for each operand of `and` and `or` whether it is negated."""
    words, signs = [], [False]
    for token in (each for each in tokens if each not in _FRAME):
        if token in _OTHER_JOINT:
            signs.append(False)
        signs[-1] ^= token in ("not", "!", *_NEGATIVE)
        if token not in ("not", "!"):
            words.append(_NEGATIVE.get(token, token))
    return words, signs
