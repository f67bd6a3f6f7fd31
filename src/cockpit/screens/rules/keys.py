"""The Rules screen's keys."""

from cockpit.base.messages import translatable
from cockpit.screens.keys import EVERYWHERE
from cockpit.widgets.keys import Key

KEYS = (
    Key("clear", "escape", translatable("clear"), translatable("Clear the filter"), in_footer=True),
    Key("files", "p", translatable("files"), translatable("Preview the rules that some files would get")),
    Key(
        "accept",
        "a",
        translatable("accept"),
        translatable("Accept the candidate, or bring the rule back"),
        in_footer=True,
    ),
    Key(
        "keep",
        "c",
        translatable("keep this"),
        translatable("Keep this side of the conflict, and retire the other"),
        in_footer=True,
    ),
    Key("both", "b", translatable("keep both"), translatable("They do not conflict: keep both"), in_footer=True),
    Key("edit", "e", translatable("edit"), translatable("Edit the rule; the old version is kept"), in_footer=True),
    Key("reject", "r", translatable("reject"), translatable("Reject the candidate"), in_footer=True),
    Key("merge", "m", translatable("merge"), translatable("Merge it into another rule")),
    Key("undo", "z", translatable("undo"), translatable("Undo the last change"), in_footer=True),
    Key("new", "n", translatable("new"), translatable("Write a rule"), in_footer=True),
    Key("distill", "d", translatable("distil"), translatable("Make candidates of repeated mistakes"), in_footer=True),
    Key("filter", "/", translatable("filter"), translatable("Filter by words, path, tag or status"), in_footer=True),
    Key("sort", "s", translatable("sort"), translatable("Sort in the next order"), in_footer=True),
    Key("retire", "x", translatable("retire"), translatable("Retire the rule; its history is kept"), in_footer=True),
    Key("accept_personal", "A", translatable("accept"), translatable("Accept the candidate for this clone only")),
    Key("promote", "P", translatable("promote"), translatable("Review a personal rule, and give it to the team")),
    Key("restore", "v", translatable("versions"), translatable("Go back to an earlier version")),
    Key("report", "R", translatable("digest"), translatable("Read the weekly digest")),
    Key("tidy", "t", translatable("tidy"), translatable("Tidy: retire the rules that were hit only once")),
    Key("watch", "W", translatable("watch"), translatable("Switch the file watcher on or off")),
    Key("stop", "X", translatable("stop"), translatable("Stop the drafting agent")),
    Key("next_view", "l right ]", translatable("next view"), translatable("Go to the next view")),
    Key("previous_view", "h left [", translatable("view before"), translatable("Go to the view before")),
    Key("switch", "tab", translatable("pane"), translatable("Move between the list and the detail")),
    Key("open", "enter", translatable("read"), translatable("Read it in full")),
    Key("copy", "y", translatable("copy"), translatable("Copy the rule, or the previewed text")),
)


def shown(action: str) -> str:
    """The key for it, which the person may have changed."""
    return next(key.shown for key in (*KEYS, *EVERYWHERE) if key.action == action)
