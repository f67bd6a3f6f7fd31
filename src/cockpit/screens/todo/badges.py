"""What is said of a task beside its title, and in the preview. Each badge has a sign and words, besides its colour."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from cockpit.base.front_matter import split_front_matter
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.screens.feed import RunFeed
from cockpit.screens.todo.keys import with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.tasks.board import FLAG_LABELS
from cockpit.tasks.content import without_notes
from cockpit.tasks.labels import Labels, shown_priority, without_labels
from cockpit.tasks.task import Task
from cockpit.widgets.safe_text import (
    ACCENT,
    BAD,
    DOUBT,
    GOOD,
    KEY,
    QUIET,
    AnyText,
    document_lines,
    join,
    plain,
    sign_lines,
)

CUT_SIGN = "✂"
_PREVIEW_CHARS = 6000
_PRIORITY_STYLES: dict[int | None, str] = {0: "bold underline", 1: "bold", 2: ""}


class Badge(NamedTuple):
    sign: str
    word: str
    """Shown in a row only where there is room."""
    style: str
    detail: str = ""

    def short(self) -> Text:
        return plain(self.sign or self.word, self.style)

    def long(self) -> Text:
        return plain(f"{self.sign} {self.word}".strip(), self.style)

    def in_full(self) -> Text:
        return plain(f"{self.sign} {self.detail or self.word}".strip(), self.style)


class Badges:
    def __init__(self, live: LiveTasks, feed: RunFeed) -> None:
        self._live, self._feed = live, feed
        self._runs: dict[str, Badge] = {}

    def update_runs(self) -> bool:
        """Work out the badges of runs and of the queue. True if one has changed."""
        feeds, board, before = self._feed.all_runs, self._live.board, self._runs
        waiting = feeds.queue.unstarted if feeds.queue else []
        word = tr("queued") if feeds.queue and feeds.queue.live else tr("queue stopped")
        self._runs = {each.file: Badge("…", word, ACCENT, each.why) for each in waiting}
        for feed in sorted(feeds.with_runs, key=lambda feed: feed.open_state is not None):
            target = feed.state.target if feed.state else None
            task = board.trace(target.path, target.text) if target and target.kind == "task" and target.path else None
            if task and (badge := _run_badge(feed, task)):
                self._runs[task.file] = badge
        return before != self._runs

    def of(self, task: Task) -> tuple[Badge, ...]:
        return (
            *filter(None, [self._runs.get(task.file)]),
            *self._flags(task),
            *self._status(task),
            *self._progress(task),
        )

    def page(self, task: Task, *, whole: bool = False) -> list[AnyText]:
        """The preview: what cockpit knows of the task, and then its text."""
        board = self._live.board
        lines: list[AnyText] = [plain(task.title, "bold")]
        lines += filter(None, [join([priority_text(task.labels), tags_text(task.labels)])])
        lines += [badge.in_full() for badge in self.of(task)]
        if parent := board.parent(task):
            lines.append(plain(tr("part of {task}", task=name_of(parent)), QUIET))
        text = task.text if whole else task.text[:_PREVIEW_CHARS]
        front_matter, body = split_front_matter(without_notes(text))
        lines += [plain(line, QUIET) for line in without_labels(front_matter).splitlines()]
        body = body.lstrip("\n").removeprefix(f"# {task.title}\n").strip("\n")
        more = [plain(with_keys("… {open} shows the rest"), QUIET)] if len(text) < len(task.text) else []
        return [*lines, *(document_lines(f"\n{body}") if body else ()), *more]

    def _flags(self, task: Task) -> Iterator[Badge]:
        for flag in self._live.board.flags(task):
            word = tr(FLAG_LABELS[flag])
            if flag == "unreadable":
                yield Badge("✗", word, BAD, task.problem or "")
            else:
                advice = with_keys("{flag}; {renumber} gives it a new one", flag=word)
                yield Badge("!", word, DOUBT, "" if flag == "orphan" else advice)

    def _progress(self, task: Task) -> Iterator[Badge]:
        done, total = self._live.board.progress(task)
        if total:
            yield Badge(f"{done}/{total}", "", GOOD if done == total else "", tr("children done"))

    def _status(self, task: Task) -> Iterator[Badge]:
        if task.evidence is not None:
            yield Badge("✓", tr("evidence"), GOOD, tr("done with evidence, in run {run}", run=task.evidence))
        elif task.status == "done":
            yield Badge("", tr("by hand"), QUIET, tr("done by hand, with no evidence"))
        elif task.reason:
            yield Badge("", "", DOUBT, f"{tr('Abandoned:')} {task.reason}")
        elif task.status == "pending" and not task.problem and (gaps := self._live.gaps(task)):
            lacking = (*gaps.missing, *gaps.empty)
            named = tr("incomplete: {sections}", sections=", ".join(lacking))
            counted = tr("incomplete: {count} sections to fill", count=len(lacking))
            yield Badge("○", "", QUIET, named if len(lacking) <= 2 else counted)


def _run_badge(feed: RunFeed, task: Task) -> Badge | None:
    state = feed.state
    if state is None or state.closed:
        if state and state.stage == "DONE" and task.status == "pending" and not state.merged_into:
            return Badge("◆", tr("unmerged"), GOOD, tr("done on {branch}, and not merged", branch=state.branch))
        return None
    if state.question or (feed.running and feed.needs()):
        return Badge("!", tr("needs you"), DOUBT, tr("its run waits for you"))
    if feed.is_queued:
        return Badge("…", tr("queued"), ACCENT)
    return Badge("●", tr("running"), ACCENT) if feed.running else Badge("–", tr("run paused"), QUIET)


def priority_text(labels: Labels) -> Text:
    return plain(shown_priority(labels), _PRIORITY_STYLES.get(labels.rank, QUIET))


def tags_text(labels: Labels) -> Text:
    return plain(" ".join(f"#{tag}" for tag in labels.tags), QUIET)


def name_of(task: Task) -> str:
    return one_line(f"{task.name.number} {task.title}", 60)


def legend() -> list[AnyText]:
    signs = (
        ("●", ACCENT, tr("Its run is at work")),
        ("–", QUIET, tr("Its run is paused")),
        ("…", ACCENT, tr("In the queue")),
        ("◆", GOOD, tr("Its run is done, and not merged")),
        ("○", QUIET, tr("Incomplete: a section is missing or empty")),
        ("✓", GOOD, tr("Done with evidence, not by hand")),
        ("!", DOUBT, tr("Needs you: its run waits, or its number or parent is wrong")),
        ("✗", BAD, tr("The file cannot be read")),
        (CUT_SIGN, QUIET, tr("Cut, and waiting to be pasted")),
        ("2/3", "", tr("Children done, of those not abandoned")),
    )
    return sign_lines(signs, 6)


def first_steps() -> list[AnyText]:
    steps = {"{new}": tr("add a task"), "{idea}": tr("have an agent question you until a vague idea is a task")}
    return [
        plain(tr("No tasks yet."), "bold"),
        "",
        *(join([plain(with_keys(key), KEY), plain(text)], "  ") for key, text in steps.items()),
        "",
        plain(tr("A task is a Markdown file in todo/pending/. Any editor can make one."), QUIET),
        plain(tr("`cockpit todo import` copies those of a TODO.md, or of another tool."), QUIET),
    ]
