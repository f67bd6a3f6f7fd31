"""The keys that move through any list or text."""

from cockpit.text.messages import later
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView

MOTION_KEYS = (
    Key("down", "j down", later("down"), later("Move down")),
    Key("up", "k up", later("up"), later("Move up")),
    Key("page_down", "ctrl+d pagedown", later("page down"), later("Move a page down")),
    Key("page_up", "ctrl+u pageup", later("page up"), later("Move a page up")),
    Key("top", "g home", later("top"), later("Go to the top")),
    Key("bottom", "G end", later("bottom"), later("Go to the bottom")),
)


def move(view: LineView, action: str) -> None:
    page = max(1, view.page - 1)
    view.move(
        {"down": 1, "up": -1, "page_down": page, "page_up": -page, "top": -view.count, "bottom": view.count}[action]
    )
