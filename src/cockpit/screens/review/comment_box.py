"""The dialog in which a comment is written."""

import re

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widgets import TextArea

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.review.notebook import UnsentComment
from cockpit.review.notes import of_comment
from cockpit.screens.review.colours import visible_code
from cockpit.widgets.bars import KeyClicked
from cockpit.widgets.dialogs import Dialog
from cockpit.widgets.keys import CANCEL, SUBMIT, Key, find_key
from cockpit.widgets.lines import TextView
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import QUIET, flow, plain

TAGS = ("", "bug", "logic", "api", "test", "security", "style", "scope")

_KEYS = (SUBMIT, Key("tag", "tab", translatable("tag"), translatable("tag")), CANCEL)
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
        self._tag = self._choices[(self._choices.index(self._tag) + by) % len(self._choices)]
        self._tags.set_lines(self._tag_rows)

    def _tag_rows(self, width: int) -> list[Text]:
        return flow(
            [plain(tag or tr("no tag"), "reverse" if tag == self._tag else QUIET) for tag in self._choices], width, " "
        )
