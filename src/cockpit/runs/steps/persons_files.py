"""The person works in the same checkout. What is theirs stays on disk, and is in no story."""

from contextlib import suppress
from pathlib import PurePosixPath

from cockpit.agents.adapters import instruction_files
from cockpit.agents.exchange import OUTPUT_FILE
from cockpit.agents.transcript import AgentEvent, Kind
from cockpit.base.messages import tr
from cockpit.base.path_patterns import matches
from cockpit.base.printable import one_line
from cockpit.evidence.cross_check.sides import added_text
from cockpit.evidence.file_kinds import TASK_FOLDERS, FileKind, FileKinds
from cockpit.git.changes import Change
from cockpit.git.gateway import ABSENT
from cockpit.project.find_checkout import is_outside
from cockpit.project.own_writes import ever_recorded, record_own_writes
from cockpit.project.paths import SETTINGS_FILE, TODO_DIR
from cockpit.runs.checkout import OTHER_PROJECTS_TASKS, Snapshot
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import AgentCall, Attempt
from cockpit.runs.step_context import StepContext

_TASKS = f"{TASK_FOLDERS} /{TODO_DIR}/*.md"
_PROSE = "*.md *.markdown *.rst *.adoc *.org *.txt !CMakeLists.txt"
# An agent that shows no tool calls may have written any text file, so only these count as the person's.
_NOTES = "*.md *.markdown *.org *[Nn]ote* *NOTE* [Tt][Oo][Dd][Oo]*"
# These belong to the project, and are nobody's private notes.
_PROJECT_DOCUMENTS = "/docs/ /doc/ /examples/ /.*/ /changelog.d/ README* LICEN[CS]E* CHANGE* CONTRIBUTING*"
_PROJECT_DOCUMENTS += "".join(f" {name}" for name in instruction_files())
_WRITING: tuple[Kind, ...] = ("edit", "run", "tool")
_READING: tuple[Kind, ...] = ("read", "search")


def leave_alone(context: StepContext, paths: list[str]) -> None:
    if paths:
        record_own_writes(context.project, [context.project.root / path for path in paths])


def leave_process_files_alone(context: StepContext) -> None:
    """The person's uncommitted settings, plans and tasks stay on disk, and out of every story."""
    leave_alone(context, context.process_files(context.git.compare(context.head, context.trees.snapshot())))


def edits_since(context: StepContext, expected: str | None) -> tuple[Snapshot, list[str]]:
    """With no agent at work, every change is the person's. Their tasks and notes need no answer, so are not listed."""
    generated = context.examiner.generated()
    snapshot = context.checkout.snapshot(context.head, generated)
    edited = context.checkout.touched(expected or snapshot.work, snapshot.work, generated)
    process_files = [path for path in context.process_files(edited) if path not in _in_force(context)]
    if documents := [*process_files, *_new_notes(context, expected or snapshot.work, snapshot.work, edited)]:
        leave_alone(context, documents)
        snapshot, edited = context.snapshot(), [path for path in edited if path not in documents]
    return snapshot, edited


def edits_since_work(context: StepContext, attempt: Attempt) -> list[str]:
    """A commit that was tried has left cockpit's own entries in the plan and the log."""
    own = context.progress_files if attempt.commit_tries else ()
    return [path for path in edits_since(context, attempt.tree)[1] if path not in own]


def require_no_edits(context: StepContext, edited: list[str]) -> None:
    if edited:
        summary = tr("Changed outside the run: {files}.", files=one_line(", ".join(edited)))
        amend = tr("`amend` approves a changed plan or settings; otherwise the approved copies stay in force.")
        can_amend = set(edited) & _in_force(context) and not context.state.attempt_under_way
        raise NeedsPerson(Topic.EDITED, summary, amend if can_amend else "")


