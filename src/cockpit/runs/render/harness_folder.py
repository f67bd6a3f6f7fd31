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
from cockpit.base.secrets import mask_credentials
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.project.status_line import publish_status_line
from cockpit.runs.foreign_baton import claimed_state
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES, artifact_files, artifact_text
from cockpit.runs.render.baton import BATON_FILE, baton_text
from cockpit.runs.render.phrases import short_status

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
        earlier = [
            path
            for name in (BATON_FILE, *FILES.values(), "_quality_audit_*.md")
            for path in project.harness_dir.glob(name)
        ]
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
    before, after = (
        [line.rstrip() for line in text.strip().split("\n")] for text in (artifact_text(state, stage), edited)
    )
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
