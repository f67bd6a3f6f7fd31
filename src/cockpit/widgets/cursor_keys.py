"""The keys that move through any list or text."""

from cockpit.base.messages import translatable
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView

MOTION_KEYS = (
    Key("down", "j down", translatable("down"), translatable("Move down")),
    Key("up", "k up", translatable("up"), translatable("Move up")),
    Key("page_down", "ctrl+d pagedown", translatable("page down"), translatable("Move a page down")),
    Key("page_up", "ctrl+u pageup", translatable("page up"), translatable("Move a page up")),
    Key("top", "g home", translatable("top"), translatable("Go to the top")),
    Key("bottom", "G end", translatable("bottom"), translatable("Go to the bottom")),
)


def move(view: LineView, action: str) -> None:
    page = max(1, view.page - 1)
    view.move(
        {"down": 1, "up": -1, "page_down": page, "page_up": -page, "top": -view.count, "bottom": view.count}[action]
    )
