"""Discard, edit and undo in work that no run has recorded: uncommitted work, a turn, or a story not handed in."""

import stat
from collections.abc import Sequence

from cockpit.actions.turns import verify_again
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.file_forms import line_end_of, with_line_end
from cockpit.git.gateway import ABSENT, LINK, Git, items_in
from cockpit.review.diffs import Side, read_files
from cockpit.review.discarding import Selection, has_same_lines, without_lines
from cockpit.review.disk_edits import ChangedOnDisk, Content, DiskEdit, DiskEdits, read_content
from cockpit.review.session import ReviewSession

_NEW_FILE = stat.S_IFREG | 0o644


def discard(session: ReviewSession, selections: Sequence[Selection], place: str) -> None:
    project, paths = session.reader.project, [path for each in selections for path in each.paths]
    before = {path: read_content(project, path) for path in paths}
    shown = _sides(session, session.tree, paths)
    on_disk = _sides(session, session.reader.disk(skips_bulk=bool(session.subject.turn)).tree, paths)
    for path in paths:
        if shown.get(path) != on_disk.get(path) or (path in shown) != bool(before[path]):
            raise ChangedOnDisk(path)
    after: dict[str, Content | None] = dict.fromkeys(paths)
    for each in selections:
        old, now = each.file.old, before[each.file.path]
        if not each.is_whole:
            after[each.file.path] = _without_lines(session, each, now)
        elif old:
            after[old.path] = _as_checked_out(session, old, each.file.new, now)
    DiskEdits(project).make(session.subject.key, place, before, after, _staged_as_shown(session, shown, paths))
    _verify_turns(session)


def record_edit(session: ReviewSession, path: str, before: Content | None) -> bool:
    """After the editor. False if the file is as it was."""
    project = session.reader.project
    if (after := read_content(project, path)) == before:
        return False
    DiskEdits(project).make(session.subject.key, path, {path: before}, {path: after})
    _verify_turns(session)
    return True


def undo(session: ReviewSession, edit: DiskEdit) -> None:
    DiskEdits(session.reader.project).undo(edit)
    _verify_turns(session)


def _verify_turns(session: ReviewSession) -> None:
    if session.reader.project.turns_dir.exists():
        verify_again(session.reader.project)


def _sides(session: ReviewSession, tree: str, paths: Sequence[str]) -> dict[str, Side | None]:
    return {file.path: file.new for file in read_files(session.reader, tree, paths)}


def _without_lines(session: ReviewSession, selection: Selection, now: Content | None) -> Content:
    """The lines that stay are taken from the disk, where their ends may differ from those that git stores."""
    old, new = selection.file.old, selection.file.new
    stored_old, stored_new = (_stored(session, side) for side in (old, new))
    was = _as_checked_out(session, old, None, now) if old else Content(_NEW_FILE, b"")
    present = now or was._replace(data=b"")
    pairs = ((stored_old, was.data), (stored_new, present.data))
    if selection.file.unfiltered or not all(has_same_lines(*pair, selection.file.path) for pair in pairs):
        raise CockpitError(tr("a git filter rewrites this file, so only all of it can be discarded"))
    return Content(present.mode, without_lines(selection, was.data, present.data))


def _as_checked_out(session: ReviewSession, old: Side, new: Side | None, now: Content | None) -> Content:
    if old.mode == LINK:
        return Content(stat.S_IFLNK, _stored(session, old))
    git = session.reader.git
    data = git.top.raw("cat-file", "--filters", f"--path={git.to_top(old.path)}", old.blob)
    is_regular = now is not None and stat.S_ISREG(now.mode)
    mode = now.mode if now and is_regular else _NEW_FILE
    if not (new and new.mode == old.mode):
        mode = mode | (mode & 0o444) >> 2 if old.mode == "100755" else mode & ~0o111
    # git may store a CRLF file with LF, and not turn that back.
    line_end = line_end_of(now.data) if now else ""
    return Content(mode, with_line_end(session.reader.git, old.path, data, line_end, old.blob))


def _stored(session: ReviewSession, side: Side | None) -> bytes:
    return session.reader.git.raw("cat-file", "blob", side.blob) if side else b""


def _staged_as_shown(session: ReviewSession, shown: dict[str, Side | None], paths: Sequence[str]) -> list[str]:
    """Else the next commit would hold what was discarded."""
    git = Git(session.reader.project.root)
    head = git.head() or session.reader.empty_tree
    listed = git.fields("--literal-pathspecs", "diff-index", "--cached", "-z", "--no-renames", head, "--", *paths)
    staged = {git.from_top(path): items_in(header)[1] for header, path in zip(listed[::2], listed[1::2], strict=True)}
    blobs = {path: side.blob for path, side in shown.items() if side}
    return [path for path, item in staged.items() if blobs.get(path) == (None if item.mode == ABSENT else item.id)]
