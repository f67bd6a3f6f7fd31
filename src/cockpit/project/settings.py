"""`cockpit.yaml`. docs/settings.md describes every key."""

import re
import shlex
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from cockpit.base.decoding import read_document
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.base.yaml_files import Misplaced, YamlSection, lowered, parse_yaml, suggestion
from cockpit.project.agent_kinds import default_kind, find_kind, kind_names
from cockpit.project.paths import ARCHIVE_DIR, HARNESS_DIR, SETTINGS_FILE, TODO_DIR, Project

Layer = Literal["static", "unit", "build", "errors", "process"]
Role = Literal["analyzer", "designer", "reviewer", "verifier", "auditor"]
AuditedStage = Literal["analysis", "design", "implement", "verify", "judge"]

OFF = "none"
DEFAULT_COMMIT_MESSAGE = "feat: {id} - {title}"
OPTIONAL_ROLES = ("reviewer", "verifier", "auditor")


def _valid_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    from pathspec import GitIgnoreSpec  # here, since reading a journal does without it

    GitIgnoreSpec.from_lines(patterns)
    return patterns


def _inside_project(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(tr("it must be a path inside the project"))
    return path


def _archive_place(path: str) -> str:
    folder = PurePosixPath(_inside_project(path))
    is_taken = ".git" in folder.as_posix().lower().split("/") or any(
        map(folder.is_relative_to, (HARNESS_DIR, TODO_DIR))
    )
    if is_taken or not folder.parts or not path.isprintable():
        raise ValueError(tr("it must be a folder of the project that neither git nor cockpit has another use for"))
    return folder.as_posix()


def _known_kind(kind: str) -> str:
    if not find_kind(kind):
        kinds = kind_names()
        hint, known = suggestion(kind, kinds), tr("known: {names}", names=", ".join(kinds))
        raise ValueError(hint if hint == known else f"{hint} ({known})")
    return kind


def _as_spelled(name: str, names: list[str]) -> str:
    """The one of `names` that differs from `name` in letter case alone, or else `name`."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


CommandWords = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)
]
PathPatterns = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(_valid_patterns),
]
InnerPath = Annotated[str, AfterValidator(_inside_project)]


class Agent(YamlSection):
    kind: Annotated[str, BeforeValidator(lowered), AfterValidator(_known_kind)]
    command: CommandWords = ()
    """The whole command for `kind: command`; for the others, the program to start in place of the usual one."""
    model: str | None = None
    args: CommandWords = ()
    env: dict[str, str] = {}
    wrapper: CommandWords = ()

    @model_validator(mode="after")
    def _has_a_command(self) -> Self:
        if (kind := find_kind(self.kind)) and not (kind.program or self.command):
            raise Misplaced(tr("an agent of kind `{kind}` needs `command`", kind=self.kind))
        return self


def _default_agents() -> dict[str, Agent]:
    return {default_kind(): Agent(kind=default_kind())}


class Roles(YamlSection):
    analyzer: str | None = None
    designer: str | None = None
    reviewer: str | None = None
    verifier: str | None = None
    auditor: str | None = None


class Rung(YamlSection):
    agent: str
    attempts: PositiveInt = 2
    router: bool = False


class Check(YamlSection):
    name: str = Field(min_length=1)
    run: str = Field(min_length=1)
    layer: Layer = "unit"
    cwd: InnerPath = "."
    paths: PathPatterns = ()
    when: Literal["story", "final"] = "story"
    report: InnerPath | None = None
    """Where the runner leaves its JUnit file, relative to `cwd`, if it cannot be told with `{junit}`."""


class Limits(YamlSection):
    attempt_seconds: PositiveFloat = 1800
    check_seconds: PositiveFloat = 900
    proof_seconds: NonNegativeFloat = 60
    run_hours: PositiveFloat | None = 8
    run_usd: PositiveFloat | None = None
    run_attempts: PositiveInt | None = None
    queue_hours: PositiveFloat | None = None
    queue_usd: PositiveFloat | None = None
    queue_attempts: PositiveInt | None = None
    lessons_chars: PositiveInt = 4000
    rules_count: NonNegativeInt = 8
    rules_chars: NonNegativeInt = 2000


class Worktree(YamlSection):
    setup: str | None = None
    bring: PathPatterns = ()
    """Ignored files that a run's own checkout gets whatever their size."""


class Copies(YamlSection):
    max_mb: PositiveFloat = 1000
    """For all ignored files together. Installed packages may take ten times as much."""
    shared: PathPatterns = ()
    """Ignored files that a copy links to. A write there reaches the real file."""


class Live(YamlSection):
    """For the turns of the agent beside, with no run open."""

    verify: bool = True
    send_back: bool = True


class Settings(YamlSection):
    version: Literal[1]
    language: Literal["en", "zh"] = "en"
    agents: dict[str, Agent] = Field(default_factory=_default_agents, min_length=1)
    roles: Roles = Field(default_factory=Roles)
    ladder: tuple[Rung, ...] = ()
    checks: tuple[Check, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    worktree: Worktree = Field(default_factory=Worktree)
    copies: Copies = Field(default_factory=Copies)
    live: Live = Field(default_factory=Live)
    commit_message: str = DEFAULT_COMMIT_MESSAGE
    strict_commits: bool = False
    archive: Literal["summary", "full", "none"] = "summary"
    archive_folder: Annotated[str, AfterValidator(_archive_place)] = ARCHIVE_DIR
    protected: PathPatterns = ()
    test_paths: PathPatterns = ()
    """Tests that the usual names miss; a `!pattern` takes a path back as product source."""
    require_proof: bool = True
    min_proven: float = Field(default=0.5, ge=0, le=1)
    audits: tuple[AuditedStage, ...] = ("analysis", "design", "implement", "verify", "judge")

    @property
    def rungs(self) -> tuple[Rung, ...]:
        """The ladder as written, or else the first two agents twice each and the first as router."""
        names = list(self.agents)[:2]
        return self.ladder or (*(Rung(agent=name) for name in names), Rung(agent=names[0], attempts=1, router=True))

    def agent_for(self, role: Role) -> str | None:
        """The name of the agent that plays `role`; None when the role is off."""
        name = getattr(self.roles, role) or self.rungs[0].agent
        return None if name == OFF else name

    def commit_subject(self, story_id: str, title: str) -> str:
        values = {"id": one_line(mask(story_id)), "title": one_line(mask(title))}
        return re.sub(r"\{(id|title)\}", lambda match: values[match[1]], self.commit_message)

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_are_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @field_validator("roles", "ladder")
    @classmethod
    def _agents_in_any_case(cls, value: Roles | tuple[Rung, ...], info: ValidationInfo) -> Roles | tuple[Rung, ...]:
        names = [*info.data.get("agents", ()), OFF]
        if isinstance(value, Roles):
            return value.model_copy(update={role: _as_spelled(name, names) for role, name in value if name})
        return tuple(rung.model_copy(update={"agent": _as_spelled(rung.agent, names)}) for rung in value)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if OFF in self.agents:
            raise Misplaced(tr("`none` switches a role off, so no agent can have that name"), "agents", OFF)
        for role, name in self.roles:
            if name == OFF and role not in OPTIONAL_ROLES:
                raise Misplaced(tr("the {role} cannot be `none`", role=role), "roles", role)
            if name not in (None, OFF):
                self._require_agent(name, "roles", role)
        for index, rung in enumerate(self.ladder):
            self._require_agent(rung.agent, "ladder", index, "agent")
        names = [check.name for check in self.checks]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise Misplaced(tr("two checks are named `{name}`", name=name), "checks", index, "name")
        if not self.commit_message.strip() or set(re.findall(r"\{(.*?)\}", self.commit_message)) - {"id", "title"}:
            raise Misplaced(tr("`commit_message` needs some text, and knows only {id} and {title}"), "commit_message")
        return self

    def _require_agent(self, name: str, *place: str | int) -> None:
        if name not in self.agents:
            hint = suggestion(name, list(self.agents))
            raise Misplaced(tr("no agent `{name}` under `agents`; {hint}", name=name, hint=hint), *place)


@lru_cache(maxsize=8)
def parse_settings(text: str, name: str = SETTINGS_FILE) -> Settings:
    return parse_yaml(text, name, Settings)


def load_settings(project: Project) -> Settings:
    """The settings on disk, or the defaults when there is no file."""
    path = project.root / SETTINGS_FILE
    return parse_settings(read_document(path, SETTINGS_FILE).text) if path.exists() else Settings(version=1)
