"""The commands that the person has seen. No other runs by itself, since a pull or an agent can change the settings."""

from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project

if TYPE_CHECKING:  # a hook loads this file
    from cockpit.project.settings import Settings


class Command(NamedTuple):
    name: str
    run: str
    cwd: str
    shared: tuple[str, ...] = ()
    """The ignored files that it can write to for real."""

    @property
    def key(self) -> str:
        return "\0".join((self.run, self.cwd, *self.shared))


class _Seen(NamedTuple):
    commands: frozenset[str] = frozenset()


def commands_of(settings: "Settings") -> list[Command]:
    due = (check for check in settings.checks if check.when != "final" or check.layer == "build")
    return [Command(check.name, check.run, check.cwd, settings.copies.shared) for check in due]


def unseen_commands(project: Project, settings: "Settings") -> list[Command]:
    seen = _seen(project)
    return [command for command in commands_of(settings) if command.key not in seen]


def seen_commands(project: Project) -> list[str]:
    return [key.partition("\0")[0] for key in _seen(project)]


def note_as_seen(project: Project, commands: list[Command]) -> None:
    write_record(project.seen_commands_file, _Seen(_seen(project).union(command.key for command in commands)))


def _seen(project: Project) -> frozenset[str]:
    return (read_cache(project.seen_commands_file, _Seen) or _Seen()).commands
