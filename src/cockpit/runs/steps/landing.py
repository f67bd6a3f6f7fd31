"""Fast-forward another checkout to a run's head, though process files that the run committed are uncommitted there.

The branch moves last. Until it has, a refusal or a crash takes the files and the index back to what they were.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.records import Record
from cockpit.base.side_files import read_record, write_record
from cockpit.evidence.file_kinds import HISTORY_FILE
from cockpit.git.gateway import NO_UPKEEP, Git, nul_joined
from cockpit.git.replacements import Replacement
from cockpit.git.stale_locks import clear_own_locks, taking_locks
from cockpit.git.trees import Trees
from cockpit.project.paths import PROGRESS_FILE, RULES_FILE, Project
from cockpit.project.run_lock import run_lock
from cockpit.runs.checkout import is_process_file
from cockpit.runs.model.state import RunState

# Logs that both sides append to.
JOINED = (PROGRESS_FILE, RULES_FILE, HISTORY_FILE)


class _Landing(Record):
    """From the commit `tip`, with the trees `staged` and `disk`, to `head` with the files `landed`."""

    tip: str
    staged: str
    disk: str
    head: str
    landed: str


def fast_forward_under_process_files(
    checkout: Project, state: RunState, on_replace: Callable[[Replacement], None]
) -> None:
    """Unchanged copies are replaced, and the person's later edits of a process file stay. git refuses any other."""
    git, trees = Git(checkout.root), _trees(checkout, on_replace)
    undo_landing(trees)
    tip, head, disk, staged = git.head() or "", state.head or "", trees.snapshot(), trees.staged()
    if tip == head:  # a crash came between the merge and the journal
        return
    # git refuses an index with conflicts, and nothing may be set over them.
    aside, prepared = _clear_uncommitted(checkout, state, tip, disk) if staged else (set(), disk)
    staged = staged or tip
    landed = trees.overlay(prepared, head, git.compare(tip, head).keys() - aside)
    if unstaged := sorted(aside & git.compare(tip, staged).keys() & git.compare(staged, disk).keys()):
        saved = trees.save_by_content("staged", staged)
        trees.on_replace(Replacement(kind="staged", files=tuple(unstaged), saved=saved.revision))
    if prepared != disk:
        trees.save_by_content(f"{state.id}/before-merge", disk)
    trees.save_what_is_in_the_way(prepared, landed)
    landing = _Landing(tip=tip, staged=staged, disk=disk, head=head, landed=landed)
    write_record(_note(checkout), landing)
    try:
        trees.restore(disk, prepared)
        _stage(checkout, head, aside)  # git leaves a file alone whose entry is the incoming one already
        git.run(*NO_UPKEEP, "merge", "--ff-only", "--no-autostash", head)
    finally:
        undo_landing(trees)


def undo_landing(trees: Trees) -> None:
    """Undo a fast-forward that did not reach the branch. What the person has edited or committed since stays."""
    checkout, git = trees.project, trees.git
    if not (landing := read_record(_note(checkout), _Landing)):
        return
    needed = (landing.tip, landing.staged, landing.disk, landing.head, landing.landed)
    # Weeks later git may have pruned these.
    if not git.is_ancestor(landing.head, git.head() or "") and all(git.resolve(each, "tree") for each in needed):
        paths = {*git.compare(landing.disk, landing.landed), *git.compare(landing.tip, landing.head)}
        paths -= git.compare(landing.tip, "HEAD").keys()
        _put_files_back(trees, landing, paths)
        if staged := trees.staged():
            moved = git.compare(landing.staged, staged).keys() - git.compare(landing.head, staged).keys()
            _stage(checkout, landing.staged, paths & moved)
    _note(checkout).unlink()


def undo_landings(project: Project, on_replace: Callable[[Replacement], None]) -> None:
    """Undo them in every other checkout, since a resumed merge may be given up before it gets there."""
    for checkout in project.checkouts()[1:]:
        if read_record(_note(checkout), _Landing):
            with suppress(CockpitError), run_lock(checkout):  # a live merge holds that lock
                clear_own_locks(checkout)
                undo_landing(_trees(checkout, on_replace))


def _trees(checkout: Project, on_replace: Callable[[Replacement], None]) -> Trees:
    return Trees(checkout, lambda each: on_replace(each.model_copy(update={"folder": str(checkout.root)})))


def _clear_uncommitted(checkout: Project, state: RunState, tip: str, disk: str) -> tuple[set[str], str]:
    """The uncommitted paths that need not stop the merge, and the files with those as they will be after it."""
    git, trees, head = Git(checkout.root), Trees(checkout), state.head or ""
    first = state.first_head or head
    unsaved, incoming = git.compare(tip, disk).keys(), git.compare(tip, head).keys()
    run_wrote = git.compare(first, head).keys()
    copies = (unsaved - git.compare(first, disk).keys()) & (incoming | run_wrote)
    in_the_way = (unsaved & incoming) - copies
    aside = copies | {path for path in in_the_way - run_wrote if is_process_file(path, state.target)}
    logs = {}
    for path in in_the_way.intersection(JOINED):
        if (mine := git.read(disk, path)) is not None:
            theirs = git.read(head, path) or b""
            logs[path] = _joined(theirs, mine, [git.read(tip, path), git.read(first, path), theirs])
    return aside | logs.keys(), trees.with_files(trees.overlay(disk, head, copies), logs)


def _put_files_back(trees: Trees, landing: _Landing, paths: set[str]) -> None:
    git = trees.git
    trees.finish_restoring()
    now = trees.snapshot()
    changed = paths & git.compare(landing.disk, now).keys()
    unlike = changed & git.compare(landing.landed, now).keys()
    # git removes a file and then writes it anew, so a kill leaves none, or a part of it.
    torn = {path for path in unlike if (git.read(landing.landed, path) or b"").startswith(git.read(now, path) or b"")}
    if torn:
        trees.save_torn(now, torn)
    trees.restore(now, trees.overlay(now, landing.disk, (changed - unlike) | torn))


def _stage(checkout: Project, tree: str, paths: Collection[str]) -> None:
    if paths:
        reset = ("--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tree)
        with taking_locks(checkout, "index"):
            Git(checkout.root).run(*reset, stdin=nul_joined(sorted(paths)))


def _note(checkout: Project) -> Path:
    return checkout.checkout_dir / "landing.json"


def _joined(theirs: bytes, mine: bytes, earlier: list[bytes | None]) -> bytes:
    """The run's log, then what the checkout appended to its own. Of a rewritten one, the lines that the run's lacks."""
    shared = max((each for each in earlier if each and mine.startswith(each)), key=len, default=None)
    known = set(theirs.splitlines())
    lines = mine.splitlines(keepends=True)
    added = mine[len(shared) :] if shared else b"".join(line for line in lines if line.rstrip(b"\r\n") not in known)
    return theirs + (b"\n" if theirs and added and not theirs.endswith(b"\n") else b"") + added
