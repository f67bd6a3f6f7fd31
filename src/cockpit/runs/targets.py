"""What a run is about: a plan, a task or a sentence, and the copies of it that the person approves."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath, PurePosixPath

from cockpit.base.decoding import decode, read_bytes, read_document
from cockpit.base.errors import CockpitError
from cockpit.base.front_matter import split_front_matter
from cockpit.base.markdown import sections
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import MASK, mask
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import mask_env_values
from cockpit.plans.companions import companions_of, specs_of
from cockpit.plans.fields import Body, criterion_of
from cockpit.plans.ids import id_for_position
from cockpit.plans.labels import Meaning, is_refactoring, meaning_of
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.plans.plan_file import parse_prd, read_plan, require_runnable, with_criteria_warning
from cockpit.plans.rows import read_rows
from cockpit.project.paths import PLANS_DIR, SETTINGS_FILE, TODO_DIR, Project
from cockpit.project.settings import parse_settings
from cockpit.runs.defect_words import names_a_defect
from cockpit.runs.model.entries import Target
from cockpit.runs.model.questions import Agreement, Spec
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.verifying_stories import only_verifies
from cockpit.tasks.content import imported_from, title_of, without_notes
from cockpit.tasks.file_names import USUAL_PREFIXES, parse_name, words_of
from cockpit.tasks.store import TaskStore

SOLE_STORY = "US-001"
SPEC_CHARS = 24_000
_MOST_TICKED = 30

_NAME_CHARS = 40
_LOOKS_LIKE_A_FILE = re.compile(r"\S+\.(md|markdown|json[cl]?|txt|ya?ml)|(\.{0,2}|~|tasks|todo)/\S*", re.IGNORECASE)
_TASK_NUMBER = re.compile(r"(step)?\d+(\.\d+)*", re.IGNORECASE)
_INQUIRY = re.compile(r"(?i)^\W*(review|analy[sz]e|investigate|explain|why)\b|^\W*(分析|评审|调研|为什么)")


def task_as_plan(data: bytes, name: str) -> Plan:
    """The story's id is the start of the file's name, such as `step03`."""
    text = without_notes(decode(data, name).text)
    stem = PurePath(name).stem
    file_name = parse_name(stem)
    numbered = file_name.parts and file_name.series in USUAL_PREFIXES
    title = title_of(text) or words_of(file_name.slug if numbered else stem) or stem
    body = Body([row for row in read_rows(text, name) if row.kind != "heading" or row.text != title], name)
    criteria = tuple(map(criterion_of, body.stated_criteria or body.checklist()))
    story = Story(
        id=file_name.prefix + file_name.number if numbered else id_for_position(1),
        title=title,
        criteria=tuple(criterion for criterion in criteria if re.search(r"\w", criterion.text)),
        body=split_front_matter(text)[1].strip(),
        line=1,
        paths=body.paths(),
        refactoring=is_refactoring(title, *body.values(Meaning.KIND)),
    )
    parts = {meaning_of(section.title): section.body for section in reversed(sections(text))}
    goals, non_goals = parts.get(Meaning.GOALS, ""), parts.get(Meaning.NON_GOALS, "")
    return with_criteria_warning(Plan(title=title, stories=(story,), goals=goals, non_goals=non_goals))


def find_target(project: Project, words: str) -> Target:
    words = words.strip()
    if not words:
        raise CockpitError(tr("say what to run: a plan, a task or a sentence"))
    mask_env_values(project)
    name = target_path(project, words)
    if name is None:
        if _LOOKS_LIKE_A_FILE.fullmatch(words):
            raise CockpitError(tr("no such file"), words)
        return Target(kind="sentence", title=one_line(mask(words), 60), text=words)
    path = project.root / name
    text = read_document(path, name).text
    if name.startswith(f"{TODO_DIR}/"):
        title = mask(task_as_plan(read_bytes(path, name), name).title)
        source = _source_plan(project, text)
        files = [source[0], *companions_of(*source, project.root)] if source else []
        return Target(kind="task", title=title, text=text, path=name, companions=tuple(map(project.relative, files)))
    companions = tuple(map(project.relative, companions_of(path, text, project.root)))
    return Target(kind="plan", title=mask(read_plan(path, name).title), text=text, path=name, companions=companions)


def _source_plan(project: Project, task_text: str) -> tuple[Path, str] | None:
    """The plan that a task was imported from, and its text, while it is still in the project."""
    path = (project.root / (imported_from(task_text) or "")).resolve()
    if path.suffix.lower() in (".md", ".json", ".jsonl") and path.is_relative_to(project.root.resolve()):
        with suppress(CockpitError):
            return path, read_document(path).text
    return None


def target_path(project: Project, words: str) -> str | None:
    """The file that `words` name, by its path or as a task's number."""
    if path := _existing_file(project, words):
        return project.relative(path)
    if not _TASK_NUMBER.fullmatch(words):
        return None
    task = TaskStore(project).read().find(words)
    if task is None:
        raise CockpitError(tr("no task has the number {number}; `cockpit todo list` shows them", number=words))
    return project.relative(project.root / task.path)


def lightest_flow(target: Target) -> Flow:
    """The flow that the UI proposes: the one with the fewest stages that suits the work."""
    if target.kind == "plan":
        return Flow.QUICK
    if _INQUIRY.search(target.title):
        return Flow.REVIEW
    if names_a_defect(target.title):
        return Flow.FIX
    has_criteria = target.kind == "task" and task_as_plan(target.text.encode(), target.path or "").stories[0].criteria
    return Flow.QUICK if has_criteria else Flow.DEVELOP


