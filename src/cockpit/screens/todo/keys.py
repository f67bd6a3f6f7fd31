"""The Todo screen's keys."""

from functools import cache

from cockpit.text.messages import later, tr
from cockpit.widgets.keys import Key

KEYS = (
    Key("clear", "escape", later("clear"), later("Clear the marks, then the filter"), in_footer=True),
    Key("done", "d", later("done"), later("Finish the task"), in_footer=True),
    Key("abandon", "a", later("abandon"), later("Abandon it, with or without a reason"), in_footer=True),
    Key("reopen", "o", later("reopen"), later("Make it pending again"), in_footer=True),
    Key("new", "n", later("new"), later("Add a task"), in_footer=True),
    Key("child", "N", later("child"), later("Add a child to it")),
    Key("clarify", "c", later("clarify"), later("Clarify it with an agent"), in_footer=True),
    Key("idea", "C", later("idea"), later("Clarify a new idea, or resume a talk")),
    Key("stop", "x", later("stop"), later("Stop the clarifier; the talk is kept")),
    Key("start", "s", later("start"), later("Run it, choosing flow and agent"), in_footer=True),
    Key("queue", "S", later("queue"), later("Queue it, its children or the marked tasks")),
    Key("filter", "/", later("filter"), later("Filter by title and text"), in_footer=True),
    Key("edit", "e", later("edit"), later("Edit it in $EDITOR"), in_footer=True),
    Key("rename", "r", later("rename"), later("Rename it"), in_footer=True),
    Key("raise", "K shift+up", later("move up"), later("Swap it with the task above")),
    Key("lower", "J shift+down", later("move down"), later("Swap it with the task below")),
    Key("indent", ">", later("indent"), later("Put it under the task above")),
    Key("outdent", "<", later("outdent"), later("Take it out of its parent")),
    Key("renumber", "#", later("renumber"), later("Give it a new number")),
    Key("undo", "z", later("undo"), later("Undo the last change"), in_footer=True),
    Key("mark", "space", later("mark"), later("Mark or unmark it"), in_footer=True),
    Key("mark_range", "v", later("mark range"), later("Mark from the nearest mark to here")),
    Key("mark_all", "*", later("mark all"), later("Mark or unmark all that are listed")),
    Key("fold", "-", later("fold"), later("Fold or unfold its children")),
    Key("fold_all", "=", later("fold all"), later("Fold or unfold all")),
    Key("next_pane", "l right tab", later("next pane"), later("Go to the next pane")),
    Key("previous_pane", "h left shift+tab", later("previous pane"), later("Go to the previous pane")),
    Key("open", "enter", later("read"), later("Read it in full")),
    Key("preview", "p", later("preview"), later("Hide or show the preview")),
    Key("copy", "y", later("copy"), later("Copy its path")),
    Key("copy_text", "Y", later("copy text"), later("Copy its text")),
)


def with_keys(message: str, **values: object) -> str:
    """`tr`, where `{undo}` stands for whichever key the person has for that. The palette has those with none."""
    return tr(message, **{key.action: key.shown or ":" for key in _named_in(message)}, **values)


@cache
def _named_in(message: str) -> list[Key]:
    return [key for key in KEYS if f"{{{key.action}}}" in message]
