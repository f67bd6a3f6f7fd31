"""The little that cockpit reads and writes inside a task: its title, and its own notes at the end.

Listing must not wait for a Markdown parser to load, so the title is found by patterns.
"""

import re
from urllib.parse import unquote

from cockpit.base.decoding import TextFile
from cockpit.base.front_matter import split_front_matter

FORMAT_VERSION = 1

_TAG = f"<!-- cockpit:{FORMAT_VERSION} "
_ATX = r"[ \t\u3000\xa0]+(?P<atx>\S.*)"
_TITLE = re.compile(
    r"^ {0,3}(?:(?P<fence>```+|~~~+)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|<!--(?s:.*?)(?:-->|\Z)"
    rf"|#{_ATX}|(?P<setext>\S.*)\n {{0,3}}=+[ \t]*$)",
    re.MULTILINE,
)
_USUAL_TITLE = re.compile(r"# ([^\s#][^#\n]*)\n")
_OPENING = re.compile(rf"\s*(?P<marks>#{{2,6}}){_ATX}")
_SECTION_NAME = r"(?i)(?:background|description|acceptance criteria|(?:final )?goal)\W*$|背景|验收标准|最终目标"
_FRONT_TITLE = re.compile(r"""^title: +["']?(?P<atx>[^\s>|].*?)["']?$""", re.MULTILINE | re.IGNORECASE)


def title_of(text: str) -> str | None:
    if usual := _USUAL_TITLE.match(text):
        return usual[1].rstrip()
    place = _title_place(text)
    return text[slice(*place)] if place else None


def with_title(document: TextFile, title: str) -> str:
    """The raw text with its title replaced, or with a heading added if it had none."""
    text = document.text
    body_start = len(text) - len(split_front_matter(text)[1].lstrip("\n"))
    place = _title_place(text)
    if not place or place[0] < body_start:
        place, title = (body_start, body_start), f"# {title}{document.newline * 2}"
    start, end = (_raw_position(document, position) for position in place)
    return document.raw[:start] + title + document.raw[end:]


def imported_from(text: str) -> str | None:
    """The file or folder that an import took the task from, by its path from the project's root."""
    note = note_of(text, "imported")
    return unquote(note.rpartition(" ")[2].partition("#")[0]) if note else None


def note_of(text: str, kind: str) -> str | None:
    """The value of cockpit's note of that kind."""
    if _TAG not in text:
        return None
    found = re.search(_note(kind), text, re.MULTILINE)
    return (found["shown"] or found["value"] or "").strip() if found else None


def with_note(document: TextFile, kind: str, value: str, *, label: str | None = None) -> str:
    """The raw text with one more line. With a label the value shows when the Markdown is rendered."""
    value = " ".join(value.split()).replace("<!--", "<!-").replace("-->", "->")
    line = f"> **{label}** {value} {_TAG}{kind} -->" if label else f"{_TAG}{kind} {value} -->"
    raw, newline = document.raw, document.newline
    return raw + (newline + line + newline if raw.endswith(("\n", "\r")) else newline * 2 + line)


def without_notes(raw: str, *kinds: str) -> str:
    """The reverse of `with_note`. With no kinds, all notes go."""
    if _TAG not in raw:
        return raw
    note, end = _note("|".join(kinds) or r"\w+"), r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
    last = re.compile(rf"{end}{{2}}{note}\Z")
    while (shorter := last.sub("", raw)) != raw:
        raw = shorter
    return re.sub(rf"(?:(?<=[\r\n]){end})?{note}(?:{end}|\Z)", "", raw)


def _note(kind: str) -> str:
    shown = r"> \*\*[^*\r\n]+\*\* (?P<shown>[^\r\n]*) "
    return rf"(?<![^\r\n])(?:{shown})?{_TAG}(?:{kind}) (?P<value>[^\r\n]* )?-->"


def _title_place(text: str) -> tuple[int, int] | None:
    """The title is the first `#` heading, or the front matter's, or a lower heading that is above all the text."""
    front_matter, body = split_front_matter(text)
    shift = len(text) - len(body)
    found = next((found for found in _TITLE.finditer(body) if found["atx"] or found["setext"]), None)
    if not found and (found := _FRONT_TITLE.search(front_matter)):
        shift = text.index(front_matter)
    if not found and (found := _OPENING.match(body)):
        rest = body[found.end() :]
        if f"\n{found['marks']} " in rest or re.match(_SECTION_NAME, found["atx"]):
            return None
    if not found:
        return None
    group = "atx" if found["atx"] else "setext"
    title = found[group].rstrip()
    if (closed := title.rstrip("#")).endswith((" ", "\t")):
        title = closed.rstrip()
    return found.start(group) + shift, found.start(group) + shift + len(title)


def _raw_position(document: TextFile, position: int) -> int:
    """Where a position in the text is in the raw text, whose line ends may be longer."""
    for end in re.finditer("\r\n", document.raw):
        if end.start() >= position:
            break
        position += 1
    return position
