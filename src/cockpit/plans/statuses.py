"""How plans say that work is not to be done now."""

import re

from cockpit.plans.aside import Aside
from cockpit.plans.labels import fold

_WORDS = {
    Aside.CANCELLED: r"cancell?ed|abandon(?:ed)?|won ?t ?(?:do|fix|implement)|rejected|obsolete|dropped|descoped"
    r"|superseded|skip(?:ped)?|not (?:needed|applicable|planned|doing)|n a|out of scope|duplicate"
    r"|已?取消|已?放弃|已?废弃|已?跳过|不做",
    Aside.DEFERRED: r"defer(?:red)?|postponed|on hold|parked|paused|icebox|someday|已?(?:推迟|延期|延后|搁置|暂缓)",
    Aside.BLOCKED: r"blocked|已?阻塞",
    Aside.IN_REVIEW: r"(?:in |under |needs |awaiting |ready for )?review|待(?:审核|评审)",
}
_STATUSES = [(re.compile(rf"(?:{words})(?![a-z])"), aside) for aside, words in _WORDS.items()]
# In a title the word must stand by itself, or lead a reason: "(cancelled, refunded)" is part of the work.
_REMARKS = [
    (re.compile(rf"(?:{words})(?: (?:to|until|till|for|by|because|due|per|pending|post|in|as) .*)?"), aside)
    for aside, words in (*_WORDS.items(), (Aside.DEFERRED, "future(?: work| enhancement)?|post mvp"))
    if aside is not Aside.IN_REVIEW
]
_BRACKETED = re.compile(r"(?<![\w`])[(\[]([^()\[\]]{1,200})[)\]](?![(`])|[（【]([^（）【】]{1,200})[）】]")
_SET_OFF = re.compile(r"(?:\s[-—–→]+\s|[—❌⏸⏭🚫])([^`]{1,200})$|^\W*([A-Z][A-Z' ]{2,20})\W*[:：]|\*\*([A-Z' ]{3,20})\W")
_LEAD = re.compile(r"(?i)(?:\W|\[\w+\]|[a-z]{0,6}[ -]?\d+[a-z]?)*+")
_REASON = re.compile(r"[:：;；，]|\s[-—–]+\s|—|\s\(")
_STRUCK = re.compile(r"[\W_]*?(?:[^\W\d]{0,6}[ -]?\d[\d.]*(?:\W|\[\w+\])*?)?~~(.+?)~~(.*)")
# Only of a section: in "Add the email field (optional)" it is the field that is.
_OPTIONAL = re.compile(r"(?i)[(（\[]\s*(?:optional|可选)\s*[)）\]]\W*$|^\W*optional(?:\W*$|:| (?:tasks|\w+ments))")
_SECTIONS = {
    Aside.CANCELLED: re.compile(
        rf"(?:{_WORDS[Aside.CANCELLED]}|non ?goals?|not in scope)(?: (?:tasks|items|work|for .*))?"
    ),
    Aside.DEFERRED: re.compile(
        rf"(?:{_WORDS[Aside.DEFERRED]})(?: (?:tasks?|items?|work|features?|maybe|to .*|until .*|for .*|future.*))?"
        r"|(?:\w+ ){0,2}future(?: (?:work|task|idea|enhancement|improvement|consideration|feature|plan|phase).*)?"
        r"|(?:maybe |for |do )?later(?: (?:on|maybe|tasks|items|work|ideas))?|not now|以后(?:再[做说])?|稍后"
        r"|parking lot|post (?:mvp|launch|v\d+)(?: .*)?|未来\w{0,4}"
    ),
    Aside.OPTIONAL: re.compile(r"(?:rollback|contingency)(?: plan| strategy| procedure)?|回滚(?:计划|方案)"),
    Aside.BLOCKED: re.compile(r"blocked(?: (?:tasks|items|work))?|已?阻塞"),
}


def aside_by_status(value: str) -> Aside | None:
    words = fold(value)
    if words == "deleted":
        return Aside.CANCELLED
    return next((aside for pattern, aside in _STATUSES if pattern.match(words)), None)


def aside_by_title(title: str) -> Aside | None:
    """A title that is struck through, or has a remark such as `(deferred to v2)`, `- SKIPPED` or `CANCELLED:`."""
    title = title[:2000]
    found = (match for marks in (_BRACKETED, _SET_OFF) for match in marks.finditer(title) if _is_on_the_whole(match))
    remarks = [fold(_REASON.split(match[match.lastindex or 0])[0]) for match in found]
    said = next((aside for remark in remarks for pattern, aside in _REMARKS if pattern.fullmatch(remark)), None)
    return said or (Aside.CANCELLED if is_struck(title) else None)


def _is_on_the_whole(remark: re.Match[str]) -> bool:
    """One in the middle of a sentence is about a detail, unless it is in capitals."""
    before, after = remark.string[: remark.start()], remark.string[remark.end() :]
    return bool(_LEAD.fullmatch(before) or not re.search(r"\w", after) or remark[0].isupper())


def is_struck(title: str) -> bool:
    """`Use ~~Drive~~ R2` corrects a word. After a title that is struck whole comes at most a remark."""
    struck = _STRUCK.match(title)
    return bool(struck and (not re.match(r"[\s*_]*\w", struck[2]) or len(struck[1]) > len(struck[2])))


def aside_by_section(heading: str) -> Aside | None:
    words = fold(heading)
    if _OPTIONAL.search(heading):
        return Aside.OPTIONAL
    return next((aside for aside, pattern in _SECTIONS.items() if pattern.fullmatch(words)), aside_by_title(heading))
