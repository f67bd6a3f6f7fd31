"""A run that was opened beside an agent works in place: no commit, no reset and no switch of branch.

Its base and its head are snapshots, commits that only `refs/cockpit/` holds.
"""

from cockpit.runs.checkout import changed_paths, is_process_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import EARLY_WRITES
from cockpit.runs.step_context import StepContext


def early_writes(context: StepContext) -> list[str]:
    """Hooks deny these, but a shell command slips past them."""
    state = context.state
    if EARLY_WRITES in state.waivers:
        return []
    snapshot = context.snapshot()
    touched = context.work.touched(state.expected or context.head, snapshot.work, context.examiner.generated())
    return [path for path in touched if not is_process_file(path, state.target)]


def take_in_edits(context: StepContext) -> None:
    """No story is left to judge them, so they join the change that is verified and reviewed."""
    work = context.snapshot().work
    if changed_paths(context.git, context.head, work):
        commit = context.trees.save_by_content(f"{context.state.id}/edits", work, [context.head]).commit
        context.record(e.Based(commit=commit, expected=work))
