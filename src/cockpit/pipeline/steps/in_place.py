"""A run that was opened beside an agent works in place: no commit, no reset and no switch of branch.

Its base and its head are snapshots, commits that only `refs/cockpit/` holds.
"""

from cockpit.pipeline import entries as e
from cockpit.pipeline.state import EARLY_WRITES
from cockpit.pipeline.work import changed_paths, is_paper
from cockpit.pipeline.workshop import Workshop


def early_writes(shop: Workshop) -> list[str]:
    """Hooks deny these, but a shell command slips past them."""
    state = shop.state
    if EARLY_WRITES in state.waivers:
        return []
    look = shop.look()
    touched = shop.work.touched(state.expected or shop.head, look.work, shop.examiner.generated())
    return [path for path in touched if not is_paper(path, state.target)]


def take_in_edits(shop: Workshop) -> None:
    """No story is left to judge them, so they join the change that is verified and reviewed."""
    work = shop.look().work
    if changed_paths(shop.git, shop.head, work):
        commit = shop.trees.save_by_content(f"{shop.state.id}/edits", work, [shop.head]).commit
        shop.record(e.Based(commit=commit, expected=work))
