"""The project's paths in a launch that starts elsewhere: made to work from there, or hidden from a blind agent."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cockpit.agents.access import Access
from cockpit.agents.exchange import Request
from cockpit.copies.relocation import Relocation
from cockpit.git.gateway import REDIRECTING_VARIABLES
from cockpit.project.settings import Agent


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
