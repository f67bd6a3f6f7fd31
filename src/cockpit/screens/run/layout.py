"""The Run screen's panels, in order: what needs the person comes first."""

from collections.abc import Callable, Mapping, Sequence

from textual.app import ComposeResult
from textual.containers import Container, Vertical

from cockpit.pipeline.stages import Stage
from cockpit.screens.run.pipeline import pipeline_line
from cockpit.widgets.ink import Line
from cockpit.widgets.lines import LineView, TextView


class RunLayout:
    def __init__(self) -> None:
        self.pipeline, self.needs = TextView(id="pipeline"), TextView(id="needs")
        self.heading, self.activity = TextView(id="heading"), TextView(id="activity")
        self.stories = LineView(id="stories", has_cursor=True)
        self.evidence, self.text = TextView(id="evidence"), TextView(id="text")
        self._subject: object = None

    def compose(self) -> ComposeResult:
        yield self.pipeline
        with Container(id="panels"):
            with Vertical(id="facts"):
                yield from (self.needs, self.heading, self.stories, self.activity, self.evidence)
            yield self.text

    def show_pipeline(self, marks: Mapping[Stage, str]) -> None:
        self.pipeline.set_lines(lambda width: [pipeline_line(marks, width)])

    def show(self, view: TextView, lines: Sequence[Line] | Callable[[int], Sequence[Line]], title: str = "") -> None:
        """A panel with nothing to say takes no room."""
        view.display = bool(lines)
        view.set_title(title)
        view.set_lines(lines)

    def show_text(self, title: str, lines: Sequence[Line], subject: object, *, follows: bool = False) -> None:
        """A new `subject` starts at its top, or at its end if it `follows`; the same one keeps its place."""
        self.text.set_title(title)
        self.text.set_lines(lines, follows=follows)
        if subject != self._subject:
            self._subject = subject
            (self.text.scroll_end if follows else self.text.scroll_home)(animate=False)
