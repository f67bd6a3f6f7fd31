"""Take back what turns changed, and bring it back. Whatever else has changed since stays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.side_files import read_record, write_record
from cockpit.git.checkout_state import submodules
from cockpit.git.file_forms import FileForm, forms_of, give_forms
from cockpit.git.gateway import SUBMODULE, Git
from cockpit.git.replacements import Replacement
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.turns import store
from cockpit.turns.model import DUE, REWOUND, ChangedFile, Turn
from cockpit.turns.recording import kind_of_change
from cockpit.turns.snapshots import are_there, keep

_KEPT_REWINDS = 50


@dataclass
class Rewind:
    """What a rewind, or the undoing of one, does to the files."""

    turns: list[int]
    disk: str
    wanted: str
    files: list[ChangedFile] = field(default_factory=list)
    """Here `added` means that the file comes back, and `deleted` that it goes."""
    clashes: list[str] = field(default_factory=list)
    """Left as they are: the same lines were changed since."""
    beyond_reach: list[str] = field(default_factory=list)
    """Left as they are: too large for a snapshot, or repositories of their own."""
    others_files: list[str] = field(default_factory=list)
    """Left as they are: they changed during those turns, but not by their agents."""
    has_commits: bool = False
    """The turns moved HEAD, which a rewind leaves where it is."""
    moved_in: list[str] = field(default_factory=list)
    """Left: they came from an ignored place or from outside, and may be the only copy."""
    staged: list[str] = field(default_factory=list)
    """Those of `files` that have staged changes, which stay staged."""
    notes: list[str] = field(default_factory=list)


@dataclass
class _Done:
    turns: list[int]
    disk: str
    wanted: str
    forms: dict[str, FileForm] = field(default_factory=dict)


class _Rewinds(NamedTuple):
    done: list[_Done]


def plan_rewind(project: Project, number: int, turns: Sequence[Turn], disk: str) -> Rewind:
    """`turns` are closed."""
    chosen = [turn for turn in turns if turn.number >= number and turn.file_count and not turn.rewound_to]
    if not chosen:
        raise CockpitError(tr("turn {number} and the later ones have nothing to take back", number=number))
    if gone := [turn for turn in chosen if not are_there(project, turn.before, turn.after)]:
        raise CockpitError(tr("git has pruned the snapshots of turn {number}", number=gone[-1].number))
    newest_first = sorted(chosen, key=lambda turn: (turn.ended or 0, turn.number), reverse=True)
    trees = Trees(project.for_turns())
    steps = [(turn.after, trees.overlay(turn.before, turn.after, turn.moved_in)) for turn in newest_first]
    rewind = _planned(project, chosen, disk, steps)
    rewind.moved_in = sorted({path for turn in chosen for path in turn.moved_in})
    rewind.beyond_reach += [path for path in submodules(trees.git) if _has_edits(project.root / path)]
    rewind.beyond_reach += sorted({path for turn in chosen for path in turn.too_large})
    known = {*(file.path for file in rewind.files), *rewind.clashes}
    rewind.others_files = sorted({path for turn in chosen for path in turn.others_files} - known)
    rewind.has_commits = any(turn.head != turn.last_head for turn in chosen)
    return rewind


def plan_undo(project: Project, disk: str) -> Rewind:
    if not (done := _rewinds(project)):
        raise CockpitError(tr("there is no rewind to undo"))
    last = done[-1]
    if not are_there(project, last.disk, last.wanted):
        raise CockpitError(tr("git has pruned the snapshots of turn {number}", number=last.turns[0]))
    turns = [turn for number in last.turns if (turn := store.load(project, number))]
    rewind = _planned(project, turns, disk, [(last.wanted, last.disk)])
    rewind.turns = last.turns
    return rewind


def can_undo(project: Project) -> bool:
    return bool(_rewinds(project))


def carry_out(project: Project, rewind: Rewind, *, undoes: bool) -> None:
    """The caller holds the run lock and the turns' lock. After a crash at any point, an undo gives the files back."""
    replaced: list[Replacement] = []
    done = _rewinds(project)
    keep(project, rewind.disk, rewind.wanted)
    forms = (done[-1].forms if undoes else {}) | forms_of(project.root, (file.path for file in rewind.files))
    if not undoes:
        _write_rewinds(project, [*done, _Done(rewind.turns, rewind.disk, rewind.wanted, forms)])
    trees = Trees(project.for_turns(), replaced.append)
    if rewind.disk != rewind.wanted:
        trees.save_by_content("before-rewind", rewind.disk, [trees.git.head()])
        trees.restore(rewind.disk, rewind.wanted)
        give_forms(trees.git, {file.path: forms[file.path] for file in rewind.files if file.path in forms})
    rewind.notes = [line for each in replaced for line in each.lines]
    for turn in filter(None, (store.load(project, number) for number in rewind.turns)):
        turn.rewound_to, turn.is_told = "" if undoes else rewind.wanted, False
        if turn.unjudged == (REWOUND if undoes else DUE):
            turn.unjudged, turn.progress = DUE if undoes else REWOUND, ""
        store.save(project, turn)
    if undoes:
        _write_rewinds(project, done[:-1])


def _planned(project: Project, turns: Sequence[Turn], disk: str, steps: Sequence[tuple[str, str]]) -> Rewind:
    """Each step is a pair of trees, whose difference is applied to the files. A file with a clash stays whole."""
    trees = Trees(project.for_turns())
    git, wanted, clashes = trees.git, disk, set[str]()
    for then, now in steps:
        wanted, clashing = trees.merged(wanted, then, now)
        clashes |= clashing
    changes = git.compare(disk, wanted)
    nested = {path for path, items in changes.items() if any(item.mode == SUBMODULE for item in items)}
    # A file that comes back would push out a folder of that name, with the person's files in it, or the reverse.
    meant = {path for then, now in steps for path in git.compare(then, now)}
    pushed_out = changes.keys() - meant
    clashes |= {
        path
        for path in meant
        for other in pushed_out
        if f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/")
    }
    wanted = trees.overlay(disk, wanted, changes.keys() - clashes - nested - pushed_out)
    files = [ChangedFile(path, kind_of_change(old, new)) for path, (old, new) in git.compare(disk, wanted).items()]
    index, head = trees.staged(), git.head()
    staged = (
        sorted(git.compare(head, index).keys() & git.compare(index, wanted).keys() & changes.keys())
        if head and index
        else []
    )
    return Rewind([turn.number for turn in turns], disk, wanted, files, sorted(clashes), sorted(nested), staged=staged)


def _has_edits(submodule: Path) -> bool:
    return (submodule / ".git").exists() and bool(Git(submodule).answer("status", "--porcelain"))


def _rewinds(project: Project) -> list[_Done]:
    stored = read_record(project.turns_dir / "rewinds.json", _Rewinds)
    return stored.done if stored else []


def _write_rewinds(project: Project, done: list[_Done]) -> None:
    write_record(project.turns_dir / "rewinds.json", _Rewinds(done[-_KEPT_REWINDS:]))
