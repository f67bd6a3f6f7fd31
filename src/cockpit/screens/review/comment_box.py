"""The dialog in which a comment is written."""

import re

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import TextArea

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.review.notebook import UnsentComment
from cockpit.review.notes import of_comment
from cockpit.screens.review.colours import shown
from cockpit.widgets.bars import KeyBar, KeyClicked
from cockpit.widgets.errors import say
from cockpit.widgets.keys import Key, find_key
from cockpit.widgets.lines import TextView
from cockpit.widgets.overlay import Overlay
from cockpit.widgets.safe_text import QUIET, flow, plain

TAGS = ("", "bug", "logic", "api", "test", "security", "style", "scope")

_KEYS = (
    Key("save", "enter", translatable("OK"), translatable("Take this")),
    Key("tag", "tab", translatable("tag"), translatable("tag")),
    Key("cancel", "escape", translatable("cancel"), translatable("Close this")),
    Key("tag_back", "shift+tab", translatable("tag"), translatable("tag")),
)
_QUOTED_LINES = 5
_OWN_TAG = re.compile(r"[#＃]([^\W\d][\w-]*)\s+(.+)")


class _Paragraph(TextArea):
    """One paragraph that wraps. The dialog's keys reach it first, so it hands them on."""

    def on_key(self, event: events.Key) -> None:
        if key := find_key(_KEYS, event.key):
            event.stop()
            event.prevent_default()
            self.post_message(KeyClicked(key))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.insert(" ".join(printable(event.text).split("\n")))


class CommentBox(Overlay[UnsentComment | None]):
    def __init__(self, draft: UnsentComment) -> None:
        super().__init__()
        self._draft, self._tag = draft, draft.tag
        self._choices = list(dict.fromkeys([*TAGS, draft.tag]))
        self._quote, self._tags = TextView(), TextView()
        self._text = _Paragraph(printable(draft.text), compact=True, highlight_cursor_line=False)
        self._text.cursor_blink = False
        self._text.placeholder = tr("What is wrong? Begin with #word for a tag of your own.")

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(of_comment(self._draft).place)
            yield from (self._quote, self._text, self._tags, KeyBar())

    def on_mount(self) -> None:
        lines = [line.rstrip("\r")[:200] for line in self._draft.quote.split("\n")] if self._draft.quote else []
        lines[_QUOTED_LINES:] = ["…"] * (len(lines) > _QUOTED_LINES)
        self._quote.set_lines([plain(f"│ {shown(line)}", QUIET) for line in lines])
        self._quote.display = bool(lines)
        self._text.move_cursor(self._text.document.end)
        self._tags.set_lines(self._tag_rows)
        self.query_one(KeyBar).set_keys(_KEYS[:3])

    def on_key_clicked(self, message: KeyClicked) -> None:
        action, text = message.key.action, self._text.text.strip()
        if action.startswith("tag"):
            place = self._choices.index(self._tag) + (1 if action == "tag" else -1)
            self._tag = self._choices[place % len(self._choices)]
            self._tags.set_lines(self._tag_rows)
        elif action == "save" and not text:
            say(self.app, tr("Type something first, or press escape."))
        elif self.is_current:
            tag, text = own.groups() if (own := _OWN_TAG.match(text)) else (self._tag, text)
            self.dismiss(self._draft.model_copy(update={"text": text, "tag": tag}) if action == "save" else None)

    def _tag_rows(self, width: int) -> list[Text]:
        return flow(
            [plain(tag or tr("no tag"), "reverse" if tag == self._tag else QUIET) for tag in self._choices], width, " "
        )
