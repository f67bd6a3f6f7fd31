"""How the entries about wording and landing change a run's state."""

from cockpit.runs.model import entries as e
from cockpit.runs.model.state import RunState


def approved(entry: e.Approved, state: RunState) -> None:
    landing = state.landing
    if not state.merge_wanted:  # else a crash cut a merge short, and its commit may have landed
        landing.squashed = None
    state.reviewed, state.merge_wanted, state.why_unmerged = not entry.unattended, entry.merge, ""
    landing.squash, landing.pr_wanted, landing.message = entry.squash, entry.pr, entry.message
    if entry.message and state.wording.refused:
        state.wording.given[""] = entry.message  # an example for the commit that was refused


def void_approval(state: RunState) -> None:
    state.visit.approval, state.visit.closing = None, False
    state.reviewed = state.merge_wanted = state.landing.pr_wanted = False


def merged(entry: e.Merged, state: RunState) -> None:
    state.merged_into, state.why_unmerged, state.merge_doubts = entry.into, entry.why_not, entry.doubts
    state.merge_wanted = state.landing.pr_wanted = False
    if entry.commit:  # after a squash, only that commit is sure to be kept
        state.landing.merged_head, state.head = state.head, entry.commit


def apply(entry: e.Worded | e.Squashed | e.PullRequested | e.LeftOut, state: RunState) -> None:
    wording, landing = state.wording, state.landing
    match entry:
        case e.Worded(given=given) if given:
            wording.given.pop(wording.refused, None)
            wording.given[wording.refused], state.question = given, None
        case e.Worded():
            wording.form, wording.refused = entry.form, entry.refused
        case e.Squashed():
            landing.squashed = entry.head, entry.commit
        case e.PullRequested():
            landing.pr_wanted, landing.pr_url, landing.pr_head = False, entry.url, state.head
        case e.LeftOut(obstacle=obstacle) if obstacle:
            landing.obstacles |= dict.fromkeys(entry.files, obstacle)
        case e.LeftOut():
            landing.left_out |= dict.fromkeys(entry.files, entry.check)
