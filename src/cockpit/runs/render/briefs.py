"""The brief for whoever does a stage's work. Its gate is in `steps/`, and never relies on the brief being followed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cockpit.agents.access import Access
from cockpit.base.decoding import read_bytes, read_document
from cockpit.base.errors import CockpitError
from cockpit.base.markdown import quoted
from cockpit.base.messages import tr
from cockpit.evidence.judgement import Judgement, first_lines
from cockpit.evidence.line_report import MOST_NAMED, quoted_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.plans.model import Criterion, Story
from cockpit.plans.progress import lessons
from cockpit.plans.story_text import without_criteria
from cockpit.project.paths import PROGRESS_FILE, SETTINGS_FILE, Project
from cockpit.project.templates import render
from cockpit.rules.injection import Budget, Injection, inject
from cockpit.runs.amendments import amendments, points_of
from cockpit.runs.asked_changes import amended_stories, standing_commands, what_was_asked
from cockpit.runs.commit_message import usual_form
from cockpit.runs.model.entries import Opened, Target
from cockpit.runs.model.fold import begin
from cockpit.runs.model.proof import doubts_about_proof
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, StoryState
from cockpit.runs.render.artifacts import outline_name
from cockpit.runs.render.commit_words import story_message
from cockpit.runs.render.evidence_text import evidence_in_words
from cockpit.runs.render.judges_context import judges_values, without_records
from cockpit.runs.render.ledger_text import for_brief, for_designer
from cockpit.runs.render.rejection import feedback_so_far, findings_text, what_was_tried
from cockpit.runs.render.required_sections import outline_text
from cockpit.runs.targets import plan_path_for
from cockpit.runs.verifying_stories import is_checkpoint, only_verifies

_DIFF_CHARS = 60_000
_PASSAGES_TO_PROVE = 30
_LISTED_FILES = 30
_STAGES = {"analyzer": Stage.ANALYZE, "designer": Stage.DESIGN, "verifier": Stage.VERIFY}


@dataclass(frozen=True)
class Brief:
    role: str
    text: str
    access: Access
    story: str | None = None
    files: tuple[str, ...] = ()
    """The files that the work is known to be about."""
    rules: tuple[str, ...] = ()


def analysis_brief(project: Project, state: RunState) -> Brief:
    rules = _rules(project, state, (), state.target.text)
    text = _render(
        project,
        state,
        "analyzer",
        rules=rules,
        outline=outline_text(project, outline_name(state, Stage.ANALYZE)),
        previous=state.documents[Stage.ANALYZE].body,
        may_ask=not (state.interviewed or state.documents[Stage.ANALYZE].versions),
        agents=list(state.settings.agents),
    )
    return Brief("analyzer", text, Access.EXPLORE, rules=rules.every_id)


def design_brief(project: Project, state: RunState) -> Brief:
    rules = _rules(project, state, (), state.target.text, state.documents[Stage.ANALYZE].body)
    text = _render(
        project,
        state,
        "designer",
        rules=rules,
        outline=outline_text(project, "design"),
        plan_outline=outline_text(project, "plan"),
        analysis=state.documents[Stage.ANALYZE].body,
        previous=state.documents[Stage.DESIGN].body,
        previous_plan=_previous_plan(project, state),
        plan_path=plan_path_for(project, state),
        proof="test" if state.settings.require_proof else "none",
        writes_plan=state.target.kind != "plan",
        accepted=[story.id for story in state.accepted if not story.is_repair],
        feedback=for_designer(state),
    )
    return Brief("designer", text, Access.READ, rules=rules.every_id)


def story_brief(project: Project, state: RunState, story: StoryState, *, router: bool = False) -> Brief:
    if story.proof_due:
        return proof_brief(project, state, story)
    progress = project.root / PROGRESS_FILE
    learned = ""
    with suppress(CockpitError):  # lessons are a help, and an unreadable log must not stop a story
        learned = lessons(read_bytes(progress), state.settings.limits.lessons_chars)
    blamed = [finding.file for attempt in story.attempts for finding in attempt.findings if finding.file]
    files = [*story.story.paths, *blamed] if story.story.paths else []
    rules = _rules(project, state, files, story.story.title, story.story.body, *blamed)
    commits_itself = state.settings.strict_commits and not state.in_place
    text = _render(
        project,
        state,
        "implementer",
        rules=rules,
        **_about(project, state, story),
        lessons=learned,
        router=router,
        history=what_was_tried(story),
        feedback=feedback_so_far(story),
        reproduce=state.flow is Flow.FIX and not story.is_repair,
        proof=_proof_wanted(state, story),
        built=[each.story for each in state.accepted if not each.is_repair],
        earlier_commands=standing_commands(Trees(project), state) if state.accepted else (),
        may_rename=bool(state.said and (state.accepted_commands() or any(c.command for c in story.story.criteria))),
        commit_subject=usual_form(story_message(state, story), state.wording).subject if commits_itself else "",
        protected=state.settings.protected,
    )
    return Brief("router" if router else "implementer", text, Access.WRITE, story.id, story.story.paths, rules.every_id)


def _proof_wanted(state: RunState, story: StoryState) -> str:
    """What the story's gate will ask of its tests."""
    if story.is_repair:
        return "repair"
    if state.flow is Flow.FIX:
        return "reproduction"
    if only_verifies(story.story, state.settings.checks) or is_checkpoint(story.story):
        return "checks"
    if story.story.refactoring:
        return "refactoring"
    return "test" if state.settings.require_proof else "none"


