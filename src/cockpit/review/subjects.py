"""What can be reviewed: a run's change, stories, attempts and documents, or the work outside any run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from cockpit.audit.report import AuditReport
from cockpit.audit.series import all_series, history
from cockpit.audit.store import Series
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.git.gateway import Git
from cockpit.git.read_only import ReadOnlyGit
from cockpit.git.saved_commits import PREFIX, saved_commits
from cockpit.runs.journal import Journal
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Agreement, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import Attempt, RunState, StoryState, StoryStatus
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.phrases import VERDICT_WORDS, status_word
from cockpit.turns.model import Turn

BEFORE_RESTORE = "before-restore"
_SET_ASIDE = (BEFORE_RESTORE, "aborted", "set-aside", "proof-try")
CHANGE, ANALYSIS, PLAN, WORKING, BRANCH = "change", "analysis", "plan", "working", "branch"
UNSUBMITTED = "in-hand"

Content = str | Mapping[str, str]
"""A commit or tree, or documents by name."""

_DOCUMENTS = {
    Stage.ANALYZE: (ANALYSIS, translatable("The analysis")),
    Stage.DESIGN: (PLAN, translatable("The plan")),
    Stage.IMPLEMENT: ("implementation", translatable("The implementation report")),
    Stage.VERIFY: ("verification", translatable("The verification report")),
}
_TRUNKS = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")
_LISTED_SERIES = 20


@dataclass(frozen=True)
class SavedCopy:
    name: str
    base: str
    tree: str
    attempt: Attempt | None = None


def saved_copies(git: Git, state: RunState) -> list[SavedCopy]:
    """Every attempt, and then the files as they were before a restore, a skip or an abort."""
    copies = [
        SavedCopy(f"{story.id}/{attempt.number}", attempt.base, attempt.worked.tree, attempt)
        for story in state.in_order()
        for attempt in story.attempts
        if attempt.worked
    ]
    for saved in saved_commits(git, *(f"{PREFIX}{state.id}/{name}-*" for name in _SET_ASIDE)):
        if parent := git.resolve(f"{saved.commit}^"):
            copies.append(SavedCopy(saved.ref.rpartition("/")[2], parent, git.tree_of(saved.commit)))
    return copies


@dataclass(frozen=True)
class ReviewSubject:
    key: str
    title: str
    old: str | None
    """None for documents, which are read whole."""
    new: Content
    detail: str = ""
    audits: Sequence[tuple[AuditReport, Content | None]] = ()
    """Oldest first, each with what it saw."""
    previous: Content | None = None
    """The version or attempt before this one."""
    stage: Stage | None = None
    story: StoryState | None = None
    attempt: Attempt | None = None
    saved_as: str | None = None
    """The name under which it can be restored."""
    untracked: Sequence[str] = ()
    unfiltered: Sequence[str] = ()
    turn: Turn | None = None
    judged_turn: Turn | None = None
    """The turn whose verdict is shown."""
    is_on_disk: bool = False
    """For a turn: `new` is the files as they are now."""


def story_key(story: str, attempt: int | None = None) -> str:
    return f"story:{story}" if attempt is None else f"attempt:{story}/{attempt}"


def awaited(state: RunState) -> str | None:
    """The key of the subject that awaits the person's decision."""
    question = state.question
    if question is None:
        held = [] if state.closed else state.stories_with(StoryStatus.HELD)
        unread = state.stage is Stage.DONE and not state.reviewed
        return story_key(held[0].id) if held else _outcome(state) if unread else None
    if question.story and state.stories[question.story].attempts:
        return story_key(question.story)
    if question.agreement:
        return ANALYSIS if question.topic is Topic.CONFIRM and not state.skips(Stage.ANALYZE) else PLAN
    if question.topic is Topic.FAILED and state.failed_at in (Stage.ANALYZE, Stage.DESIGN):
        return _DOCUMENTS[state.failed_at][0]
    return _outcome(state) if question.topic in (Topic.REVIEW, Topic.DOUBT, Topic.FAILED, Topic.INCOMPLETE) else None


def run_subjects(reader: ReadOnlyGit, journal: Journal) -> list[ReviewSubject]:
    state = journal.state
    saved = [
        ReviewSubject(f"saved:{c.name}", tr("Saved copy {name}", name=c.name), c.base, c.tree, saved_as=c.name)
        for c in saved_copies(reader.git, state)
        if c.attempt is None
    ]
    stories = [subject for story in state.in_order() for subject in _story_subjects(state, story)]
    return [*_change(journal), *stories, *_documents(journal), *saved]


def unsubmitted_work(reader: ReadOnlyGit, state: RunState) -> list[ReviewSubject]:
    """What the agent beside has written and not yet handed in. The journal has none of it."""
    story = state.active_story or state.next_story()
    if not (state.awaiting and state.stage is Stage.IMPLEMENT and state.head and story):
        return []
    disk, title = reader.disk(), tr("{story}, not handed in yet", story=story.id)
    subject = ReviewSubject(UNSUBMITTED, title, state.head, disk.tree, story=story, unfiltered=disk.unfiltered)
    last = next((attempt for attempt in reversed(story.attempts) if attempt.judged), None)
    return [replace(subject, attempt=last, previous=last.worked.tree) if last and last.worked else subject]


