"""The brief that a stage's worker gets, or would get."""

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.plans.model import Criterion, Story
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.runs.model.entries import Opened, Target
from cockpit.runs.model.fold import begin
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, StoryState
from cockpit.runs.render.briefs import Brief, analysis_brief, design_brief, story_brief, verification_brief

BRIEFED = (Stage.ANALYZE, Stage.DESIGN, Stage.IMPLEMENT, Stage.VERIFY)


def brief_for(project: Project, state: RunState | None, stage: Stage) -> Brief:
    """With no run, the request and the story are placeholders."""
    state = state or _placeholder_run(project)
    if stage is Stage.ANALYZE:
        return analysis_brief(project, state)
    if stage is Stage.DESIGN:
        return design_brief(project, state)
    if stage is Stage.IMPLEMENT:
        placeholder = Story(id="US-001", title=tr("(the story)"), criteria=(Criterion(text=tr("(its criteria)")),))
        return story_brief(project, state, state.next_story() or StoryState(placeholder))
    if stage is Stage.VERIFY:
        return verification_brief(project, state, Change(Git(project.root), state.base or "HEAD", state.head or "HEAD"))
    raise CockpitError(
        tr("no agent is briefed at {stage}; these have a brief: {stages}", stage=stage, stages=", ".join(BRIEFED))
    )


def _placeholder_run(project: Project) -> RunState:
    path = project.root / SETTINGS_FILE
    agreement = Agreement(settings_text=read_document(path, SETTINGS_FILE).text if path.exists() else "version: 1")
    target = Target(kind="sentence", title="", text=tr("(the request)"))
    return begin(
        Opened(
            run="",
            name="",
            target=target,
            flow=Flow.DEVELOP,
            root="",
            start_branch=None,
            branch="",
            agreement=agreement,
        )
    )
