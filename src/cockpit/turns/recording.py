"""Open a turn at a prompt, and close it at a stop. The caller holds the turns' lock."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cockpit.base.files import file_clock
from cockpit.copies.ignored_kinds import is_cache
from cockpit.git.gateway import ABSENT, Git, GitError, TreeItem
from cockpit.git.tree_builder import TreeBuilder
from cockpit.project.paths import Project
from cockpit.turns import store
from cockpit.turns.authors import Differences, who_changed
from cockpit.turns.model import DUE, IN_A_RUN, MOST_LISTED_FILES, ChangedFile, Turn
from cockpit.turns.presence import SILENT_SECONDS, calls_dir, last_heard
from cockpit.turns.snapshots import Snapshot, keep, release_old, take_snapshot

_TIDIED_EVERY = 25
_FETCHING = ("pull", "merge", "checkout", "rebase")


def open_turn(project: Project, agent: str, conversation: str, prompt: str, snapshot: Snapshot, run: str) -> Turn:
    turn = Turn(
        number=max(store.numbers(project), default=0) + 1,
        agent=agent,
        conversation=conversation,
        prompt=prompt,
        began=now(project),
        opened_on=snapshot.tree,
        head=Git(project.root).head(),
        reflog_size=_reflog_size(project),
        large_files=snapshot.large_files,
        run=run,
    )
    calls_dir(project).mkdir(parents=True, exist_ok=True)
    (calls_dir(project) / conversation).write_bytes(b"")
    store.save(project, turn)
    return turn


def close_turn(project: Project, turn: Turn, snapshot: Snapshot, recent: Sequence[Turn]) -> None:
    """Work out what it changed; the caller saves it. One that went on after a stop is judged anew if that differs."""
    trees = TreeBuilder(project.for_turns())
    git, known = trees.git, (turn.before, turn.after)
    turn.ended, turn.last_head, turn.branch = None, git.head(), git.branch()
    differences = _real_differences(project, turn, git.compare(turn.opened_on, snapshot.tree))
    authors = who_changed(project, turn, differences, _meanwhile(project, turn, recent))
    turn.after = trees.overlay(snapshot.tree, turn.opened_on, authors.other_agents)
    turn.before = trees.overlay(turn.after, turn.opened_on, authors.own)
    turn.others_files, turn.shared_with = authors.others[:MOST_LISTED_FILES], sorted(authors.shared_with)
    large = turn.large_files.items() ^ snapshot.large_files.items()
    turn.too_large = sorted({path for path, _ in large})[:MOST_LISTED_FILES]
    turn.ended = now(project)
    if known != (turn.before, turn.after):
        _list_files(git, turn)
        turn.moved_in = _moved_in(project, turn, git.compare(turn.before, turn.after))
        turn.pulled = _with_fetched(trees, turn, authors.own)
        turn.unjudged = "" if not turn.file_count else IN_A_RUN if turn.run else DUE
        turn.base, turn.tree, turn.covers, turn.result, turn.approved = "", "", [], None, False
        turn.is_worth_waiting_for, turn.is_told, turn.progress = True, False, ""
        if turn.file_count:
            keep(project, turn.before, turn.after)


def has_changed_files(project: Project, turn: Turn, recent: Sequence[Turn]) -> bool:
    """Whether an open turn has, so far. It needs no lock."""
    differences = Git(project.root).compare(turn.opened_on, take_snapshot(project).tree)
    meanwhile = _meanwhile(project, turn, recent)
    return bool(who_changed(project, turn, _real_differences(project, turn, differences), meanwhile).own)


def resume_turn(project: Project, rewound: Turn) -> Turn:
    """A new turn for what an agent did after its turn was rewound under it. It keeps that turn's log of calls."""
    return Turn(
        number=max(store.numbers(project)) + 1,
        agent=rewound.agent,
        conversation=rewound.conversation,
        prompt=rewound.prompt,
        began=rewound.ended or rewound.began,
        opened_on=rewound.rewound_to,
        head=rewound.last_head,
        reflog_size=rewound.reflog_size,
        large_files=rewound.large_files,
        run=rewound.run,
    )


def abandoned(project: Project, recent: Sequence[Turn]) -> list[Turn]:
    """The open turns whose agents have gone silent."""
    open_turns = (turn for turn in recent if turn.ended is None)
    return [turn for turn in open_turns if last_heard(project, turn) < time.time() - SILENT_SECONDS]


