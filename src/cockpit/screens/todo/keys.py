"""The Todo screen's keys."""

from functools import cache

from cockpit.base.messages import tr, translatable
from cockpit.widgets.keys import Key

KEYS = (
    Key("clear", "escape", translatable("clear"), translatable("Clear the marks, then the filter"), in_footer=True),
    Key("done", "d", translatable("done"), translatable("Finish the task"), in_footer=True),
    Key("abandon", "a", translatable("abandon"), translatable("Abandon it, with or without a reason"), in_footer=True),
    Key("reopen", "o", translatable("reopen"), translatable("Make it pending again"), in_footer=True),
    Key("new", "n", translatable("new"), translatable("Add a task"), in_footer=True),
    Key("child", "N", translatable("child"), translatable("Add a child to it")),
    Key("clarify", "c", translatable("clarify"), translatable("Clarify it with an agent"), in_footer=True),
    Key("idea", "C", translatable("idea"), translatable("Clarify a new idea, or resume a talk")),
    Key("stop", "x", translatable("stop"), translatable("Stop the clarifier; the talk is kept")),
    Key("start", "s", translatable("start"), translatable("Run it, choosing flow and agent"), in_footer=True),
    Key("queue", "S", translatable("queue"), translatable("Queue it, its children or the marked tasks")),
    Key("filter", "/", translatable("filter"), translatable("Filter by title and text"), in_footer=True),
    Key("edit", "e", translatable("edit"), translatable("Edit it in $EDITOR"), in_footer=True),
    Key("rename", "r", translatable("rename"), translatable("Rename it"), in_footer=True),
    Key("raise", "K shift+up", translatable("move up"), translatable("Swap it with the task above")),
    Key("lower", "J shift+down", translatable("move down"), translatable("Swap it with the task below")),
    Key("indent", ">", translatable("indent"), translatable("Put it under the task above")),
    Key("outdent", "<", translatable("outdent"), translatable("Take it out of its parent")),
    Key("renumber", "#", translatable("renumber"), translatable("Give it a new number")),
    Key("undo", "z", translatable("undo"), translatable("Undo the last change"), in_footer=True),
    Key("mark", "space", translatable("mark"), translatable("Mark or unmark it"), in_footer=True),
    Key("mark_range", "v", translatable("mark range"), translatable("Mark from the nearest mark to here")),
    Key("mark_all", "*", translatable("mark all"), translatable("Mark or unmark all that are listed")),
    Key("fold", "-", translatable("fold"), translatable("Fold or unfold its children")),
    Key("fold_all", "=", translatable("fold all"), translatable("Fold or unfold all")),
    Key("next_pane", "l right tab", translatable("next pane"), translatable("Go to the next pane")),
    Key("previous_pane", "h left shift+tab", translatable("previous pane"), translatable("Go to the previous pane")),
    Key("open", "enter", translatable("read"), translatable("Read it in full")),
    Key("preview", "p", translatable("preview"), translatable("Hide or show the preview")),
    Key("copy", "y", translatable("copy"), translatable("Copy its path")),
    Key("copy_text", "Y", translatable("copy text"), translatable("Copy its text")),
)


def with_keys(message: str, **values: object) -> str:
    """`tr`, where `{undo}` stands for the key of that action, or for the palette's `:` if it has no key."""
    return tr(message, **{key.action: key.shown or ":" for key in _named_in(message)}, **values)


@cache
def _named_in(message: str) -> list[Key]:
    return [key for key in KEYS if f"{{{key.action}}}" in message]
