"""Call the auditor, and grade its answer. Nothing is stored here but the logs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from cockpit.agents.access import Access
from cockpit.agents.adapters import adapter_for, all_adapters
from cockpit.agents.exchange import Reply, Request
from cockpit.agents.launch import ask, describe
from cockpit.audit.answer import BadAnswer, parse_answer
from cockpit.audit.answer_checks import check_answer, settled_by
from cockpit.audit.brief import AuditBrief
from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.audit.rubrics import marks_for
from cockpit.audit.subject import audit_folder
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import Settings

TRIES = 2

ShouldStop = Callable[[], bool]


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
                is_last = len(self._replies) == TRIES
                findings = check_answer(
                    answer, brief.subject, brief.rubric, brief.past, brief.names, is_last_try=is_last
                )
            except BadAnswer as error:
                self._refused.append(one_line(mask(str(error)), 1000))
                # A failed program's error is not sent back: it is no answer, and may name the project.
                if reply.ending == "finished":
                    prompt = brief.prompt(self.project, reply.answer, error.args)
            else:
                return self._graded(series, findings, settled_by(answer, brief.subject))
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

    def _graded(self, series: str, findings: list[AuditFinding], settled: tuple[str, ...]) -> AuditReport:
        marks = marks_for(self.brief.rubric, findings)
        if marks.verdict == "accepted" and (unseen := self._unseen()):
            able = (kind for kind, each in all_adapters().items() if each.program and each.has_tools_when_blind)
            reason = tr(
                "the auditor has no tools, and could not see what is too large for its prompt: {paths}. "
                "The rest passed. Set `roles.auditor` to an agent that reads files: {kinds}",
                paths=one_line(", ".join(unseen)),
                kinds=", ".join(able),
            )
            return self._report(series, reason=reason)
        return self._report(series, findings=findings, settled=settled, **marks._asdict())

    def _unseen(self) -> list[str]:
        kind = self.settings.agents[auditor_of(self.settings)].kind
        return [] if adapter_for(kind).has_tools_when_blind else self.brief.unshown_sources

    def _report(self, series: str, **outcome: object) -> AuditReport:
        costs = [reply.cost_usd for reply in self._replies if reply.cost_usd is not None]
        tokens = [reply.tokens for reply in self._replies if reply.tokens is not None]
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
            "tokens": sum(tokens) if tokens else None,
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
