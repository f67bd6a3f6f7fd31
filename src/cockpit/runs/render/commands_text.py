"""The agents and commands of an approval, as Markdown: on one line, and in full."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from textwrap import indent

from cockpit.agents.launch import Description, describe
from cockpit.base.markdown import verbatim
from cockpit.base.messages import comma_list, tr, translatable, trn
from cockpit.project.settings import Settings
from cockpit.runs.approved_commands import ROLE_ACCESS, AgentUse, Command, Novelty, agent_uses, commands
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.state import RunState
from cockpit.runs.render.run_words import role_name

_NOVELTY: dict[Novelty, str] = {"new": translatable("not approved before"), "changed": translatable("changed")}


def commands_line(state: RunState, agreement: Agreement, settings: Settings, news: Mapping[str, Novelty]) -> str:
    if "changed" in news.values():
        return "! " + tr("An agent or a command has changed since you last approved. All are listed at the end.")
    if news:
        return "! " + tr("Some agents or commands are new here. All are listed at the end.")
    agents = comma_list(dict.fromkeys(use.name for use in agent_uses(state, settings)))
    count = len(commands(state, agreement, settings))
    return trn(
        "Agents ({agents}) and {count} command: as you approved before.",
        "Agents ({agents}) and {count} commands: as you approved before.",
        count,
        agents=agents,
    )


def commands_sections(
    state: RunState, agreement: Agreement, settings: Settings, news: Mapping[str, Novelty]
) -> dict[str, list[str]]:
    """By title. What is new is pointed out only beside something that is not."""
    uses, listed = agent_uses(state, settings), commands(state, agreement, settings)
    is_all_new = all(news.get(key) == "new" for key in (*(use.key for use in uses), *(each.key for each in listed)))
    marks = {} if is_all_new else {key: f" **({tr(_NOVELTY[novelty])})**" for key, novelty in news.items()}
    agents = list(_agent_lines(state, settings, uses, marks))
    run = [line for each in listed for line in (f"- {_command_name(each)}{marks.get(each.key, '')}", _shell(each.run))]
    run += [] if state.in_place else ["- " + tr("git commit, with this repository's hooks")]
    return {tr("Agents"): agents + [f"- {line}" for line in roles_off(settings)], tr("Commands that will run"): run}


def roles_off(settings: Settings) -> list[str]:
    off = [role_name(role) for role in ROLE_ACCESS if settings.agent_for(role) is None]
    return [tr("Switched off: {roles}", roles=", ".join(off))] if off else []


def _agent_lines(state: RunState, settings: Settings, uses: list[AgentUse], marks: Mapping[str, str]) -> Iterator[str]:
    """An agent's parts that share their rights or their command line are told together."""
    described = {use: describe(settings.agents[use.name], use.access) for use in uses}
    for name in dict.fromkeys(use.name for use in uses):
        own = [use for use in uses if use.name == name]
        yield f"- **{name}**" + next((marks[use.key] for use in own if use.key in marks), "")
        for command, sharing in groupby(own, lambda use: described[use].command):
            for rights, alike in groupby(sharing, lambda use: _rights(described[use])):
                yield from (f"  {_part(state, settings, use)}" for use in alike)
                yield "  " + tr("Its rights: {rights}", rights=rights)
            yield _shell(command)


def _rights(description: Description) -> str:
    return "; ".join(filter(None, (description.permissions, description.caveat)))


def _part(state: RunState, settings: Settings, use: AgentUse) -> str:
    if use.roles:
        return tr("Is the {roles}.", roles=", ".join(map(role_name, use.roles)))
    own = [rung for rung in settings.rungs if rung.agent == use.name]
    tries = sum(rung.attempts for rung in own if not rung.router)
    parts = [tr("it tries first")] if use.name == state.first_agent else []
    parts += [trn("{count} try a story", "{count} tries a story", tries)] if tries else []
    if more := sum(rung.attempts for rung in own if rung.router):
        parts.append(tr("{count} more to find the cause if all fail", count=more))
    return tr("Writes the code: {tries}.", tries=", ".join(parts))


def _command_name(command: Command) -> str:
    if command.kind == "setup":
        return tr("Setting up the worktree")
    if command.kind == "criterion":
        return tr("For a criterion of {story}", story=command.name)
    name = tr("The check `{name}`", name=command.name)
    return name if command.folder == "." else tr("{check}, in {folder}", check=name, folder=command.folder)


def _shell(command: str) -> str:
    return indent(verbatim(f"$ {command}"), "  ")