def proof_brief(project: Project, state: RunState, story: StoryState) -> Brief:
    tried = story.proof_due
    assert tried
    files = Git(project.root).changed_paths(tried.base, tried.worked.tree)
    rules = _rules(project, state, files, story.story.title, story.story.body)
    doubts = doubts_about_proof(state.unwaived(tried.judgement.findings, story.id))
    unproven = [*(doubt.message for doubt in doubts), _unproven_lines(tried.judgement, _PASSAGES_TO_PROVE)]
    text = _render(
        project,
        state,
        "proof",
        rules=rules,
        **_about(project, state, story) | {"design": ""},
        unproven="\n\n".join(filter(None, unproven)),
        files=first_lines(_LISTED_FILES, files).split("\n"),
        protected=state.settings.protected,
    )
    return Brief("implementer", text, Access.WRITE, story.id, tuple(files), rules.every_id)


def review_brief(
    project: Project, state: RunState, story: StoryState, change: Change, judgement: Judgement, complaint: str
) -> Brief:
    rules = _rules(project, state, change.paths, story.story.title, story.story.body)
    text = _render(
        project,
        state,
        "reviewer",
        rules=rules,
        **_about(project, state, story),
        **_diff(change),
        evidence=evidence_in_words(judgement),
        passed=[check.name for check in judgement.checks if check.status in ("passed", "known")],
        unproven=_unproven_lines(judgement, MOST_NAMED),
        doubts=findings_text(judgement.findings),
        feedback=complaint,
        had_its_round=story.was_back_for_taste,
        **judges_values(project, state, change, story.id),
    )
    return Brief("reviewer", text, Access.READ, story.id, tuple(change.paths), rules.every_id)


def verification_brief(project: Project, state: RunState, change: Change, complaint: str = "") -> Brief:
    change = without_records(project, state, change)
    rules = _rules(project, state, change.paths, state.target.text)
    built = [each.story for each in state.accepted if state.agreement.plan_path and not each.is_repair]
    text = _render(
        project,
        state,
        "verifier",
        rules=rules,
        **_diff(change),
        design=state.documents[Stage.DESIGN].body,
        evidence=evidence_in_words(state.verification.judgement) if state.verification else "",
        failures=findings_text(each for each in state.faults if each.id not in state.defects),
        stories=amended_stories(Trees(project), state, built),
        feedback="\n\n".join(filter(None, (state.visit.feedback, complaint))),
        **judges_values(project, state, change, None),
    )
    return Brief("verifier", text, Access.READ, files=tuple(change.paths), rules=rules.every_id)


def _rules(project: Project, state: RunState, files: Sequence[str], *work: str) -> Injection:
    limits = state.settings.limits
    return inject(project, files, "\n".join(work), budget=Budget(limits.rules_count, limits.rules_chars))


def _render(project: Project, state: RunState, role: str, **values: object) -> str:
    shared = {
        "target": state.target,
        "flow": state.flow.value,
        "beside": state.beside,
        "notes": [point for each in amendments(state) for point in points_of(each)],
        "assumptions": state.assumptions,
        "feedback": state.visit.feedback,
        "checks": state.settings.checks,
    }
    story = values.get("story")
    told = "\n".join(
        [state.visit.feedback, str(values.get("feedback", "")), story.body if isinstance(story, Story) else ""]
    )
    told += f"\n{values.get('earlier_notes', '')}"
    shared["judges"] = judges = role in ("reviewer", "verifier")
    shared["open_findings"] = for_brief(state, _STAGES.get(role, Stage.IMPLEMENT), told, judges=judges)
    return render(project, f"prompts/{role}.md", **(shared | values))


def _about(project: Project, state: RunState, story: StoryState) -> dict[str, object]:
    (as_amended,) = amended_stories(Trees(project), state, [story.story])
    planning = Stage.DESIGN if state.documents[Stage.DESIGN].versions else Stage.ANALYZE
    return {
        "story": as_amended.model_copy(update={"body": without_criteria(story.story)}),
        "from_person": bool(what_was_asked(state, story)),
        "is_the_request": bool(story.story.body) and not (story.is_repair or state.agreement.plan_path),
        "plan": state.agreement.plan,
        "plan_path": state.agreement.plan_path,
        "specs": [spec.model_copy(update={"text": quoted(spec.text)}) for spec in state.agreement.specs],
        "design": state.documents[planning].body,
    }


def _previous_plan(project: Project, state: RunState) -> str:
    """As it is on disk, since the person may have edited it."""
    versions = state.documents[Stage.DESIGN].versions
    if versions and versions[-1].plan_path and not versions[-1].problems:
        with suppress(CockpitError):
            return read_document(project.root / versions[-1].plan_path).text
    return versions[-1].plan_text if versions else ""


def _diff(change: Change) -> dict[str, str | Sequence[str]]:
    patch = change.patch()
    if len(patch) > _DIFF_CHARS:
        patch = f"{patch[:_DIFF_CHARS]}\n{tr('(The diff is cut here. Read the rest in the files.)')}"
    return {"diff": patch, "files": change.paths}


def _unproven_lines(judgement: Judgement, most: int) -> str:
    return quoted_lines(judgement.proof.lines, most, with_minor=True) if judgement.proof else ""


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
    stages = ", ".join(BRIEFED)
    raise CockpitError(tr("no agent is briefed at {stage}; these have a brief: {stages}", stage=stage, stages=stages))


def _placeholder_run(project: Project) -> RunState:
    path = project.root / SETTINGS_FILE
    agreement = Agreement(settings_text=read_document(path, SETTINGS_FILE).text if path.exists() else "version: 1")
    target = Target(kind="sentence", title="", text=tr("(the request)"))
    opened = Opened(
        run="", name="", target=target, flow=Flow.DEVELOP, root="", start_branch=None, branch="", agreement=agreement
    )
    return begin(opened)
