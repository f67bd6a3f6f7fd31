"""The two rules files. A change appends a version, and no line is ever rewritten."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import TextFile, decode, read_bytes, shown_text
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.plain import Frozen
from cockpit.project.paths import RULES_FILE, Project
from cockpit.rules.rule import Fields, Rule, rule_from

_MAX_BYTES = 64 << 20
"""More than a document may have, since every change adds a line."""


class RuleVersion(NamedTuple):
    rule: Rule
    fields: Fields
    """The line as it is written, with whatever cockpit does not know."""
    line: int


class RulesFile(Frozen):
    name: str
    personal: bool
    data: bytes
    problem: str = ""
    """Why it could not be read."""

    @property
    def is_split_as_bytes(self) -> bool:
        """Unless it is UTF-16 or UTF-32, each line is decoded alone, so that stray bytes cost only their line."""
        return b'"rule_id"' in self.data

    def lines(self) -> Sequence[bytes | str]:
        if self.is_split_as_bytes:
            whole = shown_text(self.data)  # one call for a clean file, since one for each line is slow
            return TextFile(whole).text.split("\n") if whole.encode() == self.data else self.data.splitlines()
        return decode(self.data, self.name, _MAX_BYTES).text.split("\n")

    def with_lines(self, records: Iterable[Fields]) -> bytes:
        as_bytes = self.is_split_as_bytes
        document = TextFile(shown_text(self.data)) if as_bytes else decode(self.data, self.name, _MAX_BYTES)
        is_unicode = self.data.endswith(document.raw.encode(document.encoding)) and document.encoding.startswith("utf")
        lines = [json.dumps(fields, ensure_ascii=not is_unicode) for fields in records]  # escapes suit any encoding
        if document.raw and not document.raw.endswith(("\n", "\r")):
            lines.insert(0, "")
        return self.data + document.newline.join([*lines, ""]).encode(document.encoding, errors="backslashreplace")


def rules_path(project: Project, *, personal: bool) -> Path:
    return project.personal_rules_file if personal else project.root / RULES_FILE


def read_file(project: Project, *, personal: bool) -> RulesFile:
    path = rules_path(project, personal=personal)
    name = str(path) if personal else RULES_FILE
    try:
        return RulesFile(name, personal, read_bytes(path, name, _MAX_BYTES) if path.exists() else b"")
    except CockpitError as error:
        return RulesFile(name, personal, b"", str(error))


def read_files(project: Project) -> list[RulesFile]:
    return [read_file(project, personal=True), read_file(project, personal=False)]


class Library:
    def __init__(self, files: Iterable[RulesFile]) -> None:
        self.problems: list[str] = []
        self.versions: dict[str, list[RuleVersion]] = defaultdict(list)
        """For each rule, the oldest first."""
        for file in files:
            self._read(file)
        for rule_id, versions in self.versions.items():
            if versions[1:]:
                self.versions[rule_id] = self._in_order(versions)

    @property
    def rules(self) -> list[Rule]:
        return [versions[-1].rule for versions in self.versions.values()]

    def history(self, rule_id: str) -> list[RuleVersion]:
        if rule_id not in self.versions:
            raise CockpitError(tr("no rule `{id}`; `cockpit rules list` shows them", id=rule_id))
        return self.versions[rule_id]

    def _read(self, file: RulesFile) -> None:
        try:
            lines = file.lines()
        except CockpitError as error:
            self.problems.append(str(error))
            return
        if file.problem:
            self.problems.append(file.problem)
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    fields = _fields(line)
                    rule = rule_from(fields, personal=file.personal)
                    self.versions[rule.rule_id].append(RuleVersion(rule, fields, number))
            except ValueError as error:
                message = tr("{cause}; the line is kept, and passed over", cause=error)
                self.problems.append(str(CockpitError(message, file.name, number)))

    def _in_order(self, versions: list[RuleVersion]) -> list[RuleVersion]:
        """Two branches may each have made a version 2. The later one holds, whichever way they were merged."""
        distinct = {json.dumps(version.fields, sort_keys=True): version for version in versions}.values()
        ordered = sorted(distinct, key=lambda each: (each.rule.version, not each.rule.personal, each.rule.updated))
        last, rivals = ordered[-1], [each for each in ordered[-2:-1] if not each.rule.personal]
        if rivals and rivals[0].rule.version == last.rule.version:
            at = {"line": rivals[0].line, "version": last.rule.version, "id": last.rule.rule_id}
            text = tr("line {line} also gives version {version} of {id}; this one holds, and an edit settles it", **at)
            self.problems.append(str(CockpitError(text, RULES_FILE, last.line)))
        return ordered


def _fields(line: bytes | str) -> Fields:
    try:
        fields = json.loads((line if isinstance(line, str) else shown_text(line)).lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ValueError(tr("not valid JSON ({cause})", cause=getattr(error, "msg", error))) from None
    if not isinstance(fields, dict):
        raise ValueError(tr("not a JSON object"))
    return fields
