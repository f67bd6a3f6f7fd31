"""The harness folder: the journal published as files. What cockpit did not write there is copied before it goes."""

import difflib
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask_credentials
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.project.status_line import publish_status_line
from cockpit.runs.foreign_baton import OWN_MARK, claimed_state
from cockpit.runs.model.stages import MAX_REPAIRS, PIPELINE, Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.artifacts import FILES, artifact_files, artifact_text, local_time
from cockpit.runs.render.phrases import next_action, short_status, stage_mark, status_word

KEPT_DIR = "kept"


class _Ledger(NamedTuple):
    """The hashes of the files that were published for a run, by name."""

    run: str | None
    files: dict[str, str]


def publish(project: Project, state: RunState) -> None:
    """Write what has changed or gone missing. An outside edit stays until there is something new to say."""
    from cockpit.runs.render.guard_file import publish_guard  # here, so that a reader of the run does not load it

    publish_guard(project, state)
    ledger = _published(project)
    published = dict(ledger.files)
    files = {BATON_FILE: mask_credentials(baton_text(state)), **artifact_files(state)}
    if ledger.run != state.id:
        patterns = (BATON_FILE, *FILES.values(), "_quality_audit_*.md")
        earlier = [path for pattern in patterns for path in project.harness_dir.glob(pattern)]
        for path in filter(Path.is_file, earlier):
            _keep_foreign(path, published)
            path.unlink()
        published = {}
    for name, text in files.items():
        path, content = project.harness_dir / name, text.encode(errors="replace")
        if published.get(name) != _fingerprint(content) or not path.exists():
            _keep_foreign(path, published)
            if path.is_symlink():
                path.unlink()
            write_atomic(path, content, durable=False)
            published[name] = _fingerprint(content)
    if ledger != (state.id, published):
        write_record(_ledger(project), _Ledger(state.id, published), durable=False)
    publish_status_line(project, state.id, short_status(state), needs_runner=state.is_working)


def outside_text(project: Project, name: str) -> str | None:
    """The file's text, unless it is as cockpit wrote it."""
    path, known = project.harness_dir / name, _published(project).files.get(name)
    with suppress(OSError, CockpitError):
        if _fingerprint(path.read_bytes()) != known:
            return read_document(path).text
    return None


def baton_claim(project: Project, state: RunState) -> str | None:
    """What a hand-edited baton says, where that differs from the journal."""
    claimed = claimed_state(text) if (text := outside_text(project, BATON_FILE)) and not state.closed else None
    if claimed in (None, state.stage):
        return None
    return tr("The baton claims {claimed}, evidence says {stage}.", claimed=claimed, stage=state.stage)


def artifact_edit(project: Project, state: RunState, stage: Stage) -> str:
    """The person's edit of a stage's artifact, as a diff; empty if there is none."""
    edited = outside_text(project, FILES[stage]) if state.documents[stage].versions else None
    if edited is None:
        return ""
    texts = (artifact_text(state, stage), edited)
    before, after = ([line.rstrip() for line in text.strip().split("\n")] for text in texts)
    return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=1))[2:])


def _keep_foreign(path: Path, published: dict[str, str]) -> None:
    if path.is_file() and (found := _fingerprint(content := path.read_bytes())) != published.get(path.name):
        write_atomic(path.parent / KEPT_DIR / f"{path.stem}.{found[:8]}{path.suffix}", content)


def _published(project: Project) -> _Ledger:
    return read_cache(_ledger(project), _Ledger) or _Ledger(None, {})


def _ledger(project: Project) -> Path:
    return project.checkout_dir / "published.json"


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


BATON_FILE = "_baton.md"
FORMAT_VERSION = 1


def baton_text(state: RunState) -> str:
    """`_baton.md`: the state of the run, for whoever takes it over."""
    facts = [
        f"State: {state.stage}",  # in English in every language: programs read it
        tr("Mode: {mode}", mode=mode(state)),
        tr("Run: {run}, flow {flow}", run=state.id, flow=state.flow),
        tr("Branch: {branch}", branch=state.branch),
        tr("Updated: {time}", time=local_time(state.ts)),
    ]
    stories = [
        f"- [{'x' if story.status is StoryStatus.ACCEPTED else ' '}] {one_line(f'{story.id} {story.story.title}')}"
        f" ({status_word(state, story)}"
        + "".join(f"; {attempt.agent}: {attempt.verdict or '…'}" for attempt in story.attempts)
        + ")"
        for story in state.stories.values()
    ]
    blocks = [
        f"{OWN_MARK} {FORMAT_VERSION}. {tr('Rendered from the journal: an edit here is only a claim.')} -->",
        f"# {one_line(state.target.title)}",
        "\n".join(f"- {fact}" for fact in facts),
        f"## {tr('Stages')}",
        "\n".join(_stage_line(state, stage) for stage in PIPELINE),
        *([f"## {tr('Stories')}", "\n".join(stories)] if stories else []),
        f"## {tr('Next action')}",
        next_action(state),
    ]
    return "\n\n".join(blocks) + "\n"


def mode(state: RunState) -> str:
    if state.stage in PIPELINE and state.visit.feedback:
        return "DESIGN_FIX" if state.stage is Stage.DESIGN else "REVIEW_FIX"
    return "RETRY_FIX" if state.active_story and len(state.active_story.attempts) > 1 else "NORMAL"


def _stage_line(state: RunState, stage: Stage) -> str:
    mark = stage_mark(state, stage)
    if mark == "skipped":
        return f"- [-] {stage} ({tr('skipped')})"
    repairs = tr("repairs {used}/{limit}", used=state.repairs[stage], limit=MAX_REPAIRS)
    return f"- [{'x' if mark == 'passed' else ' '}] {stage}" + ("" if stage is Stage.CONFIRM else f" ({repairs})")
