"""The Todo screen's keys."""

from functools import cache

from cockpit.base.messages import tr
from cockpit.widgets.keys import Key

KEYS = (
    Key("put_above", "P", "paste above", "Paste the cut tasks above this one", in_footer=True, gives_way=True),
    Key("put_below", "V", "paste below", "Paste the cut tasks below this one", in_footer=True, gives_way=True),
    Key("clear", "escape", "clear", "Clear the marks and the cut, then the filter", in_footer=True),
    Key("done", "d", "done", "Finish the task", in_footer=True),
    Key("abandon", "a", "abandon", "Abandon it, with or without a reason", in_footer=True),
    Key("reopen", "o", "reopen", "Make it pending again", in_footer=True),
    Key("new", "n", "new", "Add a task", in_footer=True),
    Key("child", "N", "child", "Add a child to it"),
    Key("clarify", "c", "clarify", "Clarify it with an agent", in_footer=True),
    Key("idea", "C", "idea", "Clarify a new idea, or resume a talk"),
    Key("stop", "x", "stop", "Stop the clarifier; the talk is kept"),
    Key("start", "s", "start", "Run it, choosing flow and agent", in_footer=True),
    Key("queue", "S", "queue", "Queue it, its children or the marked tasks"),
    Key("filter", "/", "filter", "Filter by title, text, #tag or p:priority; ! leaves out", in_footer=True),
    Key("sort", "O", "order", "Order by number, priority or tag", gives_way=True),
    Key("edit", "e", "edit", "Edit it in $EDITOR", in_footer=True),
    Key("rename", "r", "rename", "Rename it", in_footer=True),
    Key("raise", "K shift+up", "move up", "Swap it with the task above"),
    Key("lower", "J shift+down", "move down", "Swap it with the task below"),
    Key("to_top", "t", "do next", "Move it to the top of its level", in_footer=True, gives_way=True),
    Key("to_bottom", "b", "do last", "Move it to the bottom of its level", gives_way=True),
    Key("cut", "X", "cut", "Cut it or the marked tasks, to paste them elsewhere", gives_way=True),
    Key("indent", ">", "indent", "Put it under the task above"),
    Key("outdent", "<", "outdent", "Take it out of its parent"),
    Key("renumber", "#", "renumber", "Give it the number that you type"),
    Key("undo", "z", "undo", "Undo the last change", in_footer=True),
    Key("redo", "Z ctrl+r", "redo", "Redo the change that was undone last", gives_way=True),
    Key("mark", "space", "mark", "Mark or unmark it", in_footer=True),
    Key("mark_range", "v", "mark range", "Mark from the nearest mark to here"),
    Key("mark_all", "*", "mark all", "Mark or unmark all that are listed"),
    Key("fold", "-", "fold", "Fold or unfold its children"),
    Key("fold_all", "=", "fold all", "Fold or unfold all"),
    Key("next_pane", "l right tab", "next pane", "Go to the next pane"),
    Key("previous_pane", "h left shift+tab", "previous pane", "Go to the previous pane"),
    Key("open", "enter", "read", "Read it in full"),
    Key("preview", "p", "preview", "Hide or show the preview"),
    Key("copy", "y", "copy", "Copy its path"),
    Key("copy_text", "Y", "copy text", "Copy its text"),
)


def with_keys(message: str, **values: object) -> str:
    """`tr`, where `{undo}` stands for the key of that action, or for the palette's `:` if it has no key."""
    return tr(message, **{key.action: key.shown or ":" for key in _named_in(message)}, **values)


@cache
def _named_in(message: str) -> list[Key]:
    return [key for key in KEYS if f"{{{key.action}}}" in message]
