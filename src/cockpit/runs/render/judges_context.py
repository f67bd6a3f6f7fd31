"""What the reviewer's and the verifier's briefs say about giving tests, and about what is settled already."""

import json

from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.changes import Change
from cockpit.git.trees import Trees
from cockpit.project.paths import PROGRESS_FILE, Project
from cockpit.runs.ledger import dismissed, ledger
from cockpit.runs.model.state import RunState
from cockpit.runs.render.defect_text import listed

_MOST_LISTED = 15


def judges_values(project: Project, state: RunState, change: Change, story: str | None) -> dict[str, object]:
    """For a reviewer of `story`, or else for the verifier."""
    kinds, paths = FileKinds(state.settings), set(change.paths)
    tests = (file.path for file in change.files if file.new and kinds.of(file.path) is FileKind.TEST)
    notes = [each for each in ledger(state) if each.is_open and each.id in state.defects and not each.shown]
    # A later story may mend an earlier one's note, and the verifier reads the whole change.
    in_sight = [each for each in notes if story in (None, each.story) or each.file in paths]
    by_models = (each for each in dismissed(project, state) if each.source in ("reviewer", "verifier", "auditor"))
    return {
        "test_checks": [
            f"`{check.run.replace('{junit}', 'junit.xml')}`" for check in state.settings.checks if runs_tests(check)
        ],
        "as_json": lambda text: json.dumps(text, ensure_ascii=False),
        "progress_log": next((path for path in change.paths if path.rpartition("/")[2] == PROGRESS_FILE), ""),
        "example_test": next((path for path in tests if "__init__" not in path), ""),
        "earlier_notes": listed(in_sight[-_MOST_LISTED:]),
        "dismissals": listed([each for each in by_models if not each.file or each.file in paths][-_MOST_LISTED:]),
    }


def without_records(project: Project, state: RunState, change: Change) -> Change:
    """The plan, the log and the tasks are no part of the product."""
    kinds = FileKinds(state.settings)
    records = [
        path for path in change.paths if kinds.of(path) is FileKind.BOOKKEEPING or path == state.agreement.plan_path
    ]
    return (
        Change(change.git, change.base, Trees(project).overlay(change.tree, change.base, records))
        if records
        else change
    )
