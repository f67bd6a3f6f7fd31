"""Find the mistakes that were made more than once, and that no rule speaks of yet."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from cockpit.base.printable import one_line
from cockpit.project.finding_kinds import FindingKind
from cockpit.rules.mistakes import Mistake
from cockpit.rules.rule import CANDIDATE, RETIRED, Rule
from cockpit.rules.scopes import common_folder, overlap
from cockpit.rules.similarity import Words, likeness, words

FEW = 5

_ALIKE_TEXT, _ALIKE_CODE = 0.35, 0.6
_COMPARED = 5
_PLACE_DEPTH = 2
_SHORT_LINES = 3
_ERROR_LINE = re.compile(r"(?i)^E |error|exception|panic|\bfail|错误|失败")
_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.[a-z]{1,4}(?=:|\"|$)", re.MULTILINE)
# Any two failures share these.
_USUAL = words(
    "test fail failure error assert assertion check not pass exit code line file old new py 测试 失败 错误 检查"
)


@dataclass
class MistakeGroup:
    tag: str
    places: set[str]
    mistakes: list[Mistake] = field(default_factory=list)
    samples: list[tuple[Words, Words]] = field(default_factory=list)
    """The words and the code of its first few different members, with which a further mistake is compared."""

    @property
    def scope(self) -> list[str]:
        by_place = defaultdict(list)
        for path in {path for each in self.mistakes for path in each.files}:
            by_place[_place(path)].append(path)
        folders = sorted(common_folder(paths) for place, paths in by_place.items() if place in self.places)
        return folders if all(folders) else []

    @property
    def summary(self) -> str:
        last = self.mistakes[-1]
        return one_line(_error_lines(last.text) or last.shown_code or self.tag, 300)


def repeated(mistakes: Iterable[Mistake]) -> list[MistakeGroup]:
    """Group the mistakes by tag, place and likeness, the largest group first. A group of one is left out."""
    by_tag: dict[str, list[MistakeGroup]] = defaultdict(list)
    read = cache(_gist)
    # One with no file can join a group anywhere, so those come last.
    for mistake in sorted(mistakes, key=lambda each: not each.files):
        if mistake.tag == FindingKind.RULE_PATTERN:
            continue  # its rule exists
        places, gist = set(map(_place, mistake.files)), read(mistake.text, mistake.code, mistake.rewritten)
        groups = by_tag[mistake.tag]
        near = (group for group in groups if not places or places & group.places)
        group = next((group for group in near if _fits(gist, group)), None)
        if group is None:
            groups.append(group := MistakeGroup(mistake.tag, places))
        group.places &= places or group.places
        group.mistakes.append(mistake)
        if any(gist) and gist not in group.samples and len(group.samples) < _COMPARED:
            group.samples.append(gist)
    found = [group for groups in by_tag.values() for group in groups if group.mistakes[1:]]
    for group in found:
        group.mistakes.sort(key=lambda each: each.ts)
    return sorted(found, key=lambda group: -len(group.mistakes))


def unanswered(groups: Iterable[MistakeGroup], rules: Sequence[Rule]) -> list[MistakeGroup]:
    """The groups that no rule covers. A rejected or retired rule covers its group until the mistake is made again."""
    by_source, by_tag = defaultdict(list), defaultdict(list)
    for rule in rules:
        by_tag[rule.tag].append(rule)
        for ref in rule.source_events:
            by_source[ref].append(rule)
    ids = {rule.rule_id.lower() for rule in rules}
    left = []
    for group in groups:
        scope = group.scope
        about = [rule for each in group.mistakes for rule in by_source.get(each.ref, ())]
        about += [rule for rule in by_tag[group.tag] if overlap(rule.scope, scope) and _speaks_of(rule, group)]
        answered = any(rule.status != RETIRED or rule.updated >= group.mistakes[-1].ts for rule in about)
        if not answered and group.tag not in ids:
            left.append(group)
    return left


def candidates_to_merge(rules: Iterable[Rule]) -> list[str]:
    """The candidates of a run that gave more than five, which usually are a few lessons told several times."""
    by_run = defaultdict(list)
    for rule in rules:
        for session in rule.source_session if rule.status == CANDIDATE else ():
            by_run[session].append(rule.rule_id)
    return next((ids for ids in by_run.values() if len(ids) > FEW), [])


def _speaks_of(rule: Rule, group: MistakeGroup) -> bool:
    """A rule that a person wrote covers every mistake of its tag. A distilled one covers only those like its source."""
    said = _gist(rule.summary, "", "")[0]
    return not rule.summary or any(likeness(said, text) >= _ALIKE_TEXT for text, _ in group.samples)


def _place(path: str) -> str:
    return "/".join(posixpath.dirname(path).split("/")[:_PLACE_DEPTH])


def _gist(text: str, code: str, rewritten: str) -> tuple[Words, Words]:
    """The words of the text, without the numbers that differ from case to case, and those that the rewrite changed."""
    changed = words(code) ^ words(rewritten) or frozenset(set(code) ^ set(rewritten))
    said = frozenset(word for word in words(_PATH.sub(" ", _error_lines(text))) if not word.isdigit())
    return said - _USUAL or said, changed


def _error_lines(text: str) -> str:
    """Of a program's output, the lines that say what went wrong."""
    lines = text.split("\n")
    errors = [line for line in lines if _ERROR_LINE.search(line) and "===" not in line]
    return "\n".join(errors) if errors and lines[_SHORT_LINES:] else text


def _fits(gist: tuple[Words, Words], group: MistakeGroup) -> bool:
    if not any(gist) or not group.samples:
        return True  # a bare tag says nothing against it
    said, changed = gist
    return any(likeness(said, a) >= _ALIKE_TEXT or likeness(changed, b) >= _ALIKE_CODE for a, b in group.samples)
