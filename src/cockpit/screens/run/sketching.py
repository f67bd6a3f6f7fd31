"""The Run screen's first frame, from the run's sketch. What needs the journal follows a moment later."""

from rich.text import Text

from cockpit.pipeline.sketch import Sketch
from cockpit.pipeline.stages import Stage
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.signs import STORY_SIGNS
from cockpit.text.messages import tr
from cockpit.widgets.ink import QUIET, ink, join


def show_sketch(layout: RunLayout, sketch: Sketch) -> None:
    def story_row(index: int, width: int) -> Text:
        standing, story, title = sketch.stories[index]
        return join([ink(*STORY_SIGNS[standing]), ink(story), ink(title)])

    layout.show_pipeline({Stage(stage): mark for stage, mark in sketch.marks.items()})
    layout.show_needs([sketch.question] * bool(sketch.question), [ink("…", QUIET)])
    layout.show(layout.heading, [ink(sketch.title, "bold")])
    layout.stories.display = bool(sketch.stories)
    layout.stories.show(len(sketch.stories), story_row)
    layout.activity.display = layout.evidence.display = False
    layout.show_text("", [ink(tr("reading"), QUIET)], sketch)
