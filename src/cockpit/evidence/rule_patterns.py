"""Search a change for the patterns of the rules, and record its faults for new rules to be learned from."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.records import digest
from cockpit.base.secrets import mask
from cockpit.evidence.examination import EvidenceSource
from cockpit.evidence.judgement import Finding, Judgement, first_lines, merged_to
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.own_writes import own_writes
from cockpit.project.paths import RULES_FILE, Project
from cockpit.rules.event_log import record_event
from cockpit.rules.library import Library, RulesFile, read_files
from cockpit.rules.pattern_matching import Match, Passage, Search, find_matches, is_searched
from cockpit.rules.rule import IN_FORCE, Rule
from cockpit.rules.scopes import within

_MAX_FILES, _MAX_QUOTES = 5, 8


class RulePatternsSource(EvidenceSource):
    def gather(self) -> Judgement:
        rules, unreadable_lines = _rules_in_force(self.check_runner.project, self.change)
        passages = [
            Passage(file.path, file.added_text)
            for file in self.change.files
            if is_searched(file.path)
            and file.path != self.terms.plan_path
            and any(within(rule.scope, file.path) for rule in rules)
        ]
        found = find_matches([Search(rule.pattern, rule.scope) for rule in rules], passages)
        findings = []
        for rule in rules:
            if (matches := found[Search(rule.pattern, rule.scope)]) is None:
                findings.append(_too_slow(rule))
            else:
                by_file = (list(group) for _, group in groupby(matches, key=lambda match: match.path))
                findings += [_broken(rule, group) for group in merged_to(_MAX_FILES, by_file)]
        return Judgement(findings=findings, notes=unreadable_lines)


def record_failures(
    project: Project, session: str, findings: Iterable[Finding], change: Change, occasion: object
) -> None:
    """Faults only, since a doubt may be innocent. On one `occasion`, each counts once however often it is found."""
    for finding in findings:
        if finding.severity is not Severity.FAULT or finding.kind.traits.rules_learn_from == "nothing":
            continue
        has_code = finding.file and finding.line and finding.kind.traits.rules_learn_from == "code"
        payload = {
            "kind": finding.kind,
            "result": "failed",
            "failure": f"{finding.message}\n{finding.evidence[-1000:]}" if not has_code else finding.message,
            "files": [finding.file] if finding.file else [path for path in change.paths if is_searched(path)][:20],
            "line": finding.line,
            "code": _line_of(change, finding) if has_code else "",
            "ref": f"f_{digest(occasion, finding.id)[:12]}",
        }
        rule = {"rule": finding.content.partition("\n")[0]} if finding.kind is FindingKind.RULE_PATTERN else {}
        record_event(project, session, "check", payload | rule)


def _rules_in_force(project: Project, change: Change) -> tuple[list[Rule], list[str]]:
    """The files on disk can add to the base's patterns, but only a person's change during a run takes one away."""
    personal, team = read_files(project)
    libraries = [Library([personal, team])]
    stored = change.git.read(change.base, RULES_FILE)
    if stored and stored != team.data and RULES_FILE not in own_writes(project):
        libraries.append(Library([personal, RulesFile(RULES_FILE, False, stored)]))
    rules = {
        (rule.rule_id, rule.pattern, rule.scope): rule
        for library in libraries
        for rule in library.rules
        if rule.pattern and rule.status in IN_FORCE
    }
    return list(rules.values()), libraries[0].problems[:_MAX_FILES]


def _line_of(change: Change, finding: Finding) -> str:
    """Only a line that the change wrote is its mistake; a failing test's own line is not."""
    file = next((file for file in change.files if file.path == finding.file), None)
    return dict(file.added_text).get(finding.line or 0, "") if file else ""


def _broken(rule: Rule, matches: Sequence[Match]) -> Finding:
    quotes = [f"{match.path}:{match.line}: {one_line(mask(match.text))}" for match in matches[: _MAX_QUOTES + 1]]
    return Finding(
        kind=FindingKind.RULE_PATTERN,
        message=tr("It breaks rule {id}: {rule}", id=rule.rule_id, rule=one_line(rule.sentence(), 400)),
        file=matches[0].path,
        line=matches[0].line,
        evidence=first_lines(_MAX_QUOTES, quotes),
        expected=tr("No added line matches `{pattern}`.", pattern=rule.pattern),
        suggestion=one_line(rule.action, 400),
        content=f"{rule.rule_id}\n{digest([match.text.strip() for match in matches])}",
    )


def _too_slow(rule: Rule) -> Finding:
    return Finding(
        kind=FindingKind.SLOW_PATTERN,
        message=tr("The pattern of rule {id} was too slow on these lines, so they are unchecked.", id=rule.rule_id),
        evidence=rule.pattern,
        expected=tr("No added line matches `{pattern}`.", pattern=rule.pattern),
        suggestion=tr("The person can simplify it with `cockpit rules edit {id} --pattern`.", id=rule.rule_id),
    )
