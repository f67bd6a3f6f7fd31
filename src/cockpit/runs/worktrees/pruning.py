"""`gc`: what finished runs and crashes leave behind. Journals, branches and unmerged work always stay."""

import filecmp
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from cockpit.copies.ignored_kinds import is_replaceable, with_whole_environments
from cockpit.copies.origin import origin_of
from cockpit.copies.slots import discard, orphans, size_of, slots_of
from cockpit.evidence.checks.result_cache import ResultCache
from cockpit.git.gateway import ABSENT, SUBMODULE, Git
from cockpit.git.ignored_files import ignored_paths, were_ignored
from cockpit.git.saved_commits import PREFIX, Saved, release_unnamed, saved_commits
from cockpit.git.stale_locks import clear_own_locks, taking_locks
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder, run_lock
from cockpit.runs.branch_history import is_merged
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.queue_order import checkout_of, every_run
from cockpit.runs.store import current_run_id, parked_runs, run_folder
from cockpit.runs.worktrees.lifecycle import abandoned, clear_abandoned, remains, remove_remains, remove_worktree

_LOG_FOLDERS = ("calls", "checks")
_RESCUES = tuple(
    f"{PREFIX}{name}*" for name in ("overwritten-", "staged-", "torn-", "ignored-", "after-checks", "before-checks-")
)
_MOST_SAVED_BYTES = 100e6
_DAY_SECONDS = 86400
_IN_USE = ("locked", "modules", "MERGE_HEAD", "rebase-merge", "rebase-apply", "BISECT_LOG")


@dataclass(frozen=True)
class Leftover:
    run: str
    """Empty for a saved `copy` and a `private-copy`, which are no run's."""
    kind: Literal["transcripts", "snapshots", "worktree", "copy", "private-copy"]
    place: str
    size: int | None
    """In bytes, where that is known."""
    remove: Callable[[], None]


class Rescue(NamedTuple):
    """A saved commit that nothing else needs."""

    run: str
    saved: Saved
    only_here: list[str]
    """The files of which it is the only copy."""


def leftovers(project: Project, days: float) -> list[Leftover]:
    """Of the runs that ended, and the copies that were made, more than `days` ago; and worktrees that got no run."""
    runs = list(every_run(project))
    old = [state for state in runs if state.closed and _is_older(state.ts, days)]
    spare = [each for each in rescues(project, days) if not each.only_here]
    found = [leftover for state in old for leftover in _of_run(project, state, spare)]
    for state in runs:
        if (left := remains(state.id, root := project.top_of(state.opened.root))).exists():
            remove = partial(remove_remains, project, state.id, root)
            found.append(Leftover(state.id, "worktree", str(left), size_of(left), remove))
    for note in abandoned(project):
        clear = partial(clear_abandoned, project, note)
        found.append(Leftover(note.run, "worktree", str(note.folder), size_of(note.folder), clear))
    for saved in (each.saved for each in spare if not each.run):
        found.append(Leftover("", "copy", saved.ref, None, partial(_drop, project, [saved])))
    slots = (slot for checkout in project.checkouts() for slot in slots_of(checkout.top))
    for folder in (*(slot for slot in slots if _is_older(slot.stat().st_mtime, days) and _is_filled(slot)), *orphans()):
        found.append(Leftover("", "private-copy", str(folder), size_of(folder), partial(discard, folder)))
    return found


def rescues(project: Project, days: float = 0) -> list[Rescue]:
    git, only = Git(project.root), OnlyCopies(project)
    loose = (each for each in sorted(saved_commits(git, *_RESCUES)) if _is_older(each.made, days))
    found = [Rescue("", each, only.in_saved(each)) for each in loose]
    for state in every_run(project):
        saved = saved_commits(git, f"{PREFIX}{state.id}/") if _is_older(state.ts, days) else []
        if saved and _needs_no_snapshots(project, state):
            found += [Rescue(state.id, each, only.in_saved(each, state.head)) for each in saved]
    return found


def _needs_no_snapshots(project: Project, state: RunState) -> bool:
    # What was set aside reached no branch, so its snapshot is the only copy.
    set_aside = any(story.attempts and story.status is not StoryStatus.ACCEPTED for story in state.stories.values())
    is_done = state.stage is Stage.DONE and not set_aside and not _is_still_shown(project, state)
    return is_done and is_merged(project, state)


def _is_filled(slot: Path) -> bool:
    return any(names for _, _, names in os.walk(slot / "files"))


def _is_older(moment: float, days: float) -> bool:
    return time.time() - moment >= days * _DAY_SECONDS


def _of_run(project: Project, state: RunState, spare: list[Rescue]) -> Iterator[Leftover]:
    folder = run_folder(project, state.id)
    if logs := [folder / name for name in _LOG_FOLDERS if (folder / name).is_dir()]:
        yield Leftover(state.id, "transcripts", str(folder), sum(map(size_of, logs)), partial(_delete, logs))
    if saved := [each.saved for each in spare if each.run == state.id]:
        yield Leftover(state.id, "snapshots", f"{PREFIX}{state.id}/", None, partial(_drop, project, saved))
    merged = state.stage is Stage.DONE and is_merged(project, state)
    if (merged or state.stage is Stage.ABORT) and (checkout := idle_worktree(project, state)):
        root = checkout.top
        yield Leftover(state.id, "worktree", str(root), size_of(root), partial(remove_idle, project, state))