def leave_documents_of_attempt(context: StepContext, attempt: Attempt, snapshot: Snapshot) -> list[str]:
    """git cannot tell who wrote what during an attempt. A task or a loose note is the person's, unless the
    agent's own tool calls, the story or the rest of the change name it."""
    state, start = context.state, attempt.started.start
    touched = context.checkout.touched(start, snapshot.disk)
    found = _tasks(context, start, snapshot.disk, touched)
    story = state.stories[attempt.started.story]
    if attempt.started.rung is not None and (notes := _new_notes(context, context.head, snapshot.work, touched)):
        known, shows_tools = ever_recorded(context.project), _shows_tools(_transcript(context, attempt.call))
        loose = (path for path in notes if _is_loose(context, path) and (shows_tools or matches(_NOTES, path)))
        found += sorted({*loose, *known.intersection(notes)})
    if not found:
        return []
    others = (file for file in Change(context.git, context.head, snapshot.work).files if file.path not in found)
    said = [story.story.model_dump_json(), *(check.run for check in state.settings.checks), *map(added_text, others)]
    calls = [each.call for each in story.attempts] + [each.proof_try.call for each in story.attempts if each.proof_try]
    text = "\n".join([*said, *(line for call in calls for line in _writing(_transcript(context, call)))])
    theirs = [path for path in found if PurePosixPath(path).name not in text]
    leave_alone(context, theirs)
    return theirs


def not_named_by_tools(context: StepContext, attempt: Attempt, paths: list[str]) -> list[str]:
    """Those that may be the person's, since the agent shows its tool calls and none that can write names them."""
    lines = _transcript(context, attempt.call)
    written = "\n".join(_writing(lines))
    return [path for path in paths if PurePosixPath(path).name not in written] if _shows_tools(lines) else []


def with_persons_edits(context: StepContext, onto: str, own: str, now: str, *, carried: bool = True) -> str:
    """`onto`, with the person's edits: those from the run's `own` files to `now`, and those `carried` along."""
    for then, edited in [*(context.state.carried if carried else ()), (own, now)]:
        onto = context.trees.with_edits(onto, then, edited, otherwise=now)
    return onto


def _in_force(context: StepContext) -> set[str | None]:
    return {SETTINGS_FILE, context.state.agreement.plan_path, context.state.target.path}


def _tasks(context: StepContext, then: str, now: str, touched: list[str]) -> list[str]:
    """Those that were written. Removing or moving a task is still a fault, and putting it back loses nothing."""
    changed = context.git.compare(then, now)
    tasks = [path for path in touched if matches(OTHER_PROJECTS_TASKS if is_outside(path) else _TASKS, path)]
    gone = {PurePosixPath(path).name for path in tasks if changed[path][1].mode == ABSENT}
    return [path for path in tasks if PurePosixPath(path).name not in gone and path not in _in_force(context)]


def _new_notes(context: StepContext, then: str, now: str, paths: list[str]) -> list[str]:
    """Prose that neither `then` nor the run's head holds, and that is no part of the tests or the set-up."""
    kinds = FileKinds(context.state.settings)
    compared = [context.git.compare(each, now) for each in (then, context.head)]
    return [
        path
        for path in paths
        if matches(_PROSE, path)
        and all(path in each and each[path][0].mode == ABSENT for each in compared)
        and (kinds.of(path) is FileKind.DOCS or (kinds.of(path) is FileKind.SOURCE and _is_loose(context, path)))
    ]


def _is_loose(context: StepContext, path: str) -> bool:
    """At the top of the project, or in a folder that is new there."""
    top, _, rest = path.partition("/")
    is_new = not rest or not context.git.fields("--literal-pathspecs", "ls-tree", "-z", context.head, "--", top)
    return is_new and not matches(_PROJECT_DOCUMENTS, path)


def _transcript(context: StepContext, call: AgentCall | None) -> list[str]:
    if call:
        with suppress(OSError):
            log = context.journal.folder / call.called.folder / OUTPUT_FILE
            return log.read_text(encoding="utf-8", errors="replace").split("\n")
    return []


def _shows_tools(lines: list[str]) -> bool:
    return bool(_of_kinds(lines, (*_WRITING, *_READING)))


def _writing(lines: list[str]) -> list[str]:
    """The tool calls that can write. Of a program that shows none, all that it printed."""
    return _of_kinds(lines, _WRITING) if _shows_tools(lines) else lines


def _of_kinds(lines: list[str], kinds: tuple[Kind, ...]) -> list[str]:
    labels = tuple(AgentEvent(kind, "").line for kind in kinds)
    return [line for line in lines if line.startswith(labels)]
