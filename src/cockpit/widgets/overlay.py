"""A screen over another, which shows through it dimmed. As in `frames.py`, Textual's private names are needed."""

from functools import lru_cache
from typing import TypeVar

from rich.segment import Segment
from textual import events
from textual._styles_cache import StylesCache
from textual.color import Color
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip

from cockpit.widgets.errors import CatchesErrors
from cockpit.widgets.frames import FrugalScreen, hold_frames
from cockpit.widgets.strips import cropped, finished

T = TypeVar("T")


@lru_cache(256)
def _dimmed(line: tuple[Segment, ...], veil: Color) -> tuple[Segment, ...]:
    return tuple(BackgroundScreen.process_segments(line, veil))


class Overlay(CatchesErrors, ModalScreen[T], FrugalScreen[T]):  # styles follow the first screen class
    HORIZONTAL_BREAKPOINTS = VERTICAL_BREAKPOINTS = []  # their classes would style it a second time

    def __init__(self) -> None:
        super().__init__()
        self._behind: list[Strip] = []

    def on_mount(self) -> None:
        hold_frames(self.app)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # it has only just been styled

    def on_unmount(self) -> None:
        """That cache would keep every line of the last few hundred dialogs (Textualize/textual#6665)."""
        StylesCache.get_inner_outer.cache_clear()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual would pass the screen below through Rich again, which takes as long as all the rest."""
        stack = self.app.screen_stack
        if self._dirty_regions and self in stack:
            below, size = stack[stack.index(self) - 1]._compositor, self.outer_size
            if below.size != size:
                self._behind = []
            else:
                lines = (_dimmed(tuple(line), self.styles.background) for line in below.render_strips())
                self._behind = finished(self, lines, size.width)
                self._dirty_regions.clear()
        return cropped(self._behind, crop) if self._behind else super().render_lines(crop)