def _is_still_shown(project: Project, state: RunState) -> bool:
    """A run in place is shown from its snapshots until another opens."""
    return state.in_place and any(current_run_id(checkout) == state.id for checkout in project.checkouts())


def idle_worktree(project: Project, state: RunState) -> Project | None:
    """The run's own worktree, if it holds nothing that is not kept elsewhere."""
    checkout = checkout_of(project, state)
    is_own = state.opened.worktree and checkout and checkout.root != project.root
    if not (checkout and is_own and current_run_id(checkout) == state.id):
        return None
    git, git_dir = Git(checkout.root), checkout.require_git()
    # A submodule's own commits live in the worktree's git folder, and would go with it.
    if any((git_dir / name).exists() for name in _IN_USE) or parked_runs(checkout) or lock_holder(checkout):
        return None
    if any(map(current_run_id, checkout.neighbours())):  # the person has run another project there
        return None
    listed = git.fields("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    status = [line[:3] + git.from_top(line[3:]) for line in listed]
    brought = were_ignored(checkout, (line[3:] for line in status if (checkout.root / line[3:]).is_symlink()))

    def is_own_work(line: str) -> bool:
        is_copy = line[3:] in brought or is_same_file(checkout.root / line[3:], project.root / line[3:])
        return line[0] not in " ?" or not is_copy

    own = any(map(is_own_work, status))
    flagged = (line[2:] for line in git.top.fields("ls-files", "-v", "-z") if line[0] != "H")
    hidden = any((checkout.top / path).exists() for path in flagged)
    on_a_branch = git.run("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads")
    ignored = sum((checkout.root / path).stat().st_size for path in OnlyCopies(project).ignored_in(checkout))
    return checkout if on_a_branch and not own and not hidden and ignored <= _MOST_SAVED_BYTES else None


def remove_idle(project: Project, state: RunState) -> None:
    """It looks again: the person may have worked there since the list was shown."""
    if checkout := idle_worktree(project, state):
        with run_lock(checkout):
            if ignored := OnlyCopies(project).ignored_in(checkout):
                Trees(project).save_files("ignored", checkout.top, ignored)
            remove_worktree(project, state.id, checkout.top)


def _drop(project: Project, saved: list[Saved]) -> None:
    """Only while each is still at the commit that was looked at."""
    commands = "".join(f"delete {each.ref} {each.public}\n" for each in saved)
    clear_own_locks(project)
    with taking_locks(project, str(project.common_dir / "packed-refs"), *(each.ref for each in saved)):
        Git(project.root).run("update-ref", "--stdin", stdin=os.fsencode(commands))
    release_unnamed(project, saved)


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder)


# The run's own intermediate work. A later version of a file takes the place of these.
_DRAFT = re.compile(
    rf"{PREFIX}[^/]+/(?:[^/]+/\d+|rewritten-\d+|commits(?:-\d+)?|snapshot-\w+|base|edits|unparked|parked|left"
    r"|before-(?:commit|archive|merge|return|unpark))-\w+"
)


class OnlyCopies:
    """Finds the files that are nowhere but in a saved commit or a worktree, and that `gc` therefore keeps."""

    def __init__(self, project: Project) -> None:
        self._project, self._git = project, Git(project.root)

    def in_saved(self, saved: Saved, head: str | None = None) -> list[str]:
        """Those whose content is neither on a branch nor in the checkout. `head` is what its run ended with."""
        git = self._git
        parent = git.resolve(f"{saved.commit}^")
        base = parent if parent in self._on_branches else None
        changed = git.compare(base or git.run("mktree"), saved.commit)
        files = {path: item.id for path, (_, item) in changed.items() if item.mode not in (ABSENT, SUBMODULE)}
        found = [path for path, blob in files.items() if blob not in self._on_branches]
        if head and _DRAFT.fullmatch(saved.ref):
            gone = (path for path in found if not os.path.lexists(self._project.root / path))
            found = [path for path in gone if git.read(head, path) is None]
        return [path for path in found if not self._is_on_disk(saved.commit, path)]

    def ignored_in(self, worktree: Project) -> list[str]:
        """Its ignored files that were written there, but not by a tool, and that the checkout lacks."""
        root, origin = worktree.root, origin_of(worktree)
        generated, files = ResultCache(worktree).observed.generated_ignored, list[Path]()
        for path in with_whole_environments(root, ignored_paths(Git(root))):
            if not path.endswith("/"):
                files.append(root / path)
            elif not is_replaceable(root, path):
                files += [Path(folder, name) for folder, _, names in os.walk(root / path) for name in names]
        written = (file for file in files if not (origin and file.lstat().st_ctime_ns <= origin.filled_ns))
        paths = (file.relative_to(root).as_posix() for file in written if file.is_file() and not file.is_symlink())
        own = (path for path in paths if path not in generated and not is_replaceable(root, path))
        return sorted(path for path in own if not is_same_file(root / path, self._project.root / path))

    @cached_property
    def _on_branches(self) -> set[str]:
        return set(self._git.run("rev-list", "--objects", "--no-object-names", "--branches").split())

    def _is_on_disk(self, commit: str, path: str) -> bool:
        """A file that the checkout's own begins with is no loss: it was torn, or has grown since."""
        file, saved = self._project.root / path, self._git.read(commit, path)
        return saved is not None and (file.read_bytes() if file.is_file() else b"").startswith(saved)


def is_same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
