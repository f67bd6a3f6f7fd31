"""The Rules screen's keys."""

from cockpit.screens.keys import EVERYWHERE
from cockpit.widgets.keys import Key

KEYS = (
    Key("clear", "escape", "clear", "Clear the filter", in_footer=True),
    Key("files", "p", "files", "Preview the rules that some files would get"),
    Key("accept", "a", "accept", "Accept the candidate, or bring the rule back", in_footer=True),
    Key("keep", "c", "keep this", "Keep this side of the conflict, and retire the other", in_footer=True),
    Key("both", "b", "keep both", "They do not conflict: keep both", in_footer=True),
    Key("edit", "e", "edit", "Edit the rule; the old version is kept", in_footer=True),
    Key("reject", "r", "reject", "Reject the candidate", in_footer=True),
    Key("merge", "m", "merge", "Merge it into another rule"),
    Key("undo", "z", "undo", "Undo the last change", in_footer=True),
    Key("new", "n", "new", "Write a rule", in_footer=True),
    Key("distill", "d", "distil", "Make candidates of repeated mistakes", in_footer=True),
    Key("filter", "/", "filter", "Filter by words, path, tag or status", in_footer=True),
    Key("sort", "s", "sort", "Sort in the next order", in_footer=True),
    Key("retire", "x", "retire", "Retire the rule; its history is kept", in_footer=True),
    Key("accept_personal", "A", "accept", "Accept the candidate for this clone only"),
    Key("import", "i", "import", "Make candidates of the rules in instruction files", gives_way=True),
    Key("promote", "P", "promote", "Review a personal rule, and give it to the team"),
    Key("restore", "v", "versions", "Go back to an earlier version"),
    Key("report", "R", "digest", "Read the weekly digest"),
    Key("tidy", "t", "tidy", "Tidy: retire the rules that were hit only once"),
    Key("watch", "W", "watch", "Switch the file watcher on or off"),
    Key("stop", "X", "stop", "Stop the drafting agent"),
    Key("next_view", "l right ]", "next view", "Go to the next view"),
    Key("previous_view", "h left [", "view before", "Go to the view before"),
    Key("switch", "tab", "pane", "Move between the list and the detail"),
    Key("open", "enter", "read", "Read it in full"),
    Key("copy", "y", "copy", "Copy the rule, or the previewed text"),
)


def shown(action: str) -> str:
    """The key for it, which the person may have changed."""
    return next(key.shown for key in (*KEYS, *EVERYWHERE) if key.action == action)
