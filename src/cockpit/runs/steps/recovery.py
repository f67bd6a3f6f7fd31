"""Deal with what a killed runner or a failed write left half done, before the journal's next step is taken."""

import os
import shutil
import time
from contextlib import suppress

from cockpit.agents.process_tree import end_leftovers
from cockpit.base.errors import CockpitError
from cockpit.base.files import DRAFT_PATTERN, is_held
from cockpit.copies.slots import discard, slots_of
from cockpit.git.ignored_files import end_work, ignored_paths
from cockpit.git.private_index import FOLDER_PREFIX
from cockpit.git.stale_locks import clear_own_locks
from cockpit.project.own_writes import keep_recording, write_own
from cockpit.project.paths import PLANS_DIR, SETTINGS_FILE
from cockpit.runs.model.stages import Stage
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.merging import undo_landings, undo_unverified_merge

_SCRATCH_SECONDS = 3600


def recover_from_crash(context: StepContext) -> None:
    """Called once, when a runner takes the run up."""
    end_leftovers(context.project)
    clear_own_locks(context.project)
    undo_landings(context.project, context.tell_replaced)
    context.trees.hide_earlier_secrets()
    if not context.state.parked:
        context.keep_private(ignored_paths(context.git))
    keep_recording(context.project)
    _bring_process_files_back(context)
    root = context.project.root
    listed = context.git.fields("ls-files", "-z", "--others", "--exclude-standard", f":(glob)**/{DRAFT_PATTERN}")
    perhaps_ignored = (root, root / PLANS_DIR, context.project.harness_dir)
    drafts = [root / path for path in listed] + [each for at in perhaps_ignored for each in at.glob(DRAFT_PATTERN)]
    for draft in drafts:
        with suppress(OSError):
            if not is_held(draft):
                draft.unlink()
    for folder in context.project.checkout_dir.glob(f"{FOLDER_PREFIX}*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _SCRATCH_SECONDS:  # a younger one may be in use by the pane
                shutil.rmtree(folder)


def complete_moves(context: StepContext) -> None:
    """Called before every step, so that none takes half-moved files for somebody's edits."""
    if not context.state.parked:
        context.keep_private()
    context.trees.finish_restoring()
    undo_unverified_merge(context)


def release_checkout(context: StepContext) -> None:
    """Once the run has ended or is parked. A worktree's copies are large, and will not be used again."""
    with suppress(OSError, CockpitError):  # its folder may be gone
        end_work(context.project, context.trees.uncovered())
    for slot in slots_of(context.project.top) if context.state.opened.worktree else ():
        discard(slot)


def _bring_process_files_back(context: StepContext) -> None:
    """Until the run has committed them, `git clean` can take its plan and settings. The journal has their text."""
    state = context.state
    if state.head or state.halt or context.git.branch() != state.opened.start_branch:
        return
    shown = (state.question and state.question.agreement) or state.agreement
    designs = state.documents[Stage.DESIGN].versions
    process_files: dict[str | None, str] = {SETTINGS_FILE: shown.settings_text}
    process_files |= {each.plan_path: each.plan_text for each in designs if each.plan_text and not each.problems}
    for path, text in (process_files | {shown.plan_path: shown.plan_text}).items():
        is_gone = path and text and not os.path.lexists(context.project.root / path)
        if path and is_gone and context.git.read("HEAD", path) is None:
            write_own(context.project, path, text.encode(errors="replace"))
