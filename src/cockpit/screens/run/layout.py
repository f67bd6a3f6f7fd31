"""The Run screen's panels, in order: what needs the person comes first."""

from collections.abc import Callable, Mapping, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from cockpit.base.messages import tr
from cockpit.runs.model.stages import Stage
from cockpit.screens.run.signs import pipeline_line
from cockpit.widgets.containers import Column, Group
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import DOUBT, AnyText, flow, plain

Lines = Sequence[AnyText] | Callable[[int], Sequence[AnyText]]


class RunLayout:
    def __init__(self) -> None:
        self.pipeline = TextView(id="pipeline")
        self.reasons, self.answers = TextView(id="reasons"), TextView(id="answers")
        self.runs, self.others = TextView(id="runs"), TextView(id="others")
        self.needs = Vertical(self.reasons, self.answers, self.others, id="needs")
        self.heading, self.activity = TextView(id="heading"), TextView(id="activity")
        self.stories = LineView(id="stories", has_cursor=True)
        self.evidence, self.text = TextView(id="evidence"), TextView(id="text")
        self.facts = Column(id="facts")
        self._subject: object = None

    def compose(self) -> ComposeResult:
        yield from (self.runs, self.pipeline)
        with Group(id="panels"):
            with self.facts:
                yield from (self.needs, self.heading, self.stories, self.activity, self.evidence)
            yield self.text

    def show_pipeline(self, marks: Mapping[Stage, str]) -> None:
        self.show(self.pipeline, lambda width: [pipeline_line(marks, width)])

    def show_needs(self, reasons: Sequence[str], answers: Sequence[Text]) -> None:
        """However long the reasons are, the keys that answer them stay in view."""
        self.needs.display = bool(reasons) or self.others.display
        if self.needs.border_title != tr("Needs you"):
            self.needs.border_title = plain(tr("Needs you"))
        self.show(self.reasons, [plain(reason, f"bold {DOUBT}") for reason in reasons])
        self.show(self.answers, (lambda width: flow(answers, width)) if reasons else [])

    def show(self, view: TextView, lines: Lines, title: str = "") -> None:
        """A panel with nothing to say takes no room."""
        view.display = bool(lines)
        view.set_title(title)
        view.set_lines(lines)

    def mark_text(self, *, active: bool, short: bool) -> None:
        """In a short pane, the facts shrink while the text is active."""
        self.text.set_class(active, "-active")
        self.facts.set_class(active and short, "-aside")

    def is_reading(self, subject: object) -> bool:
        """Whether `subject` is in the text pane, and the person has scrolled up from its end."""
        return subject == self._subject and self.text.has_left_end

    def show_text(self, title: str, lines: Lines, subject: object, *, follows: bool = False) -> None:
        """A new `subject` starts at its top, or at its end if it `follows`; the same one keeps its place."""
        self.text.set_title(title)
        self.text.set_lines(lines, follows=follows)
        if subject != self._subject:
            self._subject, self.text.has_left_end = subject, False
            (self.text.scroll_end if follows else self.text.scroll_home)(animate=False)
