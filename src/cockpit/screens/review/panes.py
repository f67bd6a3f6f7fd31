"""The Review screen's three panes, and where the person is in them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from cockpit.base.messages import tr, translatable
from cockpit.review.diffs import ChangedRun, FileDiff
from cockpit.review.notes import OPEN_KINDS, Note
from cockpit.review.session import SINCE_WORDS, ReviewSession
from cockpit.screens.review import report_pane
from cockpit.screens.review.colours import Colours
from cockpit.screens.review.diff_model import CursorPlace, DiffModel, Layouts, after, has_two_sides
from cockpit.screens.review.drawing import DARK, LIGHT, NATIVE, Drawing, counts, file_row, short_path
from cockpit.screens.review.file_tree import TreeRow, flat_rows, tree_rows
from cockpit.screens.review.items import ItemView, wrapped
from cockpit.widgets.bars import item_at
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import ACCENT, CURRENT, DOUBT, QUIET, join, plain, spread

NAMES = {"report": translatable("Report"), "diff": translatable("Diff"), "files": translatable("Files")}
WIDE, SPLIT_BESIDE_REPORT, LEAST_TO_SPLIT = 110, 170, 80


class ReviewPanes:
    def __init__(self, colours: Colours, hint: report_pane.Hint, advice: Callable[[], str]) -> None:
        self.heading, self.files = LineView(id="subject"), LineView(id="files", has_cursor=True)
        self.tabs = LineView(id="tabs")
        self.report, self.diff = ItemView(id="report"), ItemView(id="diff")
        self._side = Vertical(self.report, self.files, id="side")
        self.active = "report"
        self.diff_model: DiffModel | None = None
        self.entries: list[report_pane.ReportRow] = []
        self.others: list[report_pane.OtherRun] = []
        self.folds: dict[str, bool] = {}
        self.shows_tree, self.closed_folders = True, set[str]()
        self.tree: list[TreeRow] = []
        self._row_of_file: dict[int, int] = {}
        self.count = ""
        """The digits that were typed for the next key."""
        self.wants_split: bool | None = None
        self.search: re.Pattern[str] | None = None
        self._hits: list[int] | None = None
        self._colours, self._hint, self._advice = colours, hint, advice
        self._flagged: set[str | None] = set()
        self._titled: object = None
        self._tally = Text()

    @property
    def views(self) -> dict[str, LineView]:
        return {"report": self.report, "diff": self.diff, "files": self.files}

    @property
    def file(self) -> FileDiff | None:
        return self.diff_model.at(self.diff.cursor)[0].file if self.diff_model and self.diff_model.count else None

    @property
    def folder(self) -> TreeRow | None:
        """The folder under the cursor."""
        row = self.tree[self.files.cursor] if self.active == "files" and self.tree else None
        return row if row and row.folder else None

    @property
    def chosen_files(self) -> list[FileDiff]:
        """The file in view, or all those of the folder under the cursor."""
        if self.folder and self.diff_model:
            return [self.diff_model.session.files[number] for number in self.folder.files]
        return [self.file] if self.file else []

    @property
    def has_range(self) -> bool:
        return self.active == "diff" and self.diff.anchor_item is not None

    @property
    def hunks(self) -> list[ChangedRun]:
        """Of the file in view: those in the range, or else the one under the cursor or above its note."""
        model, file, items = self.diff_model, self.file, self.diff.selection
        if not (model and file and self.active == "diff"):
            return []
        while len(items) == 1 and model.at(items[0])[0].note:
            items = range(items[0] - 1, items[0])
        runs = (file.run_of(line) for line in model.changed_lines(items).get(file, ()))
        return list({run.key: run for run in runs if run}.values())

    @property
    def entry(self) -> report_pane.ReportRow | None:
        return self.entries[self.report.cursor] if self.entries and self.active == "report" else None

    @property
    def note(self) -> Note | None:
        """The finding or comment under the cursor."""
        if self.active == "diff" and self.diff_model and self.file:
            return self.diff_model.at(self.diff.cursor)[0].note
        return self.entry.note if self.entry else None

    @property
    def width(self) -> int:
        return self.diff.app.size.width

    @property
    def hits(self) -> list[int]:
        if self._hits is None:
            self._hits = self.diff_model.matches(self.search.search) if self.diff_model and self.search else []
        return self._hits

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.tabs)
        yield Horizontal(self._side, self.diff, id="panes")

    def show_text(self, text: str, style: str = "") -> None:
        """Show this text in place of a review."""
        self.diff_model, self.entries, self.tree = None, [], []
        self.report.show_items(1, lambda index, width: [Text(), *wrapped(plain(text, style), width)], 0)
        self.diff.show_items(0, lambda index, width: [], 0)
        self.files.show(0, lambda index, width: Text())
        self.activate("report")

    def show(self, session: ReviewSession, layouts: Layouts | None = None) -> None:
        """The same subject keeps its place; another starts at its top."""
        last = self.diff_model.session if self.diff_model else None
        is_new = last is None or _identity(last) != _identity(session)
        if is_new:
            self.diff_model, self.folds = None, {}
        self._flagged = {note.file for note in session.notes if note.kind in (*OPEN_KINDS, "draft", "question")}
        self.lay_out(session, layouts)
        self._side.set_class(not (session.state or session.report or session.judgement), "-brief")
        self.write_report(0 if is_new else self.report.cursor)
        if last is None or not session.files:
            has_report = session.state or session.report or not session.files
            self.active = "report" if has_report else "diff"
        self.activate(self.active)

    def write_report(self, cursor: int) -> None:
        if self.diff_model:
            session = self.diff_model.session
            self.entries = entries = report_pane.entries(session, self._hint, self._advice(), self.others)
            self.report.show_items(len(entries), lambda index, width: entries[index].rows(width), cursor)

    def lay_out(self, session: ReviewSession | None = None, layouts: Layouts | None = None) -> None:
        """Lay out the diff, keeping the cursor on its line."""
        before = self.diff_model
        if before and session is None:
            session, layouts = before.session, before.layouts
        if session is None:
            return
        place = before.place_of(self.diff.cursor) if before and before.count else None
        anchor = before.place_of(self.diff.anchor_item) if before and self.diff.anchor_item is not None else None
        is_folded = partial(self.is_folded, session)
        self.diff_model = diff_model = DiffModel(session, is_folded, split=self._splits(session), layouts=layouts)
        self._hits = self._titled = None
        self._tally = _tally(session)
        theme = self.diff.app.current_theme
        palette = NATIVE if theme.ansi else DARK if theme.dark else LIGHT
        rows = Drawing(diff_model, self._colours, palette, self.search).rows
        cursor = self.diff.cursor  # several rows share a place, such as hidden lines and the line after them
        stays = place and cursor < diff_model.count and diff_model.place_of(cursor) == place
        self.diff.show_items(diff_model.count, rows, cursor if stays else (place and diff_model.index_of(place)) or 0)
        self.diff.anchor_item = diff_model.index_of(anchor) if anchor else None
        self.list_files()

    def list_files(self) -> None:
        if model := self.diff_model:
            paths = [file.path for file in model.session.files]
            self.tree = rows = tree_rows(paths, self.closed_folders) if self.shows_tree else flat_rows(paths)
            # A file's own row comes after its folders', and so wins.
            self._row_of_file = {number: index for index, row in enumerate(rows) for number in row.files}
            closed = self.closed_folders
            self.files.show(len(rows), lambda index, width: file_row(model, rows[index], closed, width))
            self._titled = None
            self.follow()

    def is_folded(self, session: ReviewSession, file: FileDiff) -> bool:
        """What the person has not folded or unfolded is folded if it needs no reading."""
        if (folded := self.folds.get(file.path)) is not None:
            return folded
        return session.record.mark_of(file) == "reviewed" or (file.generated and file.path not in self._flagged)

    def activate(self, name: str) -> None:
        """A narrow screen shows only this pane. A wide one shows all, unless a split diff needs the room."""
        self.active, diff_model = name, self.diff_model
        has_files = bool(diff_model and diff_model.count)
        if diff_model and diff_model.split != self._splits(diff_model.session):
            self.lay_out()
        is_wide = self.width >= WIDE and has_files
        needs_room = self.diff_model and self.diff_model.split and self.width < SPLIT_BESIDE_REPORT
        self._side.display = name != "diff" or (is_wide and not needs_room)
        self._side.set_class(is_wide, "-beside")
        self.tabs.display = has_files and not is_wide
        self.report.is_active, self.diff.is_active = name == "report", name == "diff"
        for each, view in self.views.items():
            view.display = is_wide or each == name
            view.set_class(is_wide and each == name, "-active")
            view.set_class(is_wide, "-framed")
            view.refresh()
        self.follow()

    def enter_diff(self) -> None:
        if self.active != "diff":
            self.activate("diff")

    def follow(self) -> None:
        """Bring the file list and the titles in step with the diff."""
        diff_model = self.diff_model
        number = diff_model.file_number(self.diff.cursor) if diff_model else -1
        passed = bisect_left(self.hits, self.diff.cursor)
        hit = passed + 1 if self.active == "diff" and self.hits[passed : passed + 1] == [self.diff.cursor] else 0
        if self._titled == (titled := (diff_model, number, self.active, hit, self.width, self.count)):
            return
        self._titled = titled
        if not (self.folder and self.folder.files[0] == number):
            self.files.put_cursor(self._row_of_file.get(number, 0))
        path = self.file.path if self.file else ""
        position = f"{number + 1}/{len(diff_model.files)}" if diff_model else ""
        self.report.border_title, self.files.border_title = plain(tr(NAMES["report"])), plain(tr(NAMES["files"]))
        self.diff.border_title = join([short_path(path, self.width // 2 - 10), plain(position, QUIET)], "  ")
        self.tabs.show(1, lambda index, width: self._tabs_row(path, position, width))
        self.heading.display = diff_model is not None
        if diff_model:
            self.heading.show(1, lambda index, width: self._subject_row(diff_model.session, hit, width))

    def tab_at(self, x: int) -> str | None:
        return item_at(((name, plain(self._label(name)).cell_len + 2) for name in NAMES), x)

    def go_to(self, place: CursorPlace, *, activate: bool = True) -> bool:
        """Unfolds the file, if the place is inside it."""
        if self.diff_model and place.path in self.diff_model.folded and (place.line or place.note) and activate:
            self.folds[place.path] = False
            self.lay_out()
        if self.diff_model is None or self.diff_model.index_of(place) is None:
            return False
        if activate:
            self.activate("diff")
        self.diff.jump(self.diff_model.index_of(place) or 0, 6 if place.line else 0)
        self.follow()
        return True

    def step(self, stops: Sequence[int], direction: int, *, lead: int = 6, wraps: bool = False) -> bool:
        """Go to the next of these items of the diff, as often as the count says. False if there is none."""
        index = after(stops, self.diff.cursor, direction * max(1, int(self.count or 1)), wraps=wraps)
        if index is not None:
            self.diff.jump(index, lead)
            self.follow()
        return index is not None

    def find(self, text: str) -> None:
        """Search for `text`, and unfold the files that contain it."""
        self.search = search_pattern(text) if text else None
        if self.diff_model and self.search:
            matching = self.diff_model.files_matching(self.search.search)
            self.folds |= dict.fromkeys(self.diff_model.folded.intersection(matching), False)
        self.lay_out()

    def _label(self, name: str) -> str:
        is_text = name == "diff" and self.diff_model and self.diff_model.session.is_whole
        return tr("Text") if is_text else tr(NAMES[name])

    def _splits(self, session: ReviewSession) -> bool:
        wanted = self.width >= WIDE if self.wants_split is None else self.wants_split
        has_room = self.width >= SPLIT_BESIDE_REPORT or (self.width >= LEAST_TO_SPLIT and self.active == "diff")
        return wanted and has_room and any(map(has_two_sides, session.files))

    def _subject_row(self, session: ReviewSession, hit: int, width: int) -> Text:
        right = self._tally
        if self.count or hit:
            right = plain(self.count or f"/ {hit}/{len(self.hits)}", ACCENT)
        limits = [tr(SINCE_WORDS[session.since])] if session.since else []
        limits += [tr("white space ignored")] if session.ignores_space else []
        since = plain(" · ".join(limits), f"bold {DOUBT}")
        if since and since.cell_len + right.cell_len + 16 > width and not self.count:
            right = Text()
        title = plain(session.subject.title, "bold")
        title.truncate(max(8, width - right.cell_len - 1 - (since.cell_len + 3 if since else 0)), overflow="ellipsis")
        return spread(join([title, since], " · "), right, width)

    def _tabs_row(self, path: str, position: str, width: int) -> Text:
        tabs = join([plain(f" {self._label(name)} ", CURRENT if name == self.active else QUIET) for name in NAMES], "")
        if self.active != "diff":
            return tabs
        where = join([short_path(path, width - tabs.cell_len - len(position) - 2), plain(position, QUIET)])
        return spread(tabs, where, width, tabs.cell_len)


def _tally(session: ReviewSession) -> Text:
    if session.awaits_checks:
        return plain(f"… {tr('verifying')}", ACCENT)
    files = session.to_read
    read = sum(session.record.mark_of(file) == "reviewed" for file in files)
    total = counts(*(sum(file.counts[side] for file in files) for side in (0, 1)))
    return join(
        [total, plain(tr("{read}/{count} reviewed", read=read, count=len(files)) if files else "", QUIET)], "  "
    )


def search_pattern(text: str) -> re.Pattern[str]:
    """Case counts only if `text` has a capital."""
    return re.compile(re.escape(text), re.IGNORECASE if text.islower() else 0)


def _identity(session: ReviewSession) -> object:
    return session.notebook.folder, session.subject.key, session.since