def working_subjects(reader: ReadOnlyGit) -> list[ReviewSubject]:
    """The uncommitted work, the branch against its trunk, and the files that were audited on demand."""
    git, project = reader.git, reader.project
    head, disk = git.head(), reader.disk()
    base, names = head or reader.empty_tree, all_series(project)
    worktree = f" @{project.require_git().name}" if project.git_dir != project.common_dir else ""
    own = [name for name in names if name.startswith(f"{base[:12]}.. (") and name.endswith(f"){worktree}")]
    audits = [(report, report.tree) for name in own[-1:] for report in history(project, name)]
    working = ReviewSubject(WORKING, tr("Uncommitted work"), base, disk.tree, audits=audits)
    working = replace(working, untracked=disk.untracked, unfiltered=disk.unfiltered)
    subjects = [working]
    trunk = next((ref for ref in _TRUNKS if git.resolve(ref)), None)
    fork = git.answer("merge-base", trunk, head) if trunk and head else None
    if trunk and fork and fork != head:
        title = tr("This branch against {trunk}", trunk=git.run("rev-parse", "--abbrev-ref", trunk))
        subjects.append(replace(working, key=BRANCH, title=title, old=fork))
    of_files = [name for name in names if name.endswith(f"){worktree}") and ".. (" not in name]
    for name in reversed(of_files[-_LISTED_SERIES:]):
        with suppress(CockpitError):
            if material := Series(project, name).last_material():
                files, reports = material.subject.files, [(report, None) for report in history(project, name)]
                subjects.append(ReviewSubject(f"audit:{name}", name, None, files, tr("audit"), reports))
    return subjects


def agreed_texts(state: RunState, agreement: Agreement) -> dict[str, str]:
    """The plan; or the task or sentence that stands for one."""
    if agreement.plan_path:
        return {agreement.plan_path: agreement.plan_text}
    return {state.target.path or "request.md": agreement.plan_text or state.target.text}


def _outcome(state: RunState) -> str:
    return ANALYSIS if state.flow is Flow.REVIEW else CHANGE


def _change(journal: Journal) -> Iterator[ReviewSubject]:
    state = journal.state
    if state.base and state.head:
        audited = (entry for entry in journal.entries if isinstance(entry, e.Audited))
        audits = [(each.report, each.report.tree) for each in audited if each.stage in (Stage.IMPLEMENT, Stage.JUDGE)]
        new = state.edited_tree(None) or state.head
        yield ReviewSubject(CHANGE, tr("The whole change"), state.base, new, audits=audits, stage=Stage.JUDGE)


def _story_subjects(state: RunState, story: StoryState) -> Iterator[ReviewSubject]:
    attempts: list[ReviewSubject] = []
    for attempt in story.attempts:
        if attempt.worked:
            verdict = tr(VERDICT_WORDS[attempt.verdict]) if attempt.verdict else "…"
            key, title = story_key(story.id, attempt.number), f"{story.id} #{attempt.number} {attempt.agent}"
            previous, saved_as = attempts[-1].new if attempts else None, f"{story.id}/{attempt.number}"
            subject = ReviewSubject(key, title, attempt.base, attempt.worked.tree, verdict, previous=previous)
            attempts.append(replace(subject, story=story, attempt=attempt, saved_as=saved_as))
    if attempts:
        title = f"{story.id} {story.story.title}"
        latest = replace(attempts[-1], new=state.edited_tree(story) or attempts[-1].new)
        yield replace(latest, key=story_key(story.id), title=title, detail=status_word(state, story))
        yield from attempts if len(story.attempts) > 1 else ()


def _documents(journal: Journal) -> Iterator[ReviewSubject]:
    state = journal.state
    versions: dict[Stage, list[dict[str, str]]] = {stage: [] for stage in _DOCUMENTS}
    audits: dict[Stage, list[tuple[AuditReport, Content]]] = {stage: [] for stage in _DOCUMENTS}
    design: dict[str, str] = {}
    for entry in journal.entries:
        if isinstance(entry, e.Written) and entry.stage in versions:
            body = {FILES[entry.stage]: entry.body}
            design = body if entry.stage is Stage.DESIGN else design
            plan = {entry.plan_path or "plan.md": entry.plan_text} if entry.plan_text else {}
            versions[entry.stage].append(body | plan)
        elif isinstance(entry, e.Audited) and versions.get(entry.stage):
            audits[entry.stage].append((entry.report, versions[entry.stage][-1]))
        elif (agreement := _agreement_in(entry)) and agreement.plan:
            versions[Stage.DESIGN].append(design | agreed_texts(state, agreement))
    for stage, (key, title) in _DOCUMENTS.items():
        if texts := versions[stage]:
            earlier = next((each for each in reversed(texts) if each != texts[-1]), None)
            name = tr("The diagnosis") if key == ANALYSIS and state.flow is Flow.FIX else tr(title)
            yield ReviewSubject(key, name, None, texts[-1], audits=audits[stage], previous=earlier, stage=stage)


def _agreement_in(entry: e.Entry) -> Agreement | None:
    if isinstance(entry, e.Asked):
        return entry.question.agreement
    return entry.agreement if isinstance(entry, e.Opened | e.Amended) else None
