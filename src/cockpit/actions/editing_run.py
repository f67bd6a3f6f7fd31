"""Discard, edit and undo in a run's work. Each is one journal entry: the runner puts it in the files, and checks it."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

from cockpit.actions.decisions import Decisions
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.secrets import credentials_in, mask
from cockpit.evidence.judgement import Verdict, first_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.paths import SETTINGS_FILE
from cockpit.review.diffs import read_diff
from cockpit.review.discarding import Selection, in_short, without_lines
from cockpit.review.disk_edits import ChangedOnDisk
from cockpit.review.session import ReviewSession
from cockpit.review.subjects import CHANGE, story_key
from cockpit.runs.journal import Stale
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryState, StoryStatus
from cockpit.runs.store import require_run

_PATCH_LINES = 16


def why_not(session: ReviewSession, state: RunState) -> str | None:
    """`state` is the session's run, as it was shown or as it is now."""
    story = story_in(session, state)
    if not session.is_current:
        return tr("This is not the checkout's run.")
    if state.parked or (state.closed and not state.can_reopen):
        return tr("This run is over or parked, so its change stays as it is.")
    if session.subject.key not in (CHANGE, story_key(session.subject.story.id if session.subject.story else "")):
        return tr("Only a story or the whole change can be changed here.")
    if state.closed:
        is_open = story is None
    elif story:
        is_open = _awaits_person(state, story)
    else:
        is_decided = state.visit.approval or state.visit.sent_back or state.visit.closing
        is_open = state.stage is Stage.JUDGE and bool(state.question or state.visit.edited) and not is_decided
    return None if is_open else tr("This can be changed once it awaits your review.")


def story_in(session: ReviewSession, state: RunState) -> StoryState | None:
    """The unaccepted story in view. An edit of an accepted one is an edit of the whole change."""
    story = state.stories.get(session.subject.story.id) if session.subject.story else None
    return story if story and story.status is not StoryStatus.ACCEPTED else None


def is_on_disk(session: ReviewSession, state: RunState) -> bool:
    """Whether the files hold the work in view, and nothing of the run's is reading or writing them."""
    story = story_in(session, state)
    is_there = story is None or story.id == state.active_story_id
    is_there &= (Git(session.reader.project.root).branch() or "HEAD") == state.branch
    return bool(state.question or state.closed) and is_there and all(each.applied_at for each in state.edits)


def is_agreed(state: RunState, path: str) -> bool:
    """These change by an amendment."""
    return path in (SETTINGS_FILE, state.agreement.plan_path, state.target.path)


def last_edit(session: ReviewSession, state: RunState) -> e.Edited | None:
    story = story_in(session, state)
    return next((each for each in reversed(state.standing_edits) if story is None or each.story == story.id), None)


def discard(session: ReviewSession, selections: Sequence[Selection], place: str) -> None:
    paths = [path for each in selections for path in each.paths]

    def without(trees: Trees, state: RunState, tree: str) -> str:
        if agreed := [path for path in paths if is_agreed(state, path)]:
            raise CockpitError(tr("{path} is as you approved it; edit it, and amend the run", path=agreed[0]))
        _require_same(trees, session.tree, tree, paths)
        if is_on_disk(session, state):
            _require_same(trees, tree, trees.snapshot(), paths)
        back = [path for each in selections if each.is_whole or not each.file.new for path in each.paths]
        parts = {each.file.path: _without_lines(session, each) for each in selections if not each.is_whole}
        wanted = trees.with_files(trees.overlay(tree, session.old or tree, back), parts)
        if pushed_out := sorted(trees.git.compare(tree, wanted).keys() - set(paths)):
            raise CockpitError(tr("{path} is in the way; discard that first", path=pushed_out[0]))
        return wanted

    _record(session, "discard", place, without)


def take_from_disk(session: ReviewSession, paths: Collection[str]) -> bool:
    """The person has edited these files in the checkout. False if they are as shown."""

    def with_files(trees: Trees, state: RunState, tree: str) -> str:
        _require_same(trees, session.tree, tree, paths)
        return trees.overlay(tree, trees.snapshot(), (path for path in paths if not is_agreed(state, path)))

    return _record(session, "edit", "", with_files)


