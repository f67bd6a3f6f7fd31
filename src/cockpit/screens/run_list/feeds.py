"""The runs of every checkout, and the queue. With one checkout and no queue it imports and reads nothing more."""

from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.project.paths import Project
from cockpit.screens.feed import RunFeed

if TYPE_CHECKING:
    from cockpit.runs.overview import QueueView


class Feeds:
    def __init__(self, project: Project) -> None:
        self.home = RunFeed(project, self)
        """The checkout that the pane was opened in. Todo and Rules stay with it."""
        self.shown = self.home
        """The one that Run and Review show, and act on."""
        self.queue: QueueView | None = None
        self._feeds = {project: self.home}

    @property
    def have_runs(self) -> bool:
        """Whether there is a journal or a queue to read."""
        project = self.home.project
        return project.queue_file.exists() or any(each.run_pointer.exists() for each in project.checkouts())

    @property
    def with_runs(self) -> list[RunFeed]:
        """The pane's own first, and then by name: for tasks, that is the order in which they are merged."""
        found = (feed for feed in self._feeds.values() if feed.state or feed.error)
        return sorted(found, key=lambda feed: (feed is not self.home, feed.project.root.name))

    @property
    def listed(self) -> list[RunFeed]:
        """Those to switch between. Another checkout's run leaves the list once it is merged or aborted."""
        others = (feed for feed in self.with_runs if feed is not self.home)
        return [self.home, *(feed for feed in others if feed is self.shown or not _is_over(feed))]

    @property
    def are_many(self) -> bool:
        return len(self.listed) > 1 or self.queue is not None

    @property
    def needy(self) -> list[RunFeed]:
        return [feed for feed in self.listed if feed.needs() or feed.error]

    @property
    def running(self) -> bool:
        return any(feed.running for feed in self._feeds.values()) or bool(self.queue and self.queue.live)

    def round_from(self, feed: RunFeed, by: int = 1) -> list[RunFeed]:
        """The listed ones in a circle, forwards or backwards, that ends with `feed`."""
        listed = self.listed[::by]
        after = listed.index(feed) + 1 if feed in listed else 0
        return [*listed[after:], *listed[:after]]

    def show(self, checkout: Project) -> None:
        self.refresh()
        self.shown = self._feeds.get(checkout, self.home)

    def refresh(self) -> None:
        project = self.home.project
        self._feeds = {each: self._feeds.get(each) or RunFeed(each, self) for each in project.checkouts()}
        for feed in self._feeds.values():
            feed.refresh()
        if self.shown not in self.with_runs:
            self.shown = self.home
        self.queue = None
        if project.queue_file.exists():
            from cockpit.runs.overview import queue_view

            self.queue = queue_view(project, (feed.state for feed in self.with_runs if feed.state))

    def folders(self) -> list[Path]:
        """A run that opens anywhere adds a folder to `runs`."""
        project = self.home.project
        shared = [project.state_dir / "runs", project.queue_file.parent] if project.git_dir else []
        used = [self.home, *(feed for feed in self._feeds.values() if feed.project.checkout_dir.exists())]
        return [*shared, *(folder for feed in used for folder in feed.folders())]

    def news_for(self, feed: RunFeed, changed: set[Path]) -> set[Path]:
        """What other runs write is no more than a tick of the clock to this one's screens."""
        foreign = {folder for other in self._feeds.values() if other is not feed for folder in other.folders()}
        foreign.add(self.home.project.queue_file.parent)
        own = {path for path in changed if path.parent not in foreign}
        return own or ({feed.project.checkout_dir} if changed else set())


def _is_over(feed: RunFeed) -> bool:
    return bool(feed.state and (feed.state.stage == "ABORT" or feed.state.merged_into))
