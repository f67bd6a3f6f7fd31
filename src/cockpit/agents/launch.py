"""Launch an agent, whichever program it is: in the checkout, in a private copy, or blind."""

import errno
import io
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cockpit.agents.access import Access
from cockpit.agents.adapter import Adapter
from cockpit.agents.adapters import adapter_for, all_adapters
from cockpit.agents.exchange import OUTPUT_FILE, PROMPT_FILE, Outage, Reply, Request
from cockpit.agents.scratch_folder import ScratchFolder
from cockpit.agents.supervisor import Finished, never, supervise
from cockpit.agents.transcript import AgentEvent, Transcript
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.copies.relocation import Relocation
from cockpit.git.gateway import REDIRECTING_VARIABLES
from cockpit.project.paths import Project
from cockpit.project.settings import Agent

_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb")


def relocated(request: Request, root: Path) -> Request:
    """For work in a private copy, the request with the copy's path in its prompt wherever that has the project's.

    An agent that is confined to its folder could not read the real file, and any other might write to it.
    """
    is_distinct = len(root.parts) > 2  # `/app` is as likely to be a route
    if request.access not in (Access.READ, Access.EXPLORE) or not is_distinct:
        return request
    return replace(request, prompt=Relocation({str(root): str(request.cwd)}).text(request.prompt))


def anchored(agent: Agent, request: Request, root: Path) -> Agent:
    """The agent with the relative paths in its command, which the user wrote for `root`, made to work in `cwd`."""
    if request.cwd == root:
        return agent

    def anchor(word: str) -> str:
        # A private copy has the project's files, and work in it must not stray into the project.
        copied = request.access != Access.BLIND and _is_file(request.cwd / word)
        return str(root / word) if not copied and _is_file(root / word) else word

    def anchor_all(words: tuple[str, ...]) -> tuple[str, ...]:
        # A program without a slash is found on the PATH.
        return tuple(anchor(word) if index or "/" in word else word for index, word in enumerate(words))

    env = dict(agent.env)
    module = agent.command[2].replace(".", "/") if agent.command[1:2] == ("-m",) and agent.command[2:] else ""
    if module and any(anchor(file) != file for file in (f"{module}.py", f"{module}/__main__.py")):
        inherited = env.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(root), inherited)))
    moved = {"command": anchor_all(agent.command), "wrapper": anchor_all(agent.wrapper)}
    return agent.model_copy(update={**moved, "args": tuple(map(anchor, agent.args)), "env": env})


def disguised(agent: Agent, root: Path, link: Path) -> tuple[Agent, dict[str, str | None]]:
    """The agent and the inherited variables, with the project's path replaced by a link of a neutral name."""
    mention = re.compile(rf"(?<![\w./-]){re.escape(str(root))}(?=$|[/:])")

    def disguise(text: str) -> str:
        hidden = mention.sub(lambda _: str(link), text)
        if hidden != text and not link.is_symlink():
            link.symlink_to(root)
        return hidden

    def disguise_all(variables: Mapping[str, str]) -> dict[str, str]:
        return {name: disguise(value) for name, value in variables.items() if name not in ("PWD", "OLDPWD")}

    words = {key: tuple(map(disguise, getattr(agent, key))) for key in ("command", "args", "wrapper")}
    revealing = dict.fromkeys(("OLDPWD", "VIRTUAL_ENV_PROMPT", "DIRENV_DIR", "DIRENV_DIFF", "PS1"))
    inherited = {name: value for name, value in os.environ.items() if name not in (*revealing, *REDIRECTING_VARIABLES)}
    return agent.model_copy(update={**words, "env": disguise_all(agent.env)}), {**disguise_all(inherited), **revealing}


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a word too long to be a name
        return False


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
    billed_key = next((name for name in adapter.keys if adapter.environment.get(name)), None)
    return Description(mask(shlex.join(words), adapter.environment), permissions, caveat, billed_key)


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
    request = replace(relocated(request, project.root), root=project.root)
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
    role = {"COCKPIT_ROLE": request.role, "COCKPIT_STORY": request.story, "COCKPIT_ATTEMPT": str(request.attempt)}
    try:
        adapter.prepare()
        invocation = adapter.invocation()
        finished = supervise(
            [_passable(word) for word in (*invocation.driver, *_argv(adapter, invocation.arguments))],
            project=project,
            cwd=request.cwd,
            timeout=request.timeout,
            on_stdout=adapter.on_stdout,
            on_stderr=adapter.on_stderr,
            stdin=invocation.stdin.encode(errors="replace"),
            env={**inherited, **agent.env, **invocation.env, **role},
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
        answer=adapter.whole_answer.encode(errors="replace").decode(),  # JSON can spell half a character
        cost_usd=adapter.cost_usd,
        tokens=adapter.tokens,
        seconds=finished.seconds,
        refused=tuple(map(adapter.transcript.masked, adapter.refused)),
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
