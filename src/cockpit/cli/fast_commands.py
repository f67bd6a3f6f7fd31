"""The plain forms of the commands that are run all day, without click, whose import takes as long as their work."""

import os
from collections.abc import Callable
from functools import partial

from cockpit.cli.output import show
from cockpit.project.paths import Project


def quick_command(arguments: list[str], open_ui: Callable[[], None]) -> Callable[[], None] | None:
    if "_COCKPIT_COMPLETE" in os.environ:
        return None
    if arguments in (["todo", "list"], ["todo", "list", "--json"]):
        from cockpit.cli.task_rows import show_tasks

        return partial(show_tasks, as_json="--json" in arguments)
    return show_status_line if arguments == ["status", "--line"] else None if arguments else open_ui


def show_status_line() -> None:
    from cockpit.project.status_line import status_line

    project = Project.find()
    if not project.turns_dir.exists():
        show(status_line(project))
        return
    from cockpit.turns.status_line import with_turns

    show(with_turns(project, status_line(project)))
