"""The Review screen's keys that mark a file or a hunk as reviewed."""

from cockpit.base.messages import tr
from cockpit.screens.base import MainScreen
from cockpit.screens.review.diff_model import CursorPlace
from cockpit.screens.review.loading import LoadedReview


class Marking:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes
        self.why_not_mark = review.needs_diff

    def do_mark(self) -> None:
        session, files = self._review.session, self._panes.chosen_files
        is_read = any(session.record.mark_of(file) != "reviewed" for file in files)
        session.notebook.mark(files, is_read)
        for file in files:
            self._panes.folds.pop(file.path, None)
        self._show_marks()
        if is_read:
            self._go_to_unread_file()

    def why_not_mark_hunk(self) -> str | None:
        return self._review.needs_diff() or (None if self._panes.hunks else tr("Put the cursor on a changed line."))

    def do_mark_hunk(self) -> None:
        session, panes, file = self._review.session, self._panes, self._panes.file
        assert file
        chosen = [run.key for run in panes.hunks]
        is_read = session.record.mark_of(file) != "reviewed" and not session.record.read_hunks(file).issuperset(chosen)
        session.notebook.mark_hunks(file, chosen, is_read)
        panes.diff.anchor_item = None
        if is_read:
            panes.folds.pop(file.path, None)
        self._show_marks()
        runs, read = file.runs, session.record.read_hunks(file)
        here = [run.key for run in runs].index(chosen[-1])
        if is_read and (unread := next((run for run in (*runs[here:], *runs[:here]) if run.key not in read), None)):
            first = unread.lines[0]
            panes.go_to(CursorPlace(file.path, first.old if first.sign == "-" else first.new, first.sign == "-"))
        elif is_read:
            self._go_to_unread_file()

    def _show_marks(self) -> None:
        self._review.session.record = self._review.session.notebook.read()
        self._panes.lay_out()

    def _go_to_unread_file(self) -> None:
        session, file = self._review.session, self._panes.file
        assert file
        here = session.files.index(file)
        ahead = session.files[here:] + session.files[:here]
        if unread := next((each for each in ahead if session.record.mark_of(each) != "reviewed"), None):
            self._panes.go_to(CursorPlace(unread.path), activate=False)
