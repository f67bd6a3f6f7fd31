"""Move another checkout on to a run's head, though it still has uncommitted the papers that the run committed."""

from cockpit.pipeline.state import RunState
from cockpit.pipeline.work import is_paper
from cockpit.workspace.git import Git, GitError
from cockpit.workspace.project import ARCHIVE_DIR, PROGRESS_FILE, RULES_FILE, Project
from cockpit.workspace.trees import Trees

# Logs that both sides append to.
JOINED = (PROGRESS_FILE, RULES_FILE, f"{ARCHIVE_DIR}/history.jsonl")


def fast_forward_under_papers(checkout: Project, state: RunState) -> None:
    """Copies give way. What the person has written in a paper since stays, uncommitted. Git refuses all else."""
    git, trees = Git(checkout.root), Trees(checkout)
    tip, head, disk = git.head() or "", state.head or "", trees.snapshot()
    first = state.first_head or head
    unsaved, incoming = git.differences(tip, disk), git.differences(tip, head)
    not_copies, run_wrote = git.differences(first, disk), git.differences(first, head)
    copies = [path for path in unsaved if path not in not_copies and (path in incoming or path in run_wrote)]
    in_the_way = [path for path in unsaved if path in incoming and path not in copies]
    newer = [path for path in in_the_way if is_paper(path, state.target) and path not in run_wrote]
    logs = [path for path in in_the_way if path in JOINED and git.read(disk, path) is not None]
    if not (aside := [*copies, *newer, *logs]):
        git.run("merge", "--ff-only", "--no-autostash", head)
        return
    staged = trees.staged() or tip
    if set(aside) & git.differences(tip, staged).keys() & git.differences(staged, disk).keys():
        trees.save(f"refs/cockpit/{state.id}/staged-before-merge", staged, "cockpit: staged before the merge")
    trees.save(f"refs/cockpit/{state.id}/before-merge-{disk[:8]}", disk, "cockpit: before the merge")
    cleared = trees.overlay(disk, tip, aside)
    trees.restore(disk, cleared)
    try:
        git.run("--literal-pathspecs", "reset", "--quiet", "--", *aside)
        git.run("merge", "--ff-only", "--no-autostash", head)
    except GitError:
        trees.restore(cleared, disk)
        raise
    merged = trees.snapshot()
    wanted = trees.overlay(merged, disk, newer)
    for path in logs:
        theirs, mine = (git.read(tree, path) or b"" for tree in (head, disk))
        wanted = trees.with_file(wanted, path, _joined(theirs, mine, [git.read(tip, path), git.read(first, path)]))
    trees.restore(merged, wanted)


def _joined(theirs: bytes, mine: bytes, earlier: list[bytes | None]) -> bytes:
    """Their log, and then what I appended. A log that I rewrote gives the lines that theirs lacks."""
    shared = max((each for each in earlier if each and mine.startswith(each)), key=len, default=None)
    known = set(theirs.splitlines())
    lines = mine.splitlines(keepends=True)
    added = mine[len(shared) :] if shared else b"".join(line for line in lines if line.rstrip(b"\r\n") not in known)
    return theirs + b"\n" * bool(theirs and added and not theirs.endswith(b"\n")) + added
