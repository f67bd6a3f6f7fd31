"""Deal with what a killed runner or a failed write left half done, before the journal's next step is taken."""

import os
import shutil
import time
from contextlib import suppress

from cockpit.agents.family import end_leftovers
from cockpit.copies.store import discard, slots_of
from cockpit.errors import CockpitError
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.steps.landing import take_back_landings
from cockpit.pipeline.steps.merging import take_back
from cockpit.pipeline.workshop import Workshop
from cockpit.workspace.files import DRAFT_PATTERN, is_held
from cockpit.workspace.git_locks import clear_own_locks
from cockpit.workspace.ignored_files import end_work, ignored_paths
from cockpit.workspace.own_writes import keep_recording, write_own
from cockpit.workspace.private_index import FOLDER_PREFIX
from cockpit.workspace.project import PLANS_DIR, SETTINGS_FILE

_SCRATCH_SECONDS = 3600


def clear_wreckage(shop: Workshop) -> None:
    """Once, when a runner takes the run up."""
    end_leftovers(shop.project)
    clear_own_locks(shop.project)
    take_back_landings(shop.project, shop.tell_replaced)
    shop.trees.hide_earlier_secrets()
    if not shop.state.parked:
        shop.keep_private(ignored_paths(shop.git))
    keep_recording(shop.project)
    _bring_papers_back(shop)
    root = shop.project.root
    listed = shop.git.fields("ls-files", "-z", "--others", "--exclude-standard", f":(glob)**/{DRAFT_PATTERN}")
    perhaps_ignored = (root, root / PLANS_DIR, shop.project.harness_dir)
    for draft in [
        *(root / path for path in listed),
        *(each for at in perhaps_ignored for each in at.glob(DRAFT_PATTERN)),
    ]:
        with suppress(OSError):
            if not is_held(draft):
                draft.unlink()
    for folder in shop.project.checkout_dir.glob(f"{FOLDER_PREFIX}*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _SCRATCH_SECONDS:  # a younger one may be an onlooker's
                shutil.rmtree(folder)


def complete_moves(shop: Workshop) -> None:
    """Before every step, so that none takes half-moved files for somebody's edits."""
    if not shop.state.parked:
        shop.keep_private()
    shop.trees.finish_restoring()
    take_back(shop)


def release_checkout(shop: Workshop) -> None:
    """Once the run has ended or is parked. A worktree's copies are large, and will not be used again."""
    with suppress(OSError, CockpitError):  # its folder may be gone
        end_work(shop.project, shop.trees.uncovered())
    for slot in slots_of(shop.project.root) if shop.state.opened.worktree else ():
        discard(slot)


def _bring_papers_back(shop: Workshop) -> None:
    """Until the run has committed them, `git clean` can take its plan and settings. The journal has their text."""
    state = shop.state
    if state.head or state.halt or shop.git.branch() != state.opened.start_branch:
        return
    shown = (state.question and state.question.agreement) or state.agreement
    designs = state.documents[Stage.DESIGN].versions
    papers: dict[str | None, str] = {SETTINGS_FILE: shown.settings_text}
    papers |= {each.plan_path: each.plan_text for each in designs if each.plan_text and not each.problems}
    for path, text in (papers | {shown.plan_path: shown.plan_text}).items():
        if path and text and not os.path.lexists(shop.project.root / path) and shop.git.read("HEAD", path) is None:
            write_own(shop.project, path, text.encode(errors="replace"))
