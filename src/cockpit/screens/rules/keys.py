"""The Rules screen's keys."""

from cockpit.screens.keymap import EVERYWHERE
from cockpit.text.messages import later
from cockpit.widgets.keys import Key

KEYS = (
    Key("clear", "escape", later("clear"), later("Clear the filter"), in_footer=True),
    Key("files", "p", later("files"), later("Preview the rules that some files would get")),
    Key("accept", "a", later("accept"), later("Accept the candidate, or bring the rule back"), in_footer=True),
    Key("keep", "c", later("keep this"), later("Keep this side of the conflict, and retire the other"), in_footer=True),
    Key("both", "b", later("keep both"), later("They do not conflict: keep both"), in_footer=True),
    Key("edit", "e", later("edit"), later("Edit the rule; the old version is kept"), in_footer=True),
    Key("reject", "r", later("reject"), later("Reject the candidate"), in_footer=True),
    Key("merge", "m", later("merge"), later("Merge it into another rule")),
    Key("undo", "z", later("undo"), later("Undo the last change"), in_footer=True),
    Key("new", "n", later("new"), later("Write a rule"), in_footer=True),
    Key("distill", "d", later("distil"), later("Make candidates of repeated mistakes"), in_footer=True),
    Key("filter", "/", later("filter"), later("Filter by words, path, tag or status"), in_footer=True),
    Key("sort", "s", later("sort"), later("Sort in the next order"), in_footer=True),
    Key("retire", "x", later("retire"), later("Retire the rule; its history is kept"), in_footer=True),
    Key("accept_personal", "A", later("accept"), later("Accept the candidate for this clone only")),
    Key("promote", "P", later("promote"), later("Review a personal rule, and give it to the team")),
    Key("restore", "v", later("versions"), later("Go back to an earlier version")),
    Key("report", "R", later("digest"), later("Read the weekly digest")),
    Key("tidy", "t", later("tidy"), later("Tidy: retire the rules that were hit only once")),
    Key("watch", "W", later("watch"), later("Switch the file watcher on or off")),
    Key("stop", "X", later("stop"), later("Stop the drafting agent")),
    Key("next_view", "l right ]", later("next view"), later("Go to the next view")),
    Key("previous_view", "h left [", later("view before"), later("Go to the view before")),
    Key("switch", "tab", later("pane"), later("Move between the list and the detail")),
    Key("open", "enter", later("read"), later("Read it in full")),
    Key("copy", "y", later("copy"), later("Copy the rule, or the previewed text")),
)


def shown(action: str) -> str:
    """The key for it, which the person may have changed."""
    return next(key.shown for key in (*KEYS, *EVERYWHERE) if key.action == action)
