"""Ask an agent, whichever program it is."""

import errno
import io
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cockpit.agents.access import Access
from cockpit.agents.adapter import Adapter
from cockpit.agents.adapters import adapter_for, all_adapters
from cockpit.agents.command_paths import anchored, disguised, relocated
from cockpit.agents.exchange import OUTPUT_FILE, PROMPT_FILE, Outage, Reply, Request
from cockpit.agents.scratch_folder import ScratchFolder
from cockpit.agents.stream_events import AgentEvent
from cockpit.agents.supervisor import Finished, never, supervise
from cockpit.agents.transcript import Transcript
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.project.paths import Project
from cockpit.project.settings import Agent

_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb")


@dataclass(frozen=True)
class Description:
    """What a person approves."""

    command: str
    permissions: str
    caveat: str = ""
    """Where the program falls short of the access that was asked for."""
    billed_key: str | None = None
    """The name of a variable whose API key would be billed in place of a subscription."""


def installed_kinds() -> tuple[str, ...]:
    """The kinds whose usual program is on the PATH."""
    return tuple(kind for kind, adapter in all_adapters().items() if adapter.program and shutil.which(adapter.program))


def describe(agent: Agent, access: Access) -> Description:
    sample = Request("", "{prompt}", access, Path("{cwd}"), Path(), 0)
    adapter = adapter_for(agent.kind)(agent, sample, ScratchFolder(Path("{scratch}")), Transcript(io.BytesIO(), {}))
    permissions, caveat = tr(adapter.permissions[access]), tr(adapter.caveats.get(access, ""))
    if adapter.blind and not adapter.has_tools_when_blind:
        permissions = tr("sees its prompt only; no tools")
        caveat = tr("with no tools, it misses a file that is too large for its prompt")
    words = [*(f"{name}={value}" for name, value in agent.env.items()), *_argv(adapter, adapter.invocation().arguments)]
    return Description(
        command=mask(shlex.join(words), adapter.environment),
        permissions=permissions,
        caveat=caveat,
        billed_key=next((name for name in adapter.keys if adapter.environment.get(name)), None),
    )


def missing(project: Project, agent: Agent) -> Outage | None:
    """Why the agent cannot start, as far as that shows without starting it."""
    adapter = adapter_for(agent.kind)
    # What follows a wrapper may exist only inside it.
    program, *rest = agent.wrapper or agent.command or (adapter.program,)
    if not shutil.which(str(project.root / program) if "/" in program else program, path=agent.env.get("PATH")):
        detail = tr("`{program}` is not installed, or not on the PATH", program=program)
        if program == adapter.program:
            detail = tr("{cause}; install it with `{command}`", cause=detail, command=adapter.install)
        elif "/" in program:
            detail = tr("`{program}` does not exist, or is not executable", program=program)
        return Outage(cause="missing", detail=detail)
    script = rest[0] if rest and Path(program).name.startswith(("python", "node", "sh", "bash", "ruby")) else ""
    if script.endswith(_SCRIPT_SUFFIXES) and not (project.root / script).exists():
        return Outage(cause="missing", detail=tr("the script `{script}` does not exist", script=script))
    return None


def ask(
    project: Project,
    agent: Agent,
    request: Request,
    *,
    should_stop: Callable[[], bool] = never,
    on_event: Callable[[AgentEvent], None] | None = None,
) -> Reply:
    """Run the agent once, in a fresh conversation. Its failure is a reply, never an exception."""
    request = relocated(request, project.root)
    write_atomic(request.log_dir / PROMPT_FILE, request.prompt)
    with (
        (request.log_dir / OUTPUT_FILE).open("wb") as log,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        transcript = Transcript(log, {**os.environ, **agent.env}, on_event)
        if outage := missing(project, agent):
            reply = Reply(ending="unavailable", outage=outage, detail=outage.detail)
        else:
            reply = _launch(project, agent, request, Path(scratch).resolve(), transcript, should_stop)
        detail = transcript.masked(reply.detail)
        if detail:
            transcript.problem(detail)
        transcript.catch_up()
    outage = reply.outage and reply.outage.model_copy(update={"detail": detail})
    return reply.model_copy(update={"detail": detail, "outage": outage})


def _launch(
    project: Project,
    agent: Agent,
    request: Request,
    scratch: Path,
    transcript: Transcript,
    should_stop: Callable[[], bool],
) -> Reply:
    agent, inherited = anchored(agent, request, project.root), dict[str, str | None](request.env)
    if request.access == Access.BLIND:
        agent, inherited = disguised(agent, project.root, scratch / "agent")
    adapter = adapter_for(agent.kind)(agent, request, ScratchFolder(scratch), transcript)
    invocation = adapter.invocation()
    role_variables = {
        "COCKPIT_ROLE": request.role,
        "COCKPIT_STORY": request.story,
        "COCKPIT_ATTEMPT": str(request.attempt),
    }
    try:
        adapter.write_files()
        finished = supervise(
            [_passable(word) for word in (*invocation.driver, *_argv(adapter, invocation.arguments))],
            project=project,
            cwd=request.cwd,
            timeout=request.timeout,
            on_stdout=adapter.on_stdout,
            on_stderr=adapter.on_stderr,
            stdin=invocation.stdin.encode(errors="replace"),
            env={**inherited, **agent.env, **invocation.env, **role_variables},
            should_stop=lambda: adapter.gave_up or should_stop(),
        )
    except (OSError, CockpitError) as error:
        outage = _cannot_start(error)
        return Reply(ending="unavailable", outage=outage, detail=outage.detail)
    adapter.flush()
    return _reply(adapter, finished)


def _argv(adapter: Adapter, arguments: Sequence[str]) -> list[str]:
    return [*adapter.agent.wrapper, *adapter.program_words, *arguments]


def _passable(word: str) -> str:
    """An argument cannot hold a NUL, or half a character."""
    try:
        os.fsencode(word)
    except UnicodeEncodeError:
        word = word.encode(errors="replace").decode()
    return word.replace("\0", "\ufffd")


def _cannot_start(error: OSError | CockpitError) -> Outage:
    if isinstance(error, OSError) and error.errno == errno.E2BIG:
        return Outage(cause="setup", detail=tr("the prompt is too long for an argument; use {prompt_file} or stdin"))
    detail = tr("it cannot start: {cause}", cause=error)
    return Outage(cause="missing" if isinstance(error, FileNotFoundError) else "setup", detail=detail)


def _reply(adapter: Adapter, finished: Finished) -> Reply:
    if finished.ending == "exited":
        adapter.on_exit(finished.exit_code)
    reply = Reply(
        ending="finished",
        answer=adapter.answer.encode(errors="replace").decode(),  # JSON can spell half a character
        cost_usd=adapter.cost_usd,
        tokens=adapter.tokens,
        seconds=finished.seconds,
    )
    if finished.ending == "stopped" and not adapter.gave_up:
        return reply.model_copy(update={"ending": "stopped"})
    # Time that ran out while the model could not be reached is not the agent's failure.
    if adapter.outage:
        cause, detail, retry_at = adapter.outage
        outage = Outage(cause=cause, detail=detail, retry_at=retry_at)
        return reply.model_copy(update={"ending": "unavailable", "outage": outage, "detail": detail})
    if finished.ending == "timeout":
        detail = tr("it did not finish within {seconds:g} seconds", seconds=adapter.request.timeout)
        return reply.model_copy(update={"ending": "timeout", "detail": detail})
    if adapter.failure is not None:
        return reply.model_copy(update={"ending": "failed", "detail": adapter.failure})
    return reply
