"""All that the auditor gets: the files in its folder, and the prompt that repeats them for agents with no tools."""

import json
from dataclasses import dataclass

import yaml

from cockpit.audit.answer_checks import Past
from cockpit.audit.fixes import between
from cockpit.audit.input_folder import InputFile, InputNames
from cockpit.audit.line_diff import lines_of, text_of
from cockpit.audit.report import Given
from cockpit.audit.rubrics import Rubric
from cockpit.audit.subject import AuditSubject
from cockpit.project.paths import Project
from cockpit.project.templates import render

PROMPT_CHARS = 300_000
_ECHO_CHARS = 20_000


@dataclass(frozen=True)
class AuditBrief:
    subject: AuditSubject
    rubric: Rubric
    past: Past
    input_files: list[InputFile]
    shown: dict[str, str]
    """The input files that fit in the prompt, as they stand there, by name."""
    unshown_sources: list[str]
    """The files of which the prompt holds neither the text nor the diff."""
    diffs: str

    @property
    def names(self) -> dict[str, list[str]]:
        own = {path: [path] for path in self.subject.paths}
        copies = {each.name: [each.source] for each in self.input_files if each.source}
        diffs = {each.name: list(self.subject.before) for each in self.input_files if each.kind == "diff"}
        return own | copies | diffs

    @property
    def given(self) -> tuple[Given, ...]:
        return tuple(each.as_given(in_prompt=each.name in self.shown) for each in self.input_files)

    def prompt(self, project: Project, refused: str = "", problems: tuple[str, ...] = ()) -> str:
        """With `problems`, the prompt of the second try."""
        return render(
            project,
            "prompts/auditor.md",
            rubric=self.rubric,
            is_change=bool(self.subject.before),
            files=[
                {"name": each.name, "path": each.source, "text": self.shown.get(each.name)}
                for each in self.input_files
                if each.source
            ],
            diff=self.diffs,
            unread=self.subject.unread,
            previous=next((self.shown[each.name] for each in self.input_files if each.kind == "previous"), ""),
            problems=problems,
            refused=refused[-_ECHO_CHARS:],
        )


def prepare(subject: AuditSubject, rubric: Rubric, past: Past) -> AuditBrief:
    names = InputNames()
    copies = [InputFile("file", names.name_for(path), text, path) for path, text in subject.files.items()]
    terms = rubric.model_dump(mode="json", include={"blockers", "dimensions"})
    extras = [
        InputFile("rubric", names.name_for("_audit/rubric.yaml"), yaml.dump(terms, allow_unicode=True, sort_keys=False))
    ]
    if past.standing:
        extras.append(InputFile("previous", names.name_for("_audit/previous.txt"), _previous(subject, past)))
    shown = {each.name: each.text for each in extras}

    diffs = {path: subject.diff(path) for path in subject.before}
    numbered = {path: _numbered(subject, path) for path in subject.files}
    # What is under audit comes first: documents, new files and diffs. The rest of an edited file is context.
    edited = {path: diff for path, diff in diffs.items() if subject.before[path]}
    essential = _fitting(numbered | edited, PROMPT_CHARS)
    spare = PROMPT_CHARS - sum(map(len, essential.values()))
    context = _fitting({path: numbered[path] for path in essential if path in edited and path in numbered}, spare)
    whole = {path: text for path, text in essential.items() if path not in edited} | context
    shown |= {each.name: whole[each.source] for each in copies if each.source in whole}
    unshown = [path for path in subject.paths if path not in essential and (path in numbered or path in edited)]
    if diffs:
        extras.append(InputFile("diff", names.name_for("_audit/change.diff"), "".join(diffs.values())))
        if not any(path in diffs for path in unshown):
            shown[extras[-1].name] = extras[-1].text
    diff = "".join(text for path, text in edited.items() if path in essential)
    return AuditBrief(subject, rubric, past, copies + extras, shown, unshown, diff)


def _fitting(texts: dict[str, str], budget: int) -> dict[str, str]:
    """The smallest first, so that one generated file cannot crowd out the rest."""
    kept = {}
    for path in sorted(texts, key=lambda path: len(texts[path])):
        budget -= len(texts[path])
        if budget >= 0:
            kept[path] = texts[path]
    return kept


def _numbered(subject: AuditSubject, path: str) -> str:
    """The line numbers also keep a file's text from passing for part of the prompt."""
    revision = subject.revision(path)
    added = revision.added if revision else frozenset()
    lines = enumerate(lines_of(subject.files[path]), 1)
    return text_of([f"{number}{'+' if number in added else ' '}|{line}" for number, line in lines])


def _previous(subject: AuditSubject, past: Past) -> str:
    """The open findings, a line each, and after each group the diff since it was last seen."""
    parts = []
    for since in sorted({finding.since for finding in past.standing}):
        group = [finding for finding in past.standing if finding.since == since]
        entries = (finding.model_dump(include={"id", "title", "file", "line", "quote"}) for finding in group)
        parts.append(text_of([json.dumps({"id": entry["id"]} | entry, ensure_ascii=False) for entry in entries]))
        baseline = past.subjects[since]
        paths = dict.fromkeys([*baseline.paths, *subject.paths])
        diffs = {path: between(baseline, subject, path).diff(f"a/{path}", f"b/{path}") for path in paths}
        shown = _fitting(diffs, PROMPT_CHARS // 3)
        parts.append("".join(shown.get(path, f"Files a/{path} and b/{path} differ\n") for path in diffs))
    return "\n".join(parts)
