"""Assertions that the change loosened or dropped. Their old form may still pass, so no run shows it."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.problems import DROPPED, WEAKENED, Sign
from cockpit.evidence.inspection.source_file import SourceFile

_NEAR = 8
_EXACT = re.compile(
    r"^assert .* == (?!.* or )|\b(?:assertEqual|assert_eq!|(?:assert|require|t)\.(?:deep|strict)*equal)\("
    r"|(?<!\.not)\.to(?:Be|Equal|StrictEqual)\(|\b(?:assert)?raises\((?!(?:Base)?Exception\b)",
    re.IGNORECASE,
)
_LOOSE = re.compile(
    r"^assert (?:isinstance\(|callable\(|.* (?:[<>]=?|!=|is not|in|or) )|[rR]aises\((?:Base)?Exception\b"
    r"|\bassert(?:IsNotNone|Greater\w*|Less\w*|NotEqual|IsInstance|In)\(|\bassert_ne!"
    r"|\.(?:toBe(?:Truthy|Defined|Greater\w+|Less\w+|InstanceOf)|not\.to\w+|[nN]ot(?:Strict)?Equal|NotNil|NotEmpty)\("
    r"|\bassert(?:\.ok|!)?\(.* (?:[<>]=?|!==?|\|\|) "
)
_TRUTH = re.compile(r"(?:assert |assert(?:\.ok)?\(|self\.assertTrue\()(.+?)(?:\);?)?")
_TRIVIAL = re.compile(r"(?i)(?:== |[(,] ?)(?:true|false|none|null|nil|undefined|\[\]|\{\}|\"\"|'')\)?;?$")
_ASSERTION = re.compile(r"(?i)assert|expect|raises|require\.|\bt\.\w+\(")
_DECLARATION = re.compile(r"\b(?:def|fn|func|class) \w|\b(?:it|test|describe)[.(]")
_FRAMEWORK = re.compile(r"(?i)assert\w*|expect|to(?:be|equal|strictequal)|\w*equal|self|with|pytest|raises|require|t")


def weakened_assertions(files: Mapping[str, tuple[str, str]]) -> Iterator[Sign]:
    """`files` gives the old and the new text of each changed test file. What is still said elsewhere only moved."""
    lines = {path: (_lines(path, old), _lines(path, new)) for path, (old, new) in files.items()}
    written = [line for old, new in lines.values() for line in set(new).difference(old) if not _is_loose(line)]
    still_said = _words("\n".join(written))
    remaining = {line for _, new in lines.values() for line in new}
    for path, (old, new) in lines.items():
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            removed, added = old[start:end], list(filter(None, new[new_start:new_end]))
            if tag == "equal" or not new[1:] or any(map(_DECLARATION.search, removed)):
                continue  # a test that went as a whole is a lost test
            asserted = list(filter(_ASSERTION.search, added))
            for line in filter(_EXACT.search, removed):
                if line in remaining or _words(line) <= still_said:
                    continue
                nearby = set(new[max(0, new_start - _NEAR) : new_end + _NEAR]).difference(old)
                if not added and not any(_rewords(now, line) for now in nearby):
                    yield Sign(DROPPED, path, min(new_start + 1, len(new)), name=line)
                elif asserted and not _TRIVIAL.search(line) and all(_says_less(now, line) for now in asserted):
                    yield Sign(WEAKENED, path, new.index(asserted[0], new_start) + 1, asserted[0], name=line)


def _lines(path: str, text: str) -> list[str]:
    return [line.strip() for line in SourceFile(path, FileKind.TEST, text).without_comments.split("\n")]


def _is_loose(line: str) -> bool:
    return bool(_LOOSE.search(line)) and not _EXACT.search(line)


def _rewords(now: str, before: str) -> bool:
    """As exact, and of the same calls: a diff can show a reworded line as one dropped and one added."""
    calls = [_words(" ".join(re.findall(r"(\w+)\(", line))) for line in (before, now)]
    return bool(_EXACT.search(now) and calls[0]) and calls[0] == calls[1]


def _says_less(now: str, before: str) -> bool:
    """Also where only the truth of a value is left of its comparison."""
    truth = _TRUTH.fullmatch(now)
    return _is_loose(now) or bool(truth and not _EXACT.search(now) and truth[1] in before)


def _words(text: str) -> set[str]:
    return {word for word in re.findall(r"\w+", text) if not _FRAMEWORK.fullmatch(word)}
