"""The Review screen's keys for what the person adds: marks, comments, copies and edits."""

import re
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widgets import TextArea

from cockpit.actions import reviewing
from cockpit.base.agent_answers import find_quote
from cockpit.base.decoding import read_document
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.review.diffs import Line
from cockpit.review.notebook import Notebook, UnsentComment
from cockpit.review.notes import of_comment
from cockpit.runs.render.run_report import run_report
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.review.colours import visible_code
from cockpit.screens.review.diff_model import CursorPlace
from cockpit.screens.review.loading import LoadedReview
from cockpit.widgets.bars import KeyClicked
from cockpit.widgets.dialogs import Dialog
from cockpit.widgets.keys import CANCEL, SUBMIT, Key, find_key, next_of
from cockpit.widgets.lines import TextView
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import QUIET, flow, plain

TAGS = ("", "bug", "logic", "api", "test", "security", "style", "scope")

_KEYS = (SUBMIT, Key("tag", "tab", "tag"), CANCEL)
_QUOTED_LINES = 5
_OWN_TAG = re.compile(r"[#＃]([^\W\d][\w-]*)\s+(.+)")


class _Paragraph(TextArea):
    """One paragraph that wraps. It gets each key before the dialog does, so it passes the dialog's keys on."""

    def on_key(self, event: events.Key) -> None:
        if key := find_key(_KEYS, event.key):
            event.stop()
            event.prevent_default()
            self.post_message(KeyClicked(key))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.insert(" ".join(printable(event.text).split("\n")))


class CommentBox(Dialog[UnsentComment]):
    def __init__(self, draft: UnsentComment) -> None:
        super().__init__(of_comment(draft).place, _KEYS)
        self._draft, self._tag = draft, draft.tag
        self._choices = list(dict.fromkeys([*TAGS, draft.tag]))
        self._quote, self._tags = TextView(), TextView()
        self._text = _Paragraph(printable(draft.text), compact=True, highlight_cursor_line=False)
        self._text.cursor_blink = False
        self._text.placeholder = tr("What is wrong? Begin with #word for a tag of your own.")

    def content(self) -> ComposeResult:
        yield from (self._quote, self._text, self._tags)

    def is_typing(self, event: events.Key) -> bool:
        return True  # the arrow keys move in the text too

    def on_mount(self) -> None:
        lines = [line.rstrip("\r")[:200] for line in self._draft.quote.split("\n")] if self._draft.quote else []
        if len(lines) > _QUOTED_LINES:
            lines[_QUOTED_LINES:] = ["…"]
        self._quote.set_lines([plain(f"│ {visible_code(line)}", QUIET) for line in lines])
        self._quote.display = bool(lines)
        self._text.move_cursor(self._text.document.end)
        self._tags.set_lines(self._tag_rows)

    def on_key(self, event: events.Key) -> None:
        if event.key == "shift+tab":
            event.stop()
            self._step_tag(-1)

    def act(self, action: str) -> None:
        text = self._text.text.strip()
        if action == "tag":
            self._step_tag(1)
        elif not text:
            say(self.app, tr("Type something first, or press escape."))
        else:
            tag, text = own.groups() if (own := _OWN_TAG.match(text)) else (self._tag, text)
            self.dismiss(self._draft.model_copy(update={"text": text, "tag": tag}))

    def _step_tag(self, by: int) -> None:
        self._tag = next_of(self._choices, self._tag, by)
        self._tags.set_lines(self._tag_rows)

    def _tag_rows(self, width: int) -> list[Text]:
        tags = (plain(tag or tr("no tag"), "reverse" if tag == self._tag else QUIET) for tag in self._choices)
        return flow(tags, width, " ")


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
        ahead = session.files[here:] + session.files[:here]
        if is_read and (unread := next((each for each in ahead if session.record.mark_of(each) != "reviewed"), None)):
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
            lines = (f"{note.place} {note.title}", note.evidence or note.quote, *note.advice)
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
