"""The dialog in which a comment or a question is written."""

import re

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widgets import TextArea

from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.review.notebook import UnsentComment
from cockpit.review.notes import of_comment
from cockpit.screens.review.colours import visible_code
from cockpit.widgets.bars import KeyClicked
from cockpit.widgets.dialogs import Dialog
from cockpit.widgets.keys import CANCEL, SUBMIT, Key, find_key, next_of
from cockpit.widgets.lines import TextView
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import QUIET, flow, plain

TAGS = ("", "bug", "logic", "api", "test", "security", "style", "scope")

_TAG = Key("tag", "tab", "tag")
_KEYS = (SUBMIT, Key("new_line", "ctrl+j", "new line"), _TAG, CANCEL)
_QUOTED_LINES = 5
_OWN_TAG = re.compile(r"[#＃]([^\W\d][\w-]*)\s+(.+)", re.DOTALL)


class _Paragraph(TextArea):
    """Text that wraps. It gets each key before the dialog does, so it passes the dialog's keys on."""

    def on_key(self, event: events.Key) -> None:
        if key := find_key(_KEYS, event.key):
            event.stop()
            event.prevent_default()
            self.insert("\n") if key.action == "new_line" else self.post_message(KeyClicked(key))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.insert(printable(event.text.replace("\r\n", "\n").replace("\r", "\n")))


class CommentBox(Dialog[UnsentComment]):
    def __init__(self, draft: UnsentComment, *, asks: bool = False) -> None:
        place = of_comment(draft).place
        title = tr("Ask about {place}", place=place) if asks else place
        super().__init__(title, [key for key in _KEYS if not (asks and key is _TAG)])
        self._draft, self._tag, self._asks = draft, draft.tag, asks
        self._choices = list(dict.fromkeys([*TAGS, draft.tag]))
        self._quote, self._tags = TextView(), TextView()
        self._text = _Paragraph(printable(draft.text), compact=True, highlight_cursor_line=False)
        self._text.cursor_blink = False
        wrong = tr("What is wrong? Begin with #word for a tag of your own.")
        self._text.placeholder = tr("What do you want to know? Nothing will be changed.") if asks else wrong
        self._tags.display = not asks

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
        elif action == "new_line":
            self._text.insert("\n")
        elif not text:
            say(self.app, tr("Type something first, or press escape."))
        else:
            tag, text = own.groups() if not self._asks and (own := _OWN_TAG.match(text)) else (self._tag, text)
            self.dismiss(self._draft.model_copy(update={"text": text, "tag": tag}))

    def _step_tag(self, by: int) -> None:
        self._tag = next_of(self._choices, self._tag, by)
        self._tags.set_lines(self._tag_rows)

    def _tag_rows(self, width: int) -> list[Text]:
        tags = (plain(tag or tr("no tag"), "reverse" if tag == self._tag else QUIET) for tag in self._choices)
        return flow(tags, width, " ")
