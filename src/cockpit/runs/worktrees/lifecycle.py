"""Make and remove a run's worktree, so that a crash in either leaves nothing behind for good."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.records import Record
from cockpit.base.side_files import read_record, write_record
from cockpit.copies.repository import bring_filter_keys, has_filter_keys
from cockpit.copies.slots import discard, folder_for
from cockpit.copies.worktree_files import fill_worktree
from cockpit.git.gateway import Git
from cockpit.git.stale_locks import clear_own_locks
from cockpit.git.trees import Trees
from cockpit.project.paths import OVERRIDES_DIR, RULES_ATTRIBUTES, RULES_FILE, SETTINGS_FILE, Project
from cockpit.project.settings import parse_settings
from cockpit.runs.model.entries import Opened, Target
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import describe_run
from cockpit.runs.store import all_run_ids, current_run_id, open_run_among


class WorktreeNote(Record):
    """A note of a worktree whose run may have no journal yet."""

    run: str
    folder: Path
    start: str
    pid: int


@contextmanager
def new_worktree(project: Project, run: str, name: str, start: str) -> Iterator[Project]:
    """A checkout of `start` beside the project's. If filling it fails, it is removed again."""
    git, home = Git(project.root), worktrees_folder(project).resolve()
    with _one_at_a_time(project):
        for old in _notes(project):
            with suppress(OSError, CockpitError):  # `gc` shows what stays
                _resolve_note(project, old)
        folders = (home / (name if number == 1 else f"{name}-{number}") for number in count(1))
        taken = {note.folder for note in _notes(project)}
        # git keeps the place of one that was deleted.
        folder = next(each for each in folders if not (each.exists() or each in taken or _git_folders(project, each)))
        note = WorktreeNote(run=run, folder=folder, start=git.resolve(start) or start, pid=os.getpid())
        write_record(_note_file(project, run), note)
        try:
            _check_out(project, folder, note.start)
            (checkout := project.in_checkout(folder)).root.mkdir(parents=True, exist_ok=True)  # it may be uncommitted
            yield checkout
        except (OSError, CockpitError):
            _remove(project, run, folder)  # it holds nothing but copies
            raise


def worktrees_folder(project: Project) -> Path:
    return project.top.with_name(f"{project.top.name}.cockpit")


def _check_out(project: Project, folder: Path, commit: str) -> None:
    later = ["--no-checkout"] if has_filter_keys(project) else []
    Git(project.root).run("worktree", "add", "--quiet", "--detach", *later, "--", str(folder), commit)
    if later:
        bring_filter_keys(project, Project.find(folder).require_git())
        Git(folder).run("reset", "--quiet", "--hard")


def remove_worktree(project: Project, run: str, folder: Path) -> None:
    """With all that it holds. Called again after a crash, it removes the `remains`."""
    with _one_at_a_time(project):
        _remove(project, run, folder)


def remove_remains(project: Project, run: str, folder: Path) -> None:
    """If they have gone since they were seen, the folder may be a later run's."""
    with _one_at_a_time(project):
        if remains(run, folder).exists():
            _remove(project, run, folder)


def remains(run: str, folder: Path) -> Path:
    """A worktree goes here in one step before it is deleted, so that half of it never passes for somebody's edits."""
    return folder.with_name(f".removing-{run}")


def abandoned(project: Project) -> list[WorktreeNote]:
    """The worktrees that a crash left before their runs had opened."""
    return [note for note in _notes(project) if _is_abandoned(project, note) and not _is_adopted(note)]


def clear_abandoned(project: Project, note: WorktreeNote) -> None:
    with _one_at_a_time(project):
        if note in _notes(project):
            _resolve_note(project, note)


def _resolve_note(project: Project, note: WorktreeNote) -> None:
    if note.run in all_run_ids(project) or (_is_abandoned(project, note) and _is_adopted(note)):
        _note_file(project, note.run).unlink()
    elif _is_abandoned(project, note):
        if (checkout := _checkout_in(note.folder)) and not remains(note.run, note.folder).exists():
            disk = Trees(checkout).snapshot()
            if disk != Git(project.root).tree_of(note.start):
                clear_own_locks(project)
                Trees(project).save_by_content("torn", disk)
        _remove(project, note.run, note.folder)


def _is_abandoned(project: Project, note: WorktreeNote) -> bool:
    """A pid that has been reused only puts the clearing off."""
    return not psutil.pid_exists(note.pid) and note.run not in all_run_ids(project)


