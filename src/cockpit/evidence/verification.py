"""Judge any checkout against a revision, with no run, plan or agent."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cockpit.agents.process_tree import end_leftovers
from cockpit.agents.supervisor import never
from cockpit.base.decoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.evidence.detection import detect_checks
from cockpit.evidence.examiner import Examiner, ignore_progress
from cockpit.evidence.judgement import Judgement, Terms
from cockpit.evidence.rule_patterns import record_failures
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.run_lock import run_lock
from cockpit.project.settings import Settings, load_settings, parse_settings

_KEPT_LOG_FOLDERS = 10


@dataclass(frozen=True)
class Verification:
    judgement: Judgement
    base: str
    """The commit that the checkout was held against."""
    tree: str
    """The checkout as it was judged."""


def verify_checkout(
    project: Project,
    base: str | None = None,
    *,
    on_progress: Callable[[str], None] = ignore_progress,
    should_stop: Callable[[], bool] = never,
) -> Verification:
    """Without `base`, judge the uncommitted work. It takes the run lock."""
    trees = Trees(project)
    commit = _starting_point(project, base)
    settings, notes = settings_at(project, commit)
    with run_lock(project):
        end_leftovers(project, agents=False)  # a check of a killed command may still be writing in the copy
        session = f"verify-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"
        folder = _log_folder(project, session)
        examiner = Examiner(
            project, settings, folder, on_progress=on_progress, should_stop=should_stop, session=session
        )
        base_tree, tree = trees.git.tree_of(commit), trees.snapshot()
        began = int(trees.git.run("show", "--no-patch", "--format=%ct", commit))
        subjects = trees.git.raw(
            "rev-list", "--no-merges", "--no-commit-header", "--format=%s", f"{commit}..HEAD", "--"
        )
        terms = Terms(began_ns=began * 10**9, subjects=tuple(subjects.decode(errors="replace").splitlines()))
        judgement = examiner.judge(base_tree, tree, terms)
        record_failures(project, session, judgement.findings, Change(trees.git, base_tree, tree), commit)
    if tree == base_tree:
        note = tr("Nothing differs from {commit}. To judge commits, name their base: --base main", commit=commit[:10])
        notes.append(note)
    return Verification(judgement.model_copy(update={"notes": (*notes, *judgement.notes)}), commit, tree)


def _starting_point(project: Project, base: str | None) -> str:
    """Where the work left `base`: what that branch has gained since is no part of the change."""
    git = Git(project.root)
    head = git.head()
    if head is None:
        raise CockpitError(tr("the repository has no commit to compare with; make a first one"))
    commit = git.resolve(base) if base is not None else head
    if commit is None:
        raise CockpitError(tr("`{revision}` is no commit here; in a shallow clone, fetch it first", revision=base))
    fork = git.answer("merge-base", commit, head)
    if fork not in (commit, head) and _is_history_cut(project, commit, head, *([f"^{fork}"] if fork else [])):
        message = translatable(
            "this clone is too shallow to tell where HEAD left `{revision}`;"
            " run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
        )
        raise CockpitError(tr(message, revision=base))
    if not fork:
        raise CockpitError(tr("`{revision}` and HEAD share no history; name a commit that HEAD has", revision=base))
    return fork


def _is_history_cut(project: Project, *revisions: str) -> bool:
    """Whether a shallow clone ends among these commits. A later common ancestor may lie behind that end."""
    shallow = project.common_dir / "shallow"
    ends = set(shallow.read_bytes().split()) if shallow.is_file() else set()
    return bool(ends) and not ends.isdisjoint(Git(project.root).raw("rev-list", *revisions, "--").split())


def settings_at(project: Project, base: str) -> tuple[Settings, list[str]]:
    """The base's settings, so that a change cannot choose how it is judged, and notes on where else they came from."""
    if (stored := Git(project.root).read(base, SETTINGS_FILE)) is not None:
        name = SETTINGS_FILE if project.is_for_turns else f"{base[:10]}:{SETTINGS_FILE}"  # a turn's base has no name
        return parse_settings(decode(stored, name).text, name), []
    settings, notes = checkout_settings(project)
    return settings, notes or [tr("The base has no cockpit.yaml, so the checkout's is used.")]


def checkout_settings(project: Project) -> tuple[Settings, list[str]]:
    """With no file, those of the checks that are detected."""
    if (project.root / SETTINGS_FILE).exists():
        return load_settings(project), []
    checks = detect_checks(project.root)
    names = ", ".join(check.name for check in checks)
    if not checks:
        return Settings(version=1), [tr("There is no cockpit.yaml and no check was detected, so nothing ran.")]
    note = tr("There is no cockpit.yaml, so the checks were detected: {names}", names=names)
    return Settings(version=1, checks=tuple(checks)), [note]


def _log_folder(project: Project, session: str) -> Path:
    folders = project.checkout_dir / "verify"
    for old in sorted(folders.glob("verify-*"))[:-_KEPT_LOG_FOLDERS]:
        shutil.rmtree(old, ignore_errors=True)
    return folders / session
