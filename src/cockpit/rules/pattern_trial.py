"""Try a pattern before it becomes a check: on the mistake that it is meant for, and on today's code."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import MASK, mask
from cockpit.project.paths import Project
from cockpit.rules.index import consult
from cockpit.rules.pattern_matching import Match, Passage, Search, find_matches, is_searched, passage_of
from cockpit.rules.rule import Rule
from cockpit.rules.scopes import within
from cockpit.rules.unignored_files import Unignored

_SHOWN = 10


@dataclass(frozen=True)
class Trial:
    pattern: str
    original: str | None
    """The line of the original mistake that it matches; None when no code was recorded."""
    today: list[Match]

    def lines(self) -> list[str]:
        count = len(self.today)
        today = trn(
            "It matches {count} line of today's code. Only added lines are checked, so that one may stay:",
            "It matches {count} lines of today's code. Only added lines are checked, so these may stay:",
            count,
        )
        return [
            tr("Pattern: {pattern}", pattern=self.pattern),
            tr("No code of the original mistake is recorded to try it on.")
            if self.original is None
            else tr("It matches the original mistake: {code}", code=one_line(self.original)),
            today if count else tr("It matches nothing in today's code."),
            *(f"  {match.path}:{match.line}  {one_line(mask(match.text))}" for match in self.today[:_SHOWN]),
            *(["  …"] if count > _SHOWN else []),
        ]

    def as_json(self) -> dict[str, object]:
        today = [{"file": each.path, "line": each.line, "text": one_line(mask(each.text))} for each in self.today]
        return {"pattern": self.pattern, "original": self.original, "today": today}


def try_pattern(project: Project, rule: Rule) -> Trial:
    """Refuses a pattern that is slow, matches any line, or misses the original mistake."""
    sources = consult(project, lambda index: index.sources(rule))
    original = matched_line(rule.pattern, [rule.counter_example, *(source.code for source in sources)])
    return Trial(rule.pattern, original, _matches(Search(rule.pattern, rule.scope), list(_files(project, rule))))


def matched_line(pattern: str, originals: list[str]) -> str | None:
    passages = [passage_of(None, code) for code in originals if code]
    matches = _matches(Search(pattern, ()), [*passages, passage_of(None, "\n\u2400")])
    if sum(match.passage == len(passages) for match in matches) == 2:  # an empty line, and one of nothing usual
        raise CockpitError(tr("the pattern matches any line, so it would reject every change"))
    matches = [match for match in matches if match.passage < len(passages)]
    if passages and not matches and not any(MASK in code for code in originals):  # it may be after the secret
        code = one_line(next(filter(None, originals)))
        raise CockpitError(tr("the pattern does not match the original mistake: {code}", code=code))
    return matches[0].text.strip() if matches else None


def _matches(search: Search, passages: list[Passage]) -> list[Match]:
    if (matches := find_matches([search], passages)[search]) is None:
        raise CockpitError(tr("the pattern is too slow; look for a repeat inside a repeat, as in `(a+)+`"))
    return matches


def _files(project: Project, rule: Rule) -> Iterator[Passage]:
    for _, paths in Unignored(project).walk():
        for path in paths:
            if within(rule.scope, path) and is_searched(path):
                with suppress(CockpitError):  # not text
                    yield passage_of(path, read_document(project.root / path).text)
