"""`cockpit mcp`: what an agent may do, as tools. None of the person's decisions is among them."""

import inspect
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import wraps
from threading import Event, Lock
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from cockpit import __version__
from cockpit.actions import beside
from cockpit.actions.beside import PATIENCE_SECONDS
from cockpit.actions.starting import Place, prepare_start
from cockpit.actions.table import ACTIONS
from cockpit.base.errors import CockpitError, Exit
from cockpit.base.messages import tr
from cockpit.base.signals import on_ending
from cockpit.evidence.report import as_text
from cockpit.evidence.verification import Verification, verify_checkout
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.rules.editing import Editor
from cockpit.rules.injection import inject, project_paths
from cockpit.runs.budget import Orders
from cockpit.runs.model.stages import Flow
from cockpit.runs.opening import start_runner
from cockpit.runs.render.ledger_text import findings_json
from cockpit.runs.render.status import status_json
from cockpit.runs.store import current_run, require_run
from cockpit.tasks.store import TaskStore, clean_title

Result = dict[str, Any]

_INSTRUCTIONS = (
    "cockpit holds the work in this project to gates. Call `context` for your brief, do that work, then call "
    "`advance`: only its answer says that the work is done. `running` is no pass. Approvals are the person's."
)
_READING = ("status", "findings", "context", "tasks", "rules")
_MAX_TASKS = 200
_POLL_SECONDS = 0.1


class Tools:
    """The docstrings are what the model reads."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._pool, self._closing, self._lock = ThreadPoolExecutor(1), Event(), Lock()
        self._verifying: tuple[object, Future[Verification]] | None = None

    def close(self) -> None:
        self._closing.set()
        self._pool.shutdown()

    def status(self) -> Result:
        """Where the run stands: its state, its stories and what it is waiting for."""
        journal = current_run(self._project)
        return status_json(self._project, journal.state if journal else None)

    def findings(self) -> Result:
        """All that was found in the run, open ones first. Only evidence or the person closes one."""
        return findings_json(require_run(self._project).state)

    def context(self) -> Result:
        """Your brief: the stage, what is allowed now, the template or story, open feedback and rules."""
        journal = require_run(self._project)
        return {"state": journal.state.stage, "text": beside.tell(self._project, journal)}

    def start(self, target: str, flow: Literal["develop", "quick", "fix", "review"] | None = None) -> Result:
        """Open a run of a task number, a plan's path or a sentence, when the person asks for one."""
        _, opened = prepare_start(self._project, target, Place.BESIDE, Orders(flow=Flow(flow) if flow else None))
        if opened:
            start_runner(self._project, opened)
        beside.await_verdict(self._project, require_run(self._project), PATIENCE_SECONDS)
        return self.context()

    def advance(self, message: str = "") -> Result:
        """Hand your work to the gate. `message` says what you did, and its claims are checked.

        `outcome` is `passed` (the text is your next brief), `rejected` (it says what is missing), `unproven` (no
        fault: add tests for what it quotes, or not, and call this again), `waiting` (stop: the person must decide) or
        `running` (change nothing, and call this again for the verdict).
        """
        answer = beside.advance(self._project, message, wait=PATIENCE_SECONDS)
        return {"outcome": answer.outcome, "state": answer.state.stage, "text": answer.text}

    def verify(self, base: str | None = None) -> Result:
        """Run the project's checks on the uncommitted work, or on all since the revision `base`. It advances nothing.

        If `verdict` is `running`, change nothing and call this again.
        """
        running: Result = {"verdict": "running", "findings": [], "text": tr("The checks are still running.")}
        with self._lock:
            subject = (base, Trees(self._project).snapshot())
            if self._verifying is None or (self._verifying[1].done() and self._verifying[0] != subject):
                job = self._pool.submit(verify_checkout, self._project, base, should_stop=self._closing.is_set)
                self._verifying = (subject, job)
            judged, job = self._verifying
            try:
                job.exception(PATIENCE_SECONDS)
            except TimeoutError:
                return running
            self._verifying = None
        if judged != subject:  # that was the verdict on other files
            return running
        judgement = job.result().judgement
        findings = [finding.model_dump(mode="json", exclude={"content"}) for finding in judgement.findings]
        return {"verdict": judgement.verdict, "findings": findings, "text": as_text(judgement)}

    def tasks(self, words: str = "", status: Literal["pending", "done", "abandon"] | None = None) -> Result:
        """The person's tasks, in order; with `words`, those that hold them all. Read a task's file for its text."""
        found = TaskStore(self._project).read().matching(words, status)
        shown = found[:_MAX_TASKS]
        listed = [{"number": t.number, "title": t.title, "status": t.status, "path": t.file} for t in shown]
        return {"tasks": listed, "total": len(found)}

    def rules(self, files: list[str]) -> Result:
        """The lessons from earlier mistakes that hold for these files. Read them before you edit."""
        injection = inject(self._project, files)
        return {"rules": injection.every_id, "text": injection.text}

    def propose_task(self, title: str, details: str = "", parent: str | None = None) -> Result:
        """Add a pending task for the person to sort, for work that you noticed and that is not yours now."""
        store = TaskStore(self._project)
        text = f"# {clean_title(title)}\n\n{details.strip()}\n" if details.strip() else None
        task = store.add(title, parent=store.read().get(parent) if parent else None, text=text).tasks[0]
        return {"number": task.number, "path": task.file}

    def propose_rule(self, condition: str, action: str, reason: str, scope: list[str] | None = None) -> Result:
        """Propose "when CONDITION, do ACTION, because REASON" for the paths in `scope`. The person decides."""
        if not (condition.strip() and action.strip()):
            raise CockpitError(tr("the text is empty"))
        editor = Editor(self._project)
        wording = {"condition": condition, "action": action, "reason": reason}
        editor.save(edit := editor.propose(wording | {"scope": project_paths(self._project, scope or ())}))
        return {"rule_id": edit.rule.rule_id, "status": edit.rule.status}

    def ask_person(self, question: str) -> Result:
        """Put a question in cockpit's pane. If `answer` is null, stop and wait: it will be in your next `context`."""
        journal = beside.ask_person(self._project, question)
        state, deadline = journal.state, time.monotonic() + PATIENCE_SECONDS
        known = len(state.notes)
        while state.question and time.monotonic() < deadline and not self._closing.wait(_POLL_SECONDS):
            journal.refresh()
        return {"answer": None if state.question else "\n".join(state.notes[known:]) or None}


def serve(project: Project) -> None:
    server: MCPServer[None] = MCPServer("cockpit", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(project)
    for name in (tool for action in ACTIONS.values() for tool in action.tools):
        tool = getattr(tools, name)
        hints = ToolAnnotations(read_only_hint=name in _READING, destructive_hint=False, open_world_hint=False)
        server.tool(description=inspect.getdoc(tool), annotations=hints)(_with_clear_errors(tool))

    def leave() -> None:
        """The server would wait for its input to close."""
        tools.close()
        os._exit(Exit.INTERRUPTED)

    on_ending(leave)
    try:
        server.run()
    finally:
        tools.close()


def _with_clear_errors(tool: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(tool)
    def call(**arguments: object) -> Result:
        try:
            return tool(**arguments)
        except (CockpitError, OSError) as error:
            raise ToolError(str(error)) from None

    return call
