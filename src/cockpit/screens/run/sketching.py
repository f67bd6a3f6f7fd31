"""The Run screen's first frame, from the run's sketch. What needs the journal follows a moment later."""

from rich.text import Text

from cockpit.base.messages import tr
from cockpit.runs.model.stages import Stage
from cockpit.runs.sketch import Sketch
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.signs import STORY_SIGNS
from cockpit.widgets.safe_text import QUIET, join, plain


def show_sketch(layout: RunLayout, sketch: Sketch) -> None:
    def story_row(index: int, width: int) -> Text:
        standing, story, title = sketch.stories[index]
        return join([plain(*STORY_SIGNS[standing]), plain(story), plain(title)])

    layout.show_pipeline({Stage(stage): mark for stage, mark in sketch.marks.items()})
    layout.show_needs([sketch.question] * bool(sketch.question), [plain("…", QUIET)])
    layout.show(layout.heading, [plain(sketch.title, "bold")])
    layout.stories.display = bool(sketch.stories)
    layout.stories.show(len(sketch.stories), story_row)
    layout.activity.display = layout.evidence.display = False
    layout.show_text("", [plain(tr("reading"), QUIET)], sketch)