def _is_adopted(note: WorktreeNote) -> bool:
    """Whether the person has put the folder to a use of their own since."""
    if checkout := _checkout_in(note.folder):
        git = Git(checkout.root)
        return bool(
            git.branch() or git.head() != note.start or any(map(current_run_id, (checkout, *checkout.neighbours())))
        )
    return note.folder.is_dir() and any(each.name != ".git" for each in note.folder.iterdir())


def _checkout_in(folder: Path) -> Project | None:
    found = Project.find(folder)
    return found if found.root == folder and found.git_dir and Git(folder).head() else None


def _remove(project: Project, run: str, folder: Path) -> None:
    """Not `git worktree remove`, which refuses what a killed git has half made or half removed."""
    left = remains(run, folder)
    if folder.exists() and not left.exists():
        folder.rename(left)
    if not folder.exists():  # else it is a later run's
        for each in _git_folders(project, folder):
            shutil.rmtree(each)
    if left.exists():
        shutil.rmtree(left)
    if not folder.exists():
        discard(folder_for(folder))
    _note_file(project, run).unlink(missing_ok=True)
    with suppress(OSError):  # unless it is empty
        folder.parent.rmdir()


def _git_folders(project: Project, folder: Path) -> list[Path]:
    """Where git keeps the worktree's HEAD and index. One that a killed git left names no worktree yet."""

    def belongs(git_dir: Path) -> bool:
        pointer = git_dir / "gitdir"
        named = os.fsdecode(pointer.read_bytes().strip()) if pointer.is_file() else ""
        return (git_dir / named).resolve() == folder / ".git" if named else git_dir.name == folder.name

    return list(filter(belongs, project.common_dir.glob("worktrees/*")))


def _notes(project: Project) -> list[WorktreeNote]:
    paths = sorted(_note_file(project, "").parent.glob("*.json"))
    return [note for path in paths if (note := read_record(path, WorktreeNote))]


def _note_file(project: Project, run: str) -> Path:
    return project.state_dir / "claims" / f"{run}.json"


def _one_at_a_time(project: Project) -> AbstractContextManager[None]:
    return locked(project.repository_dir / "worktrees.lock")


def prepare_in_worktree(
    project: Project, target: Target, flow: Flow | None = None, agent: str | None = None, after: RunState | None = None
) -> tuple[Project, Opened]:
    """It starts from HEAD, or from the branch of the run that it comes `after`. The project may be dirty or busy."""
    opened, git = describe_run(project, target, flow, agent), Git(project.root)
    start_branch, origin = _starting_point(project)
    start = (after and (git.tip(after.branch) or after.head)) or origin
    with new_worktree(project, opened.run, opened.name, start) as checkout:
        _bring_process_files(project, checkout, opened, origin, stacked=after is not None)
        settings = parse_settings(opened.agreement.settings_text)
        fill_worktree(project, checkout, settings, packages=not settings.worktree.setup)
    place = {"root": str(checkout.root), "checkout": checkout.checkout_name, "worktree": True}
    start_fields = {"start_branch": start_branch, "builds_on": after.branch if after else None}
    return checkout, opened.model_copy(update=place | start_fields)


def _starting_point(project: Project) -> tuple[str | None, str]:
    """The branch and the commit to start from. A checkout that an open run has taken is on that run's own branch."""
    git, present = Git(project.root), open_run_among(project, *project.neighbours())
    branch = git.branch()
    if present and not present.in_place and branch == present.branch:
        branch = present.opened.start_branch
        return branch, git.tip(branch) or present.base or "HEAD"
    return branch, "HEAD"


def _bring_process_files(project: Project, checkout: Project, opened: Opened, origin: str, *, stacked: bool) -> None:
    """The settings, the target, the rules and the overrides, where the person has not committed them."""
    git, disk = Git(project.root), Trees(project).snapshot()
    own, rules = (SETTINGS_FILE, opened.target.path, *opened.target.companions), (RULES_FILE, RULES_ATTRIBUTES)
    used = [path for path in git.compare(origin, disk) if path in own + rules or path.startswith(f"{OVERRIDES_DIR}/")]
    needed = [path for path in own if path and (stacked or not (checkout.root / path).exists())]
    for path in dict.fromkeys([*used, *needed]):
        _copy(project.root / path, checkout.root / path)


def _copy(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    if source.exists():
        shutil.copy2(source, copy, follow_symlinks=False)