def take_content(session: ReviewSession, path: str, content: bytes) -> bool:
    """The person has edited a copy of this file. False if it is as shown."""

    def with_file(trees: Trees, state: RunState, tree: str) -> str:
        _require_same(trees, session.tree, tree, [path])
        return trees.with_file(tree, path, content)

    return _record(session, "edit", path, with_file)


def undo(session: ReviewSession, edit: e.Edited) -> None:
    def undone(trees: Trees, state: RunState, tree: str) -> str:
        if edit != last_edit(session, state):
            raise Stale
        wanted, clashes = trees.merged(tree, edit.after, edit.before)
        if clashes:
            raise CockpitError(tr("{path} has changed there since, so nothing was undone", path=min(clashes)))
        if is_on_disk(session, state):
            _require_same(trees, tree, trees.snapshot(), trees.git.compare(tree, wanted))
        return wanted

    _record(session, "undo", edit.place, undone, undoes=edit)


def _awaits_person(state: RunState, story: StoryState) -> bool:
    """Also while an earlier edit of theirs is judged."""
    last = story.last
    if not (last and last.worked) or story.status not in (StoryStatus.OPEN, StoryStatus.HELD):
        return False
    if story.status is StoryStatus.HELD or (state.question and state.question.story == story.id and last.tidied):
        return True
    is_rejudged = last.is_edited and (last.judged is None or last.look_again) and not last.sent_back
    return state.edited_tree(story) is not None or (is_rejudged and last.verdict is not Verdict.ACCEPTED)


def _without_lines(session: ReviewSession, selection: Selection) -> bytes:
    sides = (selection.file.old, selection.file.new)
    old, new = (session.reader.git.raw("cat-file", "blob", side.blob) if side else b"" for side in sides)
    return without_lines(selection, old, new)


def _require_same(trees: Trees, shown: str, now: str, paths: Collection[str]) -> None:
    if changed := trees.git.compare(shown, now).keys() & set(paths):
        raise ChangedOnDisk(min(changed))


def _record(
    session: ReviewSession,
    kind: Literal["discard", "edit", "undo"],
    place: str,
    change: Callable[[Trees, RunState, str], str],
    undoes: e.Edited | None = None,
) -> bool:
    """`change` makes the new tree of the present one. It is asked again if the runner gets in between."""
    project = session.reader.project
    journal, trees = require_run(project), Trees(project)
    state = journal.state
    while True:
        if not session.state or state.id != session.state.id:
            raise Stale
        if reason := why_not(session, state):
            raise CockpitError(reason)
        story, seen = story_in(session, state), state.seq
        work = story.last.tree if story and story.last else state.head or ""
        before = trees.git.tree_of(state.edited_tree(story) or work)
        if (after := change(trees, state, before)) == before and not undoes:
            return False
        _require_no_credential(Change(trees.git, before, after))
        trees.save_by_content(f"{state.id}/edit", after, [state.head])
        where = mask(place or in_short(trees.git.changed_paths(before, after)))
        subjects = {"discard": f"discard the change to {where}", "edit": f"edit {where} by hand"}
        entry = e.Edited(
            kind=kind,
            before=before,
            after=after,
            subject=f'undo "{undoes.subject}"' if undoes else subjects[kind],
            place=where,
            patch=_patch(session, before, after),
            story=story.id if story else None,
            undoes=undoes.seq if undoes else None,
        )
        try:
            if state.closed:
                Decisions(project).reopen()
            journal.append(entry, seen=None if state.closed else seen)
            return True
        except Stale:
            continue


def _require_no_credential(change: Change) -> None:
    for file in change.files:
        old, new = ((side and side.text) or "" for side in (file.old, file.new))
        if credentials_in(new) - credentials_in(old):
            raise CockpitError(tr("that would commit a secret; take it out of {path}", path=file.path))


def _patch(session: ReviewSession, before: str, after: str) -> str:
    rows = (line for file in read_diff(session.reader, before, after) for hunk in file.hunks for line in hunk.lines)
    return mask(first_lines(_PATCH_LINES, [f"{row.sign} {row.text.rstrip()[:200]}" for row in rows if row.sign != " "]))
