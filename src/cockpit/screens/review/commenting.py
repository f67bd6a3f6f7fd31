"""The Review screen's keys for what the person adds: marks, comments, copies and edits."""

from collections.abc import Sequence

from cockpit.actions import reviewing
from cockpit.base.decoding import read_document
from cockpit.base.messages import tr
from cockpit.base.quotes import find_quote
from cockpit.review.diffs import Line
from cockpit.review.export import run_report
from cockpit.review.notebook import Notebook, UnsentComment
from cockpit.review.notes import of_comment
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.review.comment_box import CommentBox
from cockpit.screens.review.diff_model import CursorPlace
from cockpit.screens.review.loading import LoadedReview


class Commenting:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes
        self.why_not_copy = review.needs_session
        self._deleted: list[tuple[Notebook, UnsentComment]] = []

    def why_not_mark(self) -> str | None:
        in_report = self._panes.active == "report"
        return self._review.needs_files() or (tr("Go to the diff first.") if in_report else None)

    why_not_select = why_not_mark

    def do_mark(self) -> None:
        session, panes, file = self._review.session, self._panes, self._panes.file
        assert file
        is_read = session.record.mark_of(file) != "reviewed"
        session.notebook.mark(file, is_read)
        session.record = session.notebook.read()
        panes.folds.pop(file.path, None)
        panes.lay_out()
        here = session.files.index(file)
        ahead = (
            each for each in session.files[here:] + session.files[:here] if session.record.mark_of(each) != "reviewed"
        )
        if is_read and (unread := next(ahead, None)):
            panes.go_to(CursorPlace(unread.path), activate=False)

    def do_select(self) -> None:
        diff = self._panes.diff
        self._panes.activate("diff")
        diff.anchor_item = diff.cursor if diff.anchor_item is None else None

    def why_not_comment(self) -> str | None:
        note = self._panes.note
        return None if note and note.file else self.why_not_mark()

    async def do_comment(self) -> None:
        session = self._review.session
        if draft := await self._screen.ask(CommentBox(session.draft(self._panes.note) or self._new_draft())):
            self._panes.diff.anchor_item = None
            self._panes.folds[draft.file] = False
            session.notebook.put(draft)
            await self._review.load()

    def _new_draft(self) -> UnsentComment:
        """An empty comment on the selected lines, on a finding's lines, or on the whole file."""
        panes, subject = self._panes, self._review.session.subject
        note = panes.note if panes.diff.anchor_item is None else None
        path = (note and note.file) or (panes.file.path if panes.file else "")
        blank = UnsentComment(
            text="", file=path, line=0, subject=subject.key, story=subject.story.id if subject.story else None
        )
        if note:
            cited = {"line": note.line or 0, "last_line": note.last_line, "quote": note.quote, "removed": note.removed}
            return blank.model_copy(update=cited)
        if not (lines := self._selected_lines()):
            return blank
        removed = lines[0].sign == "-"
        numbers = [line.old if removed else line.new for line in lines]
        # A comment is found again by its quote, so the quote must not skip hidden lines.
        unbroken = sum(number == numbers[0] + offset for offset, number in enumerate(numbers))
        cited = {"line": numbers[0], "last_line": numbers[-1], "quote": _quoted(lines[:unbroken]), "removed": removed}
        return blank.model_copy(update=cited)

    def _selected_lines(self) -> list[Line]:
        """The selected lines of the file in view: the new ones, or the removed ones if there are no others."""
        panes, file = self._panes, self._panes.file
        items = map(self._review.diff_model.at, panes.diff.selection) if panes.active == "diff" else ()
        pairs = [pair for block, pair in items if block.file is file]
        return [line for _, line in pairs if line] or [line for line, _ in pairs if line]

    def texts_to_paste(self) -> dict[str, str]:
        drafts = [] if self._review.needs_session() else reviewing.outgoing(self._review.session)
        return {tr("Your comments"): reviewing.feedback_text("", drafts)} if drafts else {}

    def feedback_defaults(self) -> dict[str, str]:
        draft = None if self.why_not_comment() else self._new_draft()
        return {"place": of_comment(draft).place} if draft else {}

    def why_not_delete(self) -> str | None:
        is_draft = self._panes.diff_model and self._review.session.draft(self._panes.note)
        return None if is_draft else tr("Put the cursor on a comment of yours.")

    async def do_delete(self) -> None:
        if draft := self._review.session.draft(self._panes.note):
            self._review.session.notebook.remove([draft.id])
            self._deleted.append((self._review.session.notebook, draft))
            self._screen.tell(tr("Deleted. {key} brings it back.", key=self._screen.key_for("undo").shown))
            await self._review.load()

    def why_not_undo(self) -> str | None:
        return self._review.needs_session() or (None if self._deleted else tr("No comment has been deleted."))

    async def do_undo(self) -> None:
        notebook, draft = self._deleted[-1]
        notebook.put(draft)
        self._deleted.pop()
        await self._review.load()

    def do_copy(self) -> None:
        panes, note = self._panes, self._panes.note
        if note:
            self._screen.copy(
                "\n".join(filter(None, (f"{note.place} {note.title}", note.evidence or note.quote, *note.advice)))
            )
        elif panes.active == "report":
            self._screen.copy("\n".join(row.plain for entry in panes.entries for row in entry.rows(200)))
        elif panes.file:
            self._screen.copy(_quoted(self._selected_lines()) or panes.file.path)

    def why_not_export(self) -> str | None:
        has_any = self._panes.diff_model and (self._review.session.state or self._review.session.record.drafts)
        return None if has_any else tr("Write a comment first.")

    async def do_export(self) -> None:
        session = self._review.session
        if state := session.state:
            self._screen.copy(
                await self._screen.in_background(tr("reading"), lambda job: run_report(self._screen.project, state))
            )
        else:
            self._screen.copy(reviewing.feedback_text("", reviewing.outgoing(session)))

    def why_not_edit(self) -> str | None:
        state = self._screen.feed.open_state
        if state and self._screen.feed.running and not state.question:
            return tr("Pause first: an edit now would count as the agent's.")
        return self._review.needs_files() or (None if self._review.file_on_disk() else tr("That file is not on disk."))

    async def do_edit(self) -> None:
        if path := self._review.file_on_disk():
            note, (old, new) = self._panes.note, self._review.diff_model.at(self._panes.diff.cursor)[1]
            if note and note.file:
                number, quote = note.line, note.quote
            else:
                number, quote = line.new if (line := new or old) else None, new.text if new else ""
            # The file on disk may be a later version, or an artifact with its header.
            moved = find_quote(read_document(path).text, quote, number) if quote else None
            self._screen.edit_file(path, moved or number)
            await deciding.notice_edits(self._screen)


def _quoted(lines: Sequence[Line]) -> str:
    return "\n".join(line.text.removesuffix("\r") for line in lines)
