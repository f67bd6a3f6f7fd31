"""What the auditor is given: its folder, and the part of that which its prompt holds."""

import json
from dataclasses import dataclass

import yaml

from cockpit.audit.answer_checks import Past, between
from cockpit.audit.excerpts import excerpt, whole
from cockpit.audit.line_diff import text_of
from cockpit.audit.report import Given
from cockpit.audit.rubrics import Rubric
from cockpit.audit.subject import AuditSubject, InputFile, InputNames, is_prose
from cockpit.base.printable import one_line
from cockpit.project.paths import Project
from cockpit.project.templates import render

PROMPT_CHARS = 300_000
_ECHO_CHARS = 20_000
_LISTED_DISMISSALS = 30


@dataclass(frozen=True)
class AuditBrief:
    subject: AuditSubject
    rubric: Rubric
    past: Past
    input_files: list[InputFile]
    passages: dict[str, str]
    """What the auditor has to read of each file, by path. One that was audited as it is has no entry."""
    shown: dict[str, str]
    """The passages that fit in the prompt."""
    is_update: bool
    """The passages are what changed since the last audit, and the places of its open findings."""

    @property
    def unshown_sources(self) -> list[str]:
        return [path for path in self.passages if path not in self.shown]

    @property
    def names(self) -> dict[str, list[str]]:
        own = {path: [path] for path in (*self.subject.paths, *self.passages)}
        copies = {each.name: [each.source] for each in self.input_files if each.source}
        diffs = {each.name: list(self.subject.before) for each in self.input_files if each.kind == "diff"}
        return own | copies | diffs

    @property
    def given(self) -> tuple[Given, ...]:
        def is_in_prompt(file: InputFile) -> bool:
            if file.kind == "diff":
                return self.subject.before.keys() <= self.shown.keys()
            return file.source is None or file.source in self.shown

        return tuple(each.as_given(in_prompt=is_in_prompt(each)) for each in self.input_files)

    def prompt(self, project: Project, refused: str = "", problems: tuple[str, ...] = ()) -> str:
        """With `problems`, the prompt of the second try."""
        subject, copies = self.subject, {each.source: each.name for each in self.input_files}
        files = [
            {
                "path": path,
                "name": copies.get(path, path),
                "text": self.shown.get(path),
                "is_agreed": path in subject.agreed,
                "is_deleted": path not in subject.files,
                "former": subject.renamed.get(path),
            }
            for path in self.passages
        ]
        settled = (each for each in self.past.dismissals.findings if each.concerns(subject))
        dismissed = [f"{each.file}: {one_line(each.title)}" for each in settled]
        return render(
            project,
            "prompts/auditor.md",
            rubric=self.rubric,
            is_change=bool(subject.before),
            is_update=self.is_update,
            is_report=subject.is_report,
            is_prose=not subject.before and all(map(is_prose, subject.audited_texts)),
            kept_tests=subject.kept_tests,
            inherited=subject.inherited,
            files=files,
            diff="",  # a project's own template may still ask for it
            unread=subject.unread,
            previous=next((each.text for each in self.input_files if each.kind == "previous"), ""),
            dismissed=list(dict.fromkeys(dismissed))[-_LISTED_DISMISSALS:],
            problems=problems,
            refused=refused[-_ECHO_CHARS:],
        )


def prepare(subject: AuditSubject, rubric: Rubric, past: Past, *, only_news: bool = False) -> AuditBrief:
    """With `only_news`, a later round shows only what changed since the last and what that left open."""
    news = _news(subject, past) if only_news else {}
    names = InputNames()
    files = [InputFile("file", names.name_for(path), text, path) for path, text in subject.files.items()]
    terms = rubric.model_dump(mode="json", include={"blockers", "dimensions"})
    rubric_text = yaml.dump(terms, allow_unicode=True, sort_keys=False)
    files.append(InputFile("rubric", names.name_for("_audit/rubric.yaml"), rubric_text))
    if past.unsettled:
        files.append(InputFile("previous", names.name_for("_audit/previous.txt"), _previous(subject, past, bool(news))))
    if subject.before:
        files.append(
            InputFile("diff", names.name_for("_audit/change.diff"), "".join(map(subject.diff, subject.before)))
        )
    passages = {path: whole(subject.files[path]) for path in subject.agreed}
    passages |= news or {path: _passage(subject, path) for path in subject.audited_texts}
    return AuditBrief(subject, rubric, past, files, passages, _fitting(passages, PROMPT_CHARS), bool(news))


def _passage(subject: AuditSubject, path: str) -> str:
    revision = subject.revision(path)
    if revision is None:
        return whole(subject.files[path])
    return excerpt(path, revision) if revision.edits else ""


def _news(subject: AuditSubject, past: Past) -> dict[str, str]:
    if past.last is None:
        return {}
    passages = {}
    for path in subject.audited_texts | past.last.audited_texts:
        if path in subject.agreed:
            continue
        revision = between(past.last, subject, path)
        if path in subject.before and subject.before[path] != past.last.before.get(path, subject.before[path]):
            # The change has another base now, whose own edits are not under audit.
            passages[path] = _passage(subject, path)
            continue
        still_open = [each for each in past.unsettled if each.file == path]
        places = [range(revision.follow(each.line), revision.follow(each.last_line) + 1) for each in still_open]
        if revision.edits or places:
            passages[path] = excerpt(path, revision, places)
    return passages


def _fitting(texts: dict[str, str], budget: int) -> dict[str, str]:
    """The smallest first, so that one generated file cannot crowd out the rest."""
    kept = {}
    for path in sorted(texts, key=lambda path: len(texts[path])):
        budget -= len(texts[path])
        if budget >= 0:
            kept[path] = texts[path]
    return kept


def _previous(subject: AuditSubject, past: Past, is_update: bool) -> str:
    """The open findings, a line each. After a group comes the diff since it was seen, unless that is the material."""
    parts = []
    for since in sorted({finding.since for finding in past.unsettled}):
        group = [finding for finding in past.unsettled if finding.since == since]
        entries = (finding.model_dump(include={"id", "title", "file", "line", "quote"}) for finding in group)
        parts.append(text_of([json.dumps({"id": entry["id"]} | entry, ensure_ascii=False) for entry in entries]))
        if is_update and since == past.round:
            continue
        baseline = past.subjects[since]
        paths = dict.fromkeys([*baseline.paths, *subject.paths])
        diffs = {path: between(baseline, subject, path).diff(f"a/{path}", f"b/{path}") for path in paths}
        shown = _fitting(diffs, PROMPT_CHARS // 3)
        parts.append("".join(shown.get(path, f"Files a/{path} and b/{path} differ\n") for path in diffs))
    return "\n".join(parts)
