"""The Review screen's keys for what the person adds: marks, comments, copies and edits."""

from collections.abc import Sequence

from cockpit.actions import conclusion
from cockpit.base.decoding import read_document
from cockpit.base.messages import tr
from cockpit.base.quotes import find_quote
from cockpit.review.diffs import Line
from cockpit.review.export import run_report
from cockpit.review.notebook import Notebook, UnsentComment
from cockpit.review.notes import of_comment
from cockpit.screens import deciding
from cockpit.screens.feed import RunFeed
from cockpit.screens.review.comment_box import CommentBox
from cockpit.screens.review.diff_model import CursorPlace
from cockpit.screens.review.navigation import Reader


class Commenter(Reader):
    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self._deleted: list[tuple[Notebook, UnsentComment]] = []

    def why_not_mark(self) -> str | None:
        in_report = self.panes.active == "report"
        return self.needs_files() or (tr("Go to the diff first.") if in_report else None)

    why_not_select = why_not_mark

    def do_mark(self) -> None:
        session, panes, file = self.session, self.panes, self.panes.file
        assert file
        is_read = session.pages.mark_of(file) != "reviewed"
        session.notebook.mark(file, is_read)
        session.pages = session.notebook.read()
        panes.folds.pop(file.path, None)
        panes.lay_out()
        here = session.files.index(file)
        ahead = (
            each for each in session.files[here:] + session.files[:here] if session.pages.mark_of(each) != "reviewed"
        )
        if is_read and (unread := next(ahead, None)):
            panes.go_to(CursorPlace(unread.path), activate=False)

    def do_select(self) -> None:
        diff = self.panes.diff
        self.panes.activate("diff")
        diff.anchor_item = diff.cursor if diff.anchor_item is None else None

    def why_not_comment(self) -> str | None:
        note = self.panes.note
        return None if note and note.file else self.why_not_mark()

    async def do_comment(self) -> None:
        session = self.session
        if draft := await self.app.push_screen_wait(CommentBox(session.draft(self.panes.note) or self._new_draft())):
            self.panes.diff.anchor_item = None
            self.panes.folds[draft.file] = False
            session.notebook.put(draft)
            await self.load()

    def _new_draft(self) -> UnsentComment:
        """On the lines of the range, on a finding's, or on the file."""
        panes, subject = self.panes, self.session.subject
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
        # A comment is found again by its quote, which must therefore not leap over hidden lines.
        unbroken = sum(number == numbers[0] + offset for offset, number in enumerate(numbers))
        cited = {"line": numbers[0], "last_line": numbers[-1], "quote": _quoted(lines[:unbroken]), "removed": removed}
        return blank.model_copy(update=cited)

    def _selected_lines(self) -> list[Line]:
        """Of the file in view: the new ones, or the removed ones if there are no others."""
        panes, file = self.panes, self.panes.file
        items = map(self.diff_model.at, panes.diff.selection) if panes.active == "diff" else ()
        pairs = [pair for block, pair in items if block.file is file]
        return [line for _, line in pairs if line] or [line for line, _ in pairs if line]

    def paste_at_hand(self) -> dict[str, str]:
        drafts = [] if self.needs_session() else conclusion.outgoing(self.session)
        return {tr("Your comments"): conclusion.feedback_text("", drafts)} if drafts else {}

    def feedback_at_hand(self) -> dict[str, str]:
        draft = None if self.why_not_comment() else self._new_draft()
        return {"place": of_comment(draft).place} if draft else {}

    def why_not_delete(self) -> str | None:
        is_draft = self.panes.diff_model and self.session.draft(self.panes.note)
        return None if is_draft else tr("Put the cursor on a comment of yours.")

    async def do_delete(self) -> None:
        if draft := self.session.draft(self.panes.note):
            self.session.notebook.remove([draft.id])
            self._deleted.append((self.session.notebook, draft))
            self.tell(tr("Deleted. {key} brings it back.", key=self.key_for("undo").shown))
            await self.load()

    def why_not_undo(self) -> str | None:
        return self.needs_session() or (None if self._deleted else tr("No comment has been deleted."))

    async def do_undo(self) -> None:
        notebook, draft = self._deleted[-1]
        notebook.put(draft)
        self._deleted.pop()
        await self.load()

    why_not_copy = Reader.needs_session

    def do_copy(self) -> None:
        panes, note = self.panes, self.panes.note
        if note:
            self.copy(
                "\n".join(filter(None, (f"{note.place} {note.title}", note.evidence or note.quote, *note.advice)))
            )
        elif panes.active == "report":
            self.copy("\n".join(row.plain for entry in panes.entries for row in entry.rows(200)))
        elif panes.file:
            self.copy(_quoted(self._selected_lines()) or panes.file.path)

    def why_not_export(self) -> str | None:
        has_any = self.panes.diff_model and (self.session.state or self.session.pages.drafts)
        return None if has_any else tr("Write a comment first.")

    async def do_export(self) -> None:
        session = self.session
        if state := session.state:
            self.copy(await self.in_background(tr("reading"), lambda job: run_report(self.project, state)))
        else:
            self.copy(conclusion.feedback_text("", conclusion.outgoing(session)))

    def do_edit(self) -> None:
        if path := self.file_on_disk():
            note, (old, new) = self.panes.note, self.diff_model.at(self.panes.diff.cursor)[1]
            if note and note.file:
                number, quote = note.line, note.quote
            else:
                number, quote = line.new if (line := new or old) else None, new.text if new else ""
            # The file on disk may be a later version, or an artifact with its header.
            moved = find_quote(read_document(path).text, quote, number) if quote else None
            self.edit_file(path, moved or number)
            self.attempt(lambda: deciding.notice_edits(self))


def _quoted(lines: Sequence[Line]) -> str:
    return "\n".join(line.text.removesuffix("\r") for line in lines)
