"""`progress.txt`: a patterns section that is kept, and a log of entries that grows at the end."""

import re
from collections.abc import Sequence
from functools import cache

from cockpit.base.decoding import decode
from cockpit.base.messages import LANGUAGES, catalogue
from cockpit.project.paths import PROGRESS_FILE

_HEADING = re.compile(r"(#{1,6})\s+\S")
_PATTERNS = re.compile(
    r"#+\s[^\w\n]*(?:(?:codebase |code |project )?patterns|(?:代码库?|项目)?(?:模式|规律|惯例))[^\w\n]*$", re.I | re.M
)
_RULE = re.compile(r"(?:-{3,}|={3,})\s*")
_DATED = re.compile(r"\[?\d{4}-\d\d-\d\d")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_TITLE = re.compile(r"#[^\S\n].*(?:\s+(?:started|initiali[sz]ed|created|开始\w*)\s*[:：].*)?", re.I)
# As `runs/steps/commits.py` words an accepted story.
_OWN_LINES = ("Finished in attempt {number}, by {agent}", "Evidence: {marks}", "Files: {files}")


def lessons(data: bytes, limit: int) -> str:
    """At most `limit` characters: the patterns, then as many whole entries as fit, the newest first."""
    blocks = list(filter(None, map(_without_bookkeeping, _blocks(decode(data, PROGRESS_FILE).text))))
    patterns = "\n\n".join(block for block in blocks if _PATTERNS.match(block))
    if len(patterns) > limit:
        patterns = patterns[: max(limit, 0) + 1].rpartition("\n")[0].rstrip()
    chosen = [patterns] if patterns else []
    room = limit - len(patterns)
    for block in reversed(blocks):
        cost = len(block) + 2 if chosen else len(block)
        if cost <= room and not _PATTERNS.match(block) and not _TITLE.fullmatch(block):
            chosen.append(block)
            room -= cost
    return "\n\n".join(chosen)


def _without_bookkeeping(block: str) -> str:
    """cockpit's own entry teaches nothing. Only what somebody added to it is kept."""
    heading, _, rest = block.partition("\n")
    lines = rest.lstrip("\n").split("\n")
    if len(lines) < len(_OWN_LINES) or not all(map(_own_line().fullmatch, lines[: len(_OWN_LINES)])):
        return block
    added = "\n".join(lines[len(_OWN_LINES) :]).strip("\n")
    return added and f"{heading}\n{added}"


@cache
def _own_line() -> re.Pattern[str]:
    wordings = {catalogue(language).get(line, line) for language in LANGUAGES for line in _OWN_LINES}
    return re.compile("|".join("- " + ".*".join(map(re.escape, re.split(r" ?\{\w+\}", each))) for each in wordings))


def append_entry(data: bytes, heading: str, lines: Sequence[str]) -> bytes:
    """Add `## heading`, the lines as a list, and a divider. The bytes that were there stay."""
    document = decode(data, PROGRESS_FILE)
    items = (" ".join(line.split()).removeprefix("- ") for line in lines)
    title = f"## {' '.join(heading.split()).removeprefix('## ')}"
    entry = [title, "", *(f"- {item}" for item in items if item), "", "---", ""]
    text = document.text
    gap = 0 if not text or text.endswith("\n\n") else 1 if text.endswith("\n") else 2
    return data + document.newline.join([""] * gap + entry).encode(document.encoding, errors="backslashreplace")


def without_own_entries(data: bytes, earlier: bytes) -> bytes:
    """The log as it was `earlier`, with what others have added since."""
    if not data.startswith(earlier):
        return data
    own = rf"(?m)\n?^## .*\n\s*(?:(?:{_own_line().pattern})\r?\n)+\s*---\r?\n"
    return earlier + re.sub(own, "", data[len(earlier) :].decode(errors="surrogateescape")).encode(
        errors="surrogateescape"
    )


def _blocks(text: str) -> list[str]:
    """Split the log into entries. CommonMark would not do: it takes a line above a `---` divider for a heading."""
    blocks: list[list[str]] = [[]]
    level, fenced = 0, False
    lines = text.split("\n")
    fences_close = sum(bool(_FENCE.match(line)) for line in lines) % 2 == 0
    bare = not any(_HEADING.match(line) or _RULE.fullmatch(line) or _DATED.match(line) for line in lines[1:])
    for line in lines:
        fenced ^= fences_close and bool(_FENCE.match(line))
        heading = _HEADING.match(line)
        if fenced:
            blocks[-1].append(line)
        elif _RULE.fullmatch(line):
            blocks.append([])
            level = 0
        elif heading and (level < 2 or len(heading[1]) <= level):
            blocks.append([line])
            level = len(heading[1])
        elif level < 2 and (_DATED.match(line) or (bare and line[:1].strip())):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    return [block for lines in blocks if (block := "\n".join(lines).strip())]
