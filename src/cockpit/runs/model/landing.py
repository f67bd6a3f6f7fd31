"""How a run's commits are worded, and how its change lands."""

from cockpit.base.plain import Plain, fresh


class Wording(Plain):
    form: str = ""
    """The rewording that the project's hook last took."""
    refused: str = ""
    """The subject of the last message that the hook took in no form."""
    given: dict[str, str] = fresh(dict)
    """The person's own messages, by the subject that each replaces. The latest is last."""


class Landing(Plain):
    squash: bool = False
    message: str = ""
    """The person's own, for the squashed commit or as the pull request's title."""
    pr_wanted: bool = False
    pr_url: str | None = None
    pr_head: str | None = None
    """The commit that the pull request's report is about."""
    squashed: tuple[str, str] | None = None
    """The run's head, and the one commit that stands for it."""
    merged_head: str | None = None
    """Where the run's branch was when it was merged. The release noted none, and kept the branch."""
    left_out: dict[str, str] = fresh(dict)
    """Files in which cockpit's own text does not land, each with the check that it would fail."""
    obstacles: dict[str, str] = fresh(dict)
    """Files that cockpit did not write, each with what stands in its way."""
