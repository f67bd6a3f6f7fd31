"""The Run screen's panels, in order, and the rows that each gets: what needs the person comes first."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Size

from cockpit.base.messages import tr
from cockpit.screens.run.machine import Machine, MachineView, machine_line
from cockpit.widgets.containers import Column, Group
from cockpit.widgets.lines import TextView
from cockpit.widgets.safe_text import DOUBT, AnyText, flow, plain

Lines = Sequence[AnyText] | Callable[[int], Sequence[AnyText]]

_BARS = 2
_TALL, _WIDE, _WIDE_IF_SHORT = 20, 110, 90
_WHOLE_MACHINE = 10
"""With fewer rows than this, a line names the stages, and the rows show the one under the cursor."""
_LEAST_TEXT, _LEAST_TIMELINE = 5, 3


class RunLayout:
    def __init__(self) -> None:
        self.reasons, self.answers = TextView(id="reasons"), TextView(id="answers")
        self.runs, self.others = TextView(id="runs"), TextView(id="others")
        self.needs = Vertical(self.reasons, self.answers, self.others, id="needs")
        self.heading, self.activity = TextView(id="heading"), TextView(id="activity")
        self.pipeline, self.machine = TextView(id="pipeline"), MachineView(id="machine")
        self.evidence, self.text = TextView(id="evidence"), TextView(id="text")
        self.timeline = TextView(id="timeline")
        self.facts = Column(id="facts")
        self.size = Size(80, 24)
        self.message_rows = 0
        self._subject: object = None

    @property
    def is_short(self) -> bool:
        return self.size.height < _TALL

    @property
    def is_split(self) -> bool:
        """The text stands beside the other panels."""
        return self.size.width >= (_WIDE_IF_SHORT if self.is_short else _WIDE)

    def compose(self) -> ComposeResult:
        with Group(id="panels"):
            with self.facts:
                yield from (self.needs, self.runs, self.heading, self.pipeline, self.machine)
                yield from (self.activity, self.evidence)
            yield from (self.text, self.timeline)

    def show_machine(self, machine: Machine, *, gives_way: bool = False) -> None:
        """It gets the rows that the panels above and below leave, so show those first."""
        kept = 0 if self.is_split else _LEAST_TEXT - 2 * self.is_short
        most = max(_WHOLE_MACHINE + 1, self.size.height * (4 if self.is_split else 3) // 6)
        room = min(self._free_rows() - kept, most)
        is_hidden, is_whole = gives_way and not self.is_split, room >= _WHOLE_MACHINE + self.is_short
        self.show(self.pipeline, (lambda width: [machine_line(machine, width)]) if is_hidden or not is_whole else [])
        room = room if is_whole else max(1, room - 1)
        self.machine.display, self.machine.styles.max_height = not is_hidden, room
        self.text.set_class(gives_way and self.is_split and self.is_short, "-wider")
        self.machine.draw(machine, room, is_whole=is_whole)

    def hide_run(self) -> None:
        for panel in (self.heading, self.pipeline, self.activity, self.evidence, self.timeline):
            self.show(panel, [])
        self.machine.display = False

    def show_timeline(self, lines: Sequence[AnyText], text_share: float, text_rows: int) -> None:
        """It fills what the text leaves, so show that first. A long text takes `text_share` of their rows.

        The text counts as at least `text_rows` long.
        """
        rows = self._free_rows() - self._rows_of(self.pipeline)
        rows -= self._rows_of(self.machine)
        self.timeline.set_title(tr("Timeline"))
        self.timeline.set_lines(lines, follows=True)
        if not self.is_split:
            spare = rows - max(self.text.count + 1, text_rows, 2)
            rows = max(spare, min(self.timeline.count + 1, rows - _LEAST_TEXT, int(rows * (1 - text_share))))
        self.timeline.display = bool(lines) and rows >= _LEAST_TIMELINE
        self.timeline.styles.height = "1fr" if self.is_split else max(0, rows)

    def _free_rows(self) -> int:
        """Those that are left for the machine, the text and the timeline."""
        needs = sum(map(self._rows_of, (self.reasons, self.answers, self.others))) + 2 * (not self.is_short)
        others = sum(map(self._rows_of, (self.runs, self.heading, self.activity, self.evidence)))
        return self.size.height - _BARS - self.message_rows - others - (needs if self.needs.display else 0)

    def _rows_of(self, view: TextView | MachineView) -> int:
        rows, most = view.count + view.styles.gutter.height, view.styles.max_height
        return min(rows, int(most.resolve(self.size, self.size)) if most else rows) if view.display else 0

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
            if not follows:  # Textual puts off a scroll to the end, so the last subject's may be still to come
                self.text.call_after_refresh(self.text.scroll_home, animate=False)
