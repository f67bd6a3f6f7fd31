"""The sections that an agent's document must have, read from its template."""

import re
import unicodedata
from dataclasses import dataclass

from cockpit.base.decoding import read_document
from cockpit.base.markdown import Section, sections
from cockpit.base.messages import LANGUAGES, tr
from cockpit.base.printable import one_line
from cockpit.project.paths import Project
from cockpit.project.templates import bundled, find_template

# cockpit writes these itself; an agent's own version of them would be a claim.
_OURS = ("basics", "基本信息", "checklist", "检查清单")
_NUMERAL = re.compile(r"^\W*(?:\d+(?:\.\d+)*|[一二三四五六七八九十]+)[.、)\s]+")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PLACEHOLDERS = {"", "tbd", "todo", "tba", "待定", "待补充", "略"}
_WRAPPER = re.compile(r"^(`{3,}|~{3,})(?:(?i:markdown|md) *\n| *\n(?=\s*#))(.*)\n\1 *$", re.DOTALL | re.MULTILINE)
_PART_HEADING = re.compile(r"^## ", re.MULTILINE)
# Where one fenced document ends and the next begins.
_SEAM = re.compile(r"^(`{3,}|~{3,}) *\n((?:(?![#`~]).*\n){0,9})\1(?i:markdown|md) *\n(?=# )", re.MULTILINE)


@dataclass(frozen=True)
class RequiredSection:
    title: str
    names: frozenset[str]
    """Its title in every language, as `_key` has it."""
    guidance: str


def outline_text(project: Project, name: str) -> str:
    path = find_template(project, f"artifacts/{name}.md")
    assert path
    return read_document(path).text


def outline(project: Project, name: str) -> list[RequiredSection]:
    shipped = [_parts(read_document(bundled("templates") / each / f"artifacts/{name}.md").text) for each in LANGUAGES]
    translations = [{_key(section.title) for section in same} for same in zip(*shipped, strict=True)]
    parts = []
    for section in _parts(outline_text(project, name)):
        names = next((names for names in translations if _key(section.title) in names), {_key(section.title)})
        parts.append(RequiredSection(section.title, frozenset(names), _key(section.body)))
    return parts


def gaps(parts: list[RequiredSection], text: str) -> list[str]:
    """A sentence for each section that is missing, or holds nothing of its own."""
    problems, found = [], sections(text)
    for part in parts:
        section = find_section(part, found)
        if section is None:
            problems.append(tr("The section “{title}” is missing.", title=part.title))
        elif _key(_COMMENT.sub("", section.body)) in (*_PLACEHOLDERS, part.guidance):
            problems.append(_not_filled_in(part, section))
    if any(find_section(part, found) is None for part in parts):
        problems.append(_what_was_found(text, found))
    return problems


def _not_filled_in(part: RequiredSection, section: Section) -> str:
    if not (body := one_line(section.body, 120)):
        return tr("The section “{title}” is not filled in.", title=part.title)
    return tr("The section “{title}” is not filled in: it says only “{text}”.", title=part.title, text=body)


def _what_was_found(text: str, found: list[Section]) -> str:
    if not found:
        quote = one_line(text, 120)
        return tr("A section begins with a line such as `## Title`. The answer has none: “{text}”", text=quote)
    titles = one_line(", ".join(f"“{section.title}”" for section in found), 400)
    return tr("The answer has these headings: {titles}", titles=titles)


def find_section(part: RequiredSection, found: list[Section]) -> Section | None:
    starts, ends = tuple(part.names), tuple(name.removeprefix("user") for name in part.names)
    exact = (section for section in found if _key(section.title) in part.names)
    loose = (each for each in found if _key(each.title).startswith(starts) or _key(each.title).endswith(ends))
    return next(exact, None) or next(loose, None)


def unfenced(answer: str) -> str:
    """Agents often put the whole document in a code fence, with a remark before and after it."""
    text = answer.strip().replace("\r\n", "\n")
    fence = _WRAPPER.search(text)
    if not fence or _PART_HEADING.search(f"{text[: fence.start()]}\n{text[fence.end() :]}"):
        return text
    return _SEAM.sub(lambda seam: "\n".join([*_COMMENT.findall(seam[2]), ""]), fence[2])


def own_sections(answer: str) -> str:
    """The document in an answer: without the chatter before it, its title, or sections that are cockpit's to write."""
    text = unfenced(answer)
    found, lines = sections(text), text.split("\n")
    titles = [section for section in found if section.level == 1]
    body = [section for section in found if len(titles) != 1 or section is not titles[0]]
    if not body:
        return text
    top = [section for section in body if section.level <= body[0].level]
    ends = [*(section.line - 1 for section in top[1:]), len(lines)]
    kept = [(section, end) for section, end in zip(top, ends, strict=True) if _key(section.title) not in _OURS]
    return "\n\n".join("\n".join(lines[section.line - 1 : end]).strip() for section, end in kept)


def _parts(template: str) -> list[Section]:
    return [section for section in sections(template) if section.level == 2]


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", _NUMERAL.sub("", unicodedata.normalize("NFKC", text))).casefold()
