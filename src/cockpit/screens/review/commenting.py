"""The Review screen's keys for what the person adds: comments and copies."""

from collections.abc import Sequence

from cockpit.actions import reviewing
from cockpit.base.messages import tr
from cockpit.review.diffs import Line
from cockpit.review.notebook import UnsentComment
from cockpit.review.notes import of_comment
from cockpit.runs.render.run_report import run_report
from cockpit.screens.base import MainScreen
from cockpit.screens.review.comment_box import CommentBox
from cockpit.screens.review.loading import LoadedReview


class Commenting:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes
        self.why_not_copy = review.needs_session
        self.why_not_select, self.why_not_comment = review.needs_diff, review.needs_place

    def do_select(self) -> None:
        diff = self._panes.diff
        self._panes.activate("diff")
        diff.anchor_item = diff.cursor if diff.anchor_item is None else None

    async def do_comment(self) -> None:
        session = self._review.session
        if draft := await self._screen.ask(CommentBox(session.draft(self._panes.note) or self.new_draft())):
            self._panes.diff.anchor_item = None
            self._panes.folds[draft.file] = False
            session.notebook.put(draft)
            await self._review.load()

    def new_draft(self) -> UnsentComment:
        """An empty comment on the selected lines, on a finding's lines, or on the whole file."""
        panes, subject = self._panes, self._review.session.subject
        note = panes.note if panes.diff.anchor_item is None else None
        path = (note and note.file) or (panes.file.path if panes.file else "")
        story = subject.story.id if subject.story else None
        blank = UnsentComment(text="", file=path, line=0, subject=subject.key, story=story)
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
        lines = [line for _, line in pairs if line] or [line for line, _ in pairs if line]
        return sorted(lines, key=lambda line: (line.new, line.old))  # unproven hunks stand out of order

    def texts_to_paste(self) -> dict[str, str]:
        drafts = [] if self._review.needs_session() else reviewing.outgoing(self._review.session)
        return {tr("Your comments"): reviewing.feedback_text("", drafts)} if drafts else {}

    def feedback_defaults(self) -> dict[str, str]:
        draft = None if self.why_not_comment() else self.new_draft()
        return {"place": of_comment(draft).place} if draft else {}

    def do_copy(self) -> None:
        panes, note = self._panes, self._panes.note
        if note:
            lines = (f"{note.place} {note.title}", note.evidence or note.quote, *note.advice, note.answer)
            self._screen.copy("\n".join(filter(None, lines)))
        elif panes.active == "report":
            self._screen.copy("\n".join(row.plain for entry in panes.entries for row in entry.rows(200)))
        elif panes.file:
            self._screen.copy(_quoted(self._selected_lines()) or panes.file.path)

    def why_not_export(self) -> str | None:
        has_any = self._panes.diff_model and (self._review.session.state or self._review.session.record.drafts)
        return None if has_any else tr("Write a comment first.")

    async def do_export(self) -> None:
        screen, session = self._screen, self._review.session
        if state := session.state:
            screen.copy(await screen.in_background(tr("reading"), lambda job: run_report(screen.project, state)))
        else:
            screen.copy(reviewing.feedback_text("", reviewing.outgoing(session)))


def _quoted(lines: Sequence[Line]) -> str:
    return "\n".join(line.text.removesuffix("\r") for line in lines)
