"""An agent's call in the text pane: its title, and what the agent printed, in plain lines."""

import time
from pathlib import Path

from cockpit.agents.exchange import OUTPUT_FILE
from cockpit.audit.report import headline
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.runs.journal import Journal
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import AgentCall, RunState
from cockpit.runs.render.agent_words import readable_output
from cockpit.runs.render.run_words import role_name, timer
from cockpit.widgets.safe_text import QUIET, AnyText, document_lines, plain, plain_lines

_TAIL_BYTES = 48_000


def call_title(state: RunState, call: AgentCall, running: bool) -> str:
    called = call.called
    seconds = (
        call.reply.seconds if call.reply else time.time() - called.ts if running and call is state.calls[-1] else 0
    )
    subject = called.story if called.role == "implementer" and called.story else role_name(called.role)
    number = next(index for index, each in enumerate(state.calls, 1) if each is call)
    place = "" if call is state.calls[-1] else tr("call {number} of {total}", number=number, total=len(state.calls))
    return " · ".join(filter(None, [called.agent, subject, timer(seconds) if seconds >= 1 else "", place]))


def log_folder(folder: Path, call: AgentCall) -> Path:
    """An audit keeps a folder for each try; the last one counts."""
    return max((folder / call.called.folder).glob("try-*"), default=folder / call.called.folder)


class CallOutput:
    """Keeps the lines of the call in view until its log grows."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._read: tuple[object, list[AnyText]] = (None, [])

    def lines(self, call: AgentCall) -> list[AnyText]:
        log = log_folder(self._journal.folder, call) / OUTPUT_FILE
        try:
            size = log.stat().st_size
        except OSError:
            size = 0
        nothing = tr("It printed nothing.") if call.reply else tr("It has printed nothing yet.")
        if (version := (log, size, self._journal.state.seq, nothing)) != self._read[0]:
            role = call.called.role
            text = readable_output(_tail(log), role, call.reply.answer if call.reply else "")
            text = "\n".join(filter(None, [text.strip("\n"), *self._audit_lines(call)]))
            lines = document_lines(text) if role in ("analyzer", "designer") else [*plain_lines(text)]
            self._read = (version, [*lines] if text else [plain(nothing, QUIET)])
        return self._read[1]

    def _audit_lines(self, call: AgentCall) -> list[str]:
        """The journal keeps the auditor's answer as the report that follows its call."""
        later = self._journal.entries[call.called.seq :] if call.called.role == "auditor" else []
        entry = next((each for each in later if isinstance(each, e.Audited | e.Called)), None)
        if not isinstance(entry, e.Audited):
            return []
        return [headline(entry.report), *(f"- {one_line(each.title, 400)}" for each in entry.report.open_findings)]


def _tail(log: Path) -> str:
    """However much the agent printed, only its end is read."""
    try:
        with log.open("rb") as file:
            start = file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
            text = file.read(_TAIL_BYTES).decode(errors="replace")
    except OSError:
        return ""
    return text.partition("\n")[2] if start and "\n" in text[:-1] else text
