"""Different ways to write one condition, by their tokens."""

import re
from collections.abc import Sequence

_NAME = r"\w+(?: \. \w+)*"
_SOME, _NONE = r"(?:> 0|>= 1|!==? 0)(?!\S)", r"(?:===? 0|< 1|<= 0)(?!\S)"
_SEARCH = r"\. indexOf (\( [^()]* \))"
_PLAINER = [
    (re.compile(rf"(?<![\w.])(?<!\. ){long}"), short)
    for long, short in (
        (rf"len \( ({_NAME}) \) {_SOME}", r"\1"),
        (rf"len \( ({_NAME}) \) {_NONE}", r"not \1"),
        (rf"({_NAME} \. (?:length|size)) {_SOME}", r"\1"),
        (rf"({_NAME} \. (?:length|size)) {_NONE}", r"! \1"),
        (rf"({_NAME}) \. (?:len|size|length) \( \) {_SOME}", r"! \1 . is_empty ( )"),
        (rf"({_NAME}) \. (?:len|size|length) \( \) {_NONE}", r"\1 . is_empty ( )"),
        (rf"({_NAME}) \. isEmpty \( \)", r"\1 . is_empty ( )"),
        (rf"({_NAME}) {_SEARCH} (?:!==? - 1|> - 1|>= 0)(?!\S)", r"\1 . includes \2"),
        (rf"({_NAME}) {_SEARCH} (?:===? - 1|< 0)(?!\S)", r"! \1 . includes \2"),
        (rf"not ({_NAME}) in(?!\S)", r"\1 not in"),
        (rf"({_NAME}) = \1 ([-+]) (\w+)$", r"\1 \2= \3"),
    )
]
_FRAME = ("if", "elif", "else", "(", ")", "{", "}", ":")
_NEGATIVE = {"!=": "==", "!==": "===", ">=": "<", "<=": ">"}
_OTHER_JOINT = {"and": "or", "or": "and", "&&": "||", "||": "&&"}


def plainest(tokens: Sequence[str]) -> list[str]:
    """As a linter would have it: `len(a) == 0` is `not a`."""
    text = " ".join(token.replace(" ", "\0") for token in tokens)
    for long, short in _PLAINER:
        text = long.sub(short, text)
    return [token.replace("\0", " ") for token in text.split(" ")]


def is_turned_round(old: Sequence[str], new: Sequence[str]) -> bool:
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
