"""The commits and the files that a run brings to its starting branch."""

from typing import NamedTuple

from cockpit.git.gateway import Git
from cockpit.project.paths import TODO_DIR
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryStatus


class ChangedFile(NamedTuple):
    letter: str
    path: str
    added: int
    removed: int


def changed_files(git: Git, state: RunState) -> list[ChangedFile]:
    """None once git has pruned the run's commits."""
    if not (state.base and state.head and git.resolve(state.head)):
        return []
    fields = iter(git.fields("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", state.base, state.head))
    named: list[tuple[str, str]] = []
    counts: list[list[int]] = []
    for field in fields:
        if field.startswith(":"):
            letter, path = field.split()[-1][0], next(fields)
            named.append((letter, git.from_top(next(fields) if letter == "R" else path)))
        else:
            *numbers, path = field.split("\t", 2)
            counts.append([int(each) if each.isdecimal() else 0 for each in numbers])
            if not path:  # a rename gives its two names afterwards
                next(fields), next(fields)
    return [ChangedFile(*name, *count) for name, count in zip(named, counts, strict=True)]


def done_task_file(state: RunState) -> str:
    """A task keeps the folders that it has below its status."""
    return f"{TODO_DIR}/done/{(state.target.path or '').split('/', 2)[-1]}"


def completes_its_target(state: RunState) -> bool:
    """Whether the end of the run marks its plan complete, or moves its task to `done`."""
    return not state.skips(Stage.IMPLEMENT) and not state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED)