def short_name(target: Target) -> str:
    """Letters, digits and hyphens, in any script: safe as a branch and as a file name."""
    # A file that is named after a title with a secret may hold it in a form that no mask knows.
    stem = mask(PurePosixPath(target.path).stem) if target.path and MASK not in target.title else target.title
    if target.kind == "plan":
        stem = re.sub(r"(?i)^prd\b[-_]?", "", stem) or target.title
        if stem.lower() == "tasks" and not (folder := PurePosixPath(target.path or "").parent.name).startswith("tasks"):
            stem = mask(folder) or stem  # every feature has a tasks.md
    elif target.kind == "sentence":
        stem = mask(target.text)  # its title may end in half a word
    name = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", stem).lower()))
    if len(name) > _NAME_CHARS:
        whole_words = name[: _NAME_CHARS + 1].rpartition("-")[0]
        # Chinese has no spaces, so one "word" may be most of the name.
        name = whole_words if len(whole_words) >= _NAME_CHARS // 2 else name[:_NAME_CHARS]
    return name or "run"


def settings_text(project: Project) -> str:
    path = project.root / SETTINGS_FILE
    if not path.exists():
        raise CockpitError(tr("no such file; `cockpit init` writes one for this project"), SETTINGS_FILE)
    text = read_document(path, SETTINGS_FILE).text
    settings = parse_settings(text)
    if not settings.checks and settings.agent_for("reviewer") is None:
        raise CockpitError(tr("with neither a check nor a reviewer nothing could fail; add one of them"), SETTINGS_FILE)
    return text


def plan_file_agreement(project: Project, name: str) -> Agreement:
    path = project.root / name
    plan = read_plan(path, name)
    require_runnable(plan, name)
    text = read_document(path, name).text
    plan = _without_history(plan.model_copy(update={"stories": tuple(map(_as_judged, plan.stories))}))
    specs = tuple(_specs(project, specs_of(path, text, project.root)))
    return Agreement(settings_text=settings_text(project), plan=plan, plan_path=name, plan_text=text, specs=specs)


def _without_history(plan: Plan) -> Plan:
    """A list that has been worked on for months would bury the run in its ticked stories."""
    ticked = {story.id for story in plan.stories if story.passes}
    if len(ticked) <= _MOST_TICKED:
        return plan
    stories = tuple(
        story.model_copy(update={"depends_on": tuple(other for other in story.depends_on if other not in ticked)})
        for story in plan.stories
        if not story.passes
    )
    warning = tr("{count} stories are ticked in the plan, and will not run", count=len(ticked))
    return plan.model_copy(update={"stories": stories, "warnings": (*plan.warnings, warning)})


def _as_judged(story: Story) -> Story:
    """With only the steps that a change can show. The others stay in its text."""
    judged = story.model_copy(update={"criteria": tuple(each for each in story.criteria if each.judged)})
    if judged.criteria or not story.criteria or story.passes or only_verifies(judged, ()):
        return judged
    return story.model_copy(update={"criteria": (Criterion(text=story.title),)})


def _specs(project: Project, files: list[Path]) -> Iterator[Spec]:
    """The first is cut to fit. Each of the others is given whole, or only named."""
    room = SPEC_CHARS
    for file in files:
        name = project.relative(file)
        text = read_document(file, name).text.strip()
        given = text if len(text) <= room else text[:room].rpartition("\n\n")[0] if room == SPEC_CHARS else ""
        room -= len(given)
        yield Spec(path=name, text=given, is_whole=given == text)


def target_agreement(project: Project, target: Target, flow: Flow) -> Agreement:
    """The settings as they are on disk, with the plan that the target is, or is taken as, in this flow."""
    if target.kind == "plan" and target.path and flow in (Flow.QUICK, Flow.DEVELOP):
        return plan_file_agreement(project, target.path)
    if flow is not Flow.QUICK:
        return Agreement(settings_text=settings_text(project))
    if target.path:
        path = project.root / target.path
        text = read_document(path, target.path).text if path.exists() else target.text
        settings, plan = settings_text(project), task_as_plan(text.encode(), target.path)
        source = _source_plan(project, text)
        specs = tuple(_specs(project, specs_of(*source, project.root))) if source else ()
        return Agreement(settings_text=settings, plan=plan, plan_text=text, specs=specs)
    story = Story(id=SOLE_STORY, title=target.title, body=target.text, criteria=(Criterion(text=target.text),))
    return Agreement(settings_text=settings_text(project), plan=Plan(title=target.title, stories=(story,)))


def plan_path_for(project: Project, state: RunState) -> str:
    """Where the designer's plan goes: never over a file that was there before."""
    if state.target.kind == "plan":
        return state.target.path or ""
    if versions := state.documents[Stage.DESIGN].versions:
        return versions[-1].plan_path or ""
    paths = (f"{PLANS_DIR}/prd-{state.opened.name}{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    if state.beside:  # the agent writes the file itself, so its being there says nothing
        return next(path for path in paths if Git(project.root).read(state.found or "HEAD", path) is None)
    return next(path for path in paths if not (project.root / path).exists())


def plan_problems(text: str, name: str) -> list[str]:
    """Why a designer's plan cannot be put before the person."""
    try:
        plan = parse_prd(text, name)
        require_runnable(plan, name)
    except CockpitError as error:
        return [str(error)]
    return [tr("{story} has no acceptance criteria", story=story.id) for story in plan.stories if not story.criteria]


def _existing_file(project: Project, words: str) -> Path | None:
    for folder in (Path.cwd(), project.root):
        try:
            if (folder / words).is_file():
                return folder / words
        except (OSError, ValueError):
            return None  # a long sentence is no file name
    return None