def prune(project: Project, newest: Turn) -> None:
    store.prune(project)
    if newest.number % _TIDIED_EVERY == 0:
        release_old(project)
        for log in calls_dir(project).iterdir():
            if log.stat().st_mtime < time.time() - store.KEPT_DAYS * 86400:
                log.unlink()


def now(project: Project) -> float:
    """By the clock that stamps files, so that it can be compared with their times."""
    return file_clock(project.for_turns().work_dir) / 1e9


def _real_differences(project: Project, turn: Turn, differences: Differences) -> Differences:
    """Without the files that only came into git's view or left it, as when .gitignore changes, and tools' caches."""
    if not differences:
        return {}
    deleted = {old.id for old, new in differences.values() if new.mode == ABSENT}

    def is_real(path: str) -> bool:
        old, new = differences[path]
        if new.mode == ABSENT:
            return not os.path.lexists(project.root / path) or (project.root / path).is_dir()
        with suppress(OSError):
            is_old = (project.root / path).lstat().st_ctime_ns / 1e9 < turn.began
            return old.mode != ABSENT or new.id in deleted or not (is_old or path in turn.large_files)
        return True

    return {path: items for path, items in differences.items() if not is_cache(path) and is_real(path)}


def _moved_in(project: Project, turn: Turn, changes: Differences) -> list[str]:
    deleted, found = {old.id for old, _ in changes.values()}, []
    for path, (old, new) in changes.items():
        with suppress(OSError):
            is_added = old.mode == ABSENT and new.id not in deleted
            found += [path] if is_added and (project.root / path).lstat().st_mtime_ns / 1e9 < turn.began else []
    return found


def _meanwhile(project: Project, turn: Turn, recent: Sequence[Turn]) -> dict[Project, list[Turn]]:
    """The other conversations' turns since this one began, for each project of the checkout."""
    turns = {project: recent} | {each: store.TurnReader(each).turns(store.RECENT) for each in project.neighbours()}
    return {each: _overlapping(each, turn, its) for each, its in turns.items()}


def _overlapping(project: Project, turn: Turn, recent: Sequence[Turn]) -> list[Turn]:
    last = {other.conversation: other for other in recent if other.conversation != turn.conversation}
    gone = abandoned(project, list(last.values()))
    return [other for other in last.values() if other not in gone and (other.ended or time.time()) > turn.began]


def kind_of_change(old: TreeItem, new: TreeItem) -> str:
    return "added" if old.mode == ABSENT else "deleted" if new.mode == ABSENT else "edited"


def changed_files(git: Git, before: str, after: str) -> list[ChangedFile]:
    changes = git.compare(before, after)
    listed = git.fields("diff-tree", "-r", "-z", "--no-renames", "--numstat", before, after) if changes else []
    files = []
    for added, removed, path in (entry.split("\t", 2) for entry in listed):
        change = kind_of_change(*changes[path := git.from_top(path)])
        files.append(ChangedFile(path, change, *(() if added == "-" else (int(added), int(removed)))))
    return files


def _list_files(git: Git, turn: Turn) -> None:
    files = changed_files(git, turn.before, turn.after)
    turn.files, turn.file_count = files[:MOST_LISTED_FILES], len(files)
    turn.added, turn.removed = sum(file.added or 0 for file in files), sum(file.removed or 0 for file in files)


def _with_fetched(trees: TreeBuilder, turn: Turn, own: Sequence[str]) -> str:
    """What a pull, a merge or a switch of branch brought is no work of the agent's. git's reflog tells which it was."""
    if turn.last_head == turn.head or not (turn.head and own):
        return turn.before
    tree, committed = turn.before, set[str]()
    with suppress(OSError, GitError, ValueError), _reflog(trees.project).open("rb") as reflog:
        reflog.seek(turn.reflog_size)
        for line in reflog.read().decode(errors="replace").splitlines():
            (old, new), action = line.split(" ")[:2], line.partition("\t")[2]
            if action.startswith(_FETCHING):
                tree = trees.with_edits(tree, old, new, otherwise=new)
            else:
                committed.update(trees.git.compare(old, new))
    return trees.overlay(turn.before, tree, set(own) - committed)


def _reflog(project: Project) -> Path:
    return project.require_git() / "logs" / "HEAD"


def _reflog_size(project: Project) -> int:
    return _reflog(project).stat().st_size if _reflog(project).exists() else 0
