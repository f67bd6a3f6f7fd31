"""How alike two texts are, in English, Chinese or code."""

import re
import unicodedata

Words = frozenset[str]

_TOKEN = re.compile(r"[\u3400-\u9fff]+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z\u3400-\u9fff]+")
_FILLER = re.compile(
    r"an?|the|this|that|it|its|is|are|was|were|be|to|of|in|on|at|for|from|by|with|and|or|as|do|does|did|you|we|"
    r"when|while|if|always|must|should|please|use|uses|using|used|again|any|all|every|each|here|there|s|t"
)
_CHINESE_FILLER = re.compile("的时候|一定要|必须|应该|应当|总是|始终|一律|使用|需要|[的了在把被又也都还就请要是当]|时$")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")


def words(text: str) -> Words:
    """Stems of words and of the parts of names. Chinese has no spaces, so it gives each pair of characters."""
    found: set[str] = set()
    for token in _TOKEN.findall(unicodedata.normalize("NFKC", text)):
        if "\u3400" <= token[0] <= "\u9fff":
            for run in _CHINESE_FILLER.split(token):
                found.update(run[at : at + 2] for at in range(len(run) - 1 or 1))
        elif not _FILLER.fullmatch(token := token.lower()):
            found.add(_ENDING.sub("", token))
    return frozenset(found)


def likeness(one: Words, other: Words) -> float:
    """From 0, for nothing shared, to 1."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 0.0


def containment(one: Words, other: Words) -> float:
    """How much of the shorter is in the longer."""
    return len(one & other) / min(len(one), len(other)) if one and other else 1.0
