"""Brief the auditor, call it, and grade its answer. Nothing is stored here but the logs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import yaml

from cockpit.agents.access import Access
from cockpit.agents.adapters import adapter_for, all_adapters
from cockpit.agents.exchange import Reply, Request
from cockpit.agents.launch import ask, describe
from cockpit.audit.answer import BadAnswer, parse_answer
from cockpit.audit.answer_checks import Past, between, check_answer
from cockpit.audit.line_diff import lines_of, text_of
from cockpit.audit.report import AuditFinding, AuditReport, Given
from cockpit.audit.rubrics import PASSING, Rubric, grade_of, score_dimensions, weighted_mean
from cockpit.audit.subject import AuditSubject, InputFile, InputNames, audit_folder
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import Settings
from cockpit.project.templates import render

PROMPT_CHARS = 300_000
_ECHO_CHARS = 20_000
TRIES = 2

ShouldStop = Callable[[], bool]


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
        copies = [each for each in self.input_files if each.source]
        return render(
            project,
            "prompts/auditor.md",
            rubric=self.rubric,
            is_change=bool(self.subject.before),
            files=[{"name": each.name, "path": each.source, "text": self.shown.get(each.name)} for each in copies],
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
    rubric_text = yaml.dump(terms, allow_unicode=True, sort_keys=False)
    extras = [InputFile("rubric", names.name_for("_audit/rubric.yaml"), rubric_text)]
    if past.unsettled:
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
    for since in sorted({finding.since for finding in past.unsettled}):
        group = [finding for finding in past.unsettled if finding.since == since]
        entries = (finding.model_dump(include={"id", "title", "file", "line", "quote"}) for finding in group)
        parts.append(text_of([json.dumps({"id": entry["id"]} | entry, ensure_ascii=False) for entry in entries]))
        baseline = past.subjects[since]
        paths = dict.fromkeys([*baseline.paths, *subject.paths])
        diffs = {path: between(baseline, subject, path).diff(f"a/{path}", f"b/{path}") for path in paths}
        shown = _fitting(diffs, PROMPT_CHARS // 3)
        parts.append("".join(shown.get(path, f"Files a/{path} and b/{path} differ\n") for path in diffs))
    return "\n".join(parts)


def auditor_of(settings: Settings) -> str:
    name = settings.agent_for("auditor")
    if name is None:
        raise CockpitError(tr("the auditor is `none`; name an agent under `roles`"), SETTINGS_FILE)
    return name


@dataclass
class Auditor:
    project: Project
    settings: Settings
    brief: AuditBrief
    log_dir: Path
    should_stop: ShouldStop
    _replies: list[Reply] = field(default_factory=list)
    _refused: list[str] = field(default_factory=list)

    def run(self, series: str) -> AuditReport:
        brief = self.brief
        if brief.subject.is_empty:
            return self._report(series, reason=tr("there is no text to audit"))
        prompt = brief.prompt(self.project)
        while len(self._replies) < TRIES:
            reply = self._ask(prompt)
            if reply.outage:
                return self._report(series, reason=one_line(reply.outage.detail, 500), outage=reply.outage)
            if reply.ending == "timeout":
                return self._report(series, reason=tr("the auditor failed: {cause}", cause=reply.detail))
            try:
                if reply.ending != "finished":
                    raise BadAnswer(tr("the auditor failed: {cause}", cause=one_line(reply.detail)))
                answer = parse_answer(reply.answer)
                findings = check_answer(answer, brief.subject, brief.rubric, brief.past, brief.names)
            except BadAnswer as error:
                self._refused.append(one_line(mask(str(error)), 1000))
                # A failed program's error is not sent back: it is no answer, and may name the project.
                if reply.ending == "finished":
                    prompt = brief.prompt(self.project, reply.answer, error.args)
            else:
                return self._graded(series, findings)
        return self._report(series, reason=tr("no usable answer in two tries: {why}", why=self._refused[-1]))

    def _ask(self, prompt: str) -> Reply:
        """Each try has a folder of its own, so what one did to the copies cannot mislead the next."""
        number = len(self._replies) + 1
        with audit_folder(self.project, self.brief.input_files) as input_folder:
            request = Request(
                role="auditor",
                prompt=prompt,
                access=Access.BLIND,
                cwd=input_folder,
                log_dir=self.log_dir / f"try-{number}",
                timeout=self.settings.limits.attempt_seconds,
                attempt=number,
            )
            agent = self.settings.agents[auditor_of(self.settings)]
            reply = ask(self.project, agent, request, should_stop=self.should_stop)
        if reply.ending == "stopped":
            raise Stopped
        self._replies.append(reply)
        return reply

    def _graded(self, series: str, findings: list[AuditFinding]) -> AuditReport:
        blocked = any(finding.blocker and finding.stands for finding in findings)
        dimensions = () if blocked else score_dimensions(self.brief.rubric, findings)
        score = None if blocked else weighted_mean(dimensions)
        grade = grade_of(score)
        verdict = "accepted" if grade in PASSING and not any(finding.fake for finding in findings) else "rejected"
        if verdict == "accepted" and (unseen := self._unseen()):
            able = (kind for kind, each in all_adapters().items() if each.program and each.has_tools_when_blind)
            reason = tr(
                "the auditor has no tools, and could not see what is too large for its prompt: {paths}. "
                "The rest passed. Set `roles.auditor` to an agent that reads files: {kinds}",
                paths=one_line(", ".join(unseen)),
                kinds=", ".join(able),
            )
            return self._report(series, reason=reason)
        return self._report(series, verdict=verdict, score=score, grade=grade, dimensions=dimensions, findings=findings)

    def _unseen(self) -> list[str]:
        kind = self.settings.agents[auditor_of(self.settings)].kind
        return [] if adapter_for(kind).has_tools_when_blind else self.brief.unshown_sources

    def _report(self, series: str, **outcome: object) -> AuditReport:
        costs = [reply.cost_usd for reply in self._replies if reply.cost_usd is not None]
        facts = {
            "series": series,
            "round": self.brief.past.round + 1,
            "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "auditor": auditor_of(self.settings),
            "rubric": self.brief.rubric.name,
            "verdict": "unavailable",
            "given": self.brief.given if self._replies else (),
            "unread": self.brief.subject.unread,
            "caveat": self._caveat(),
            "refused": self._refused,
            "cost_usd": sum(costs) if costs else None,
            "tree": self.brief.subject.tree,
        }
        return AuditReport.model_validate(facts | outcome)

    def _caveat(self) -> str | None:
        caveats = [describe(self.settings.agents[auditor_of(self.settings)], Access.BLIND).caveat]
        if unshown := ", ".join(self.brief.unshown_sources):
            caveats.append(
                tr("too large for the prompt, and seen only if the auditor read them: {paths}", paths=unshown)
            )
        return "; ".join(filter(None, caveats)) or None
