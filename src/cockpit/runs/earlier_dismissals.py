"""What the person dismissed in earlier runs. A new run copies it into its opening entry, so its fold stays pure."""

import json
from contextlib import suppress

from cockpit.base.errors import CockpitError
from cockpit.project.paths import Project
from cockpit.runs.journal import JOURNAL_FILE, Journal
from cockpit.runs.ledger import ledger
from cockpit.runs.model.entries import Overridden, SentBack, Waived
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.same_finding import dismissal_of
from cockpit.runs.store import all_run_ids, run_folder

_MARKS = [json.dumps(kind.stored_as).encode() for kind in (Waived, Overridden, SentBack)]


def earlier_dismissals(project: Project) -> tuple[LedgerEntry, ...]:
    """Oldest first, each once. One that a later run sent back to be fixed holds no longer."""
    kept: list[LedgerEntry] = []
    for run in all_run_ids(project):
        for found in _decided_in(project, run):
            found = found.model_copy(update={"raised": 0, "story": None, "suggestion": ""})
            known = [each for each in kept if _is_repeated(found, each)]
            if found.status != "dismissed":
                kept = [each for each in kept if each not in known]
            elif all((each.title, each.kind) != (found.title, found.kind) for each in known):
                kept.append(found)
    return tuple(kept)


def _decided_in(project: Project, run: str) -> list[LedgerEntry]:
    with suppress(CockpitError, OSError):  # a damaged journal must not keep another run from opening
        stored = (run_folder(project, run) / JOURNAL_FILE).read_bytes()
        if any(mark in stored for mark in _MARKS):  # quicker than folding every journal
            found = ledger(Journal(run_folder(project, run)).state)
            decided = (each for each in found if each.lasts and (each.status == "dismissed" or each.sent_back))
            return sorted(decided, key=lambda each: each.status == "dismissed")
    return []


def _is_repeated(found: LedgerEntry, old: LedgerEntry) -> bool:
    return bool(found.content_id and found.content_id == old.content_id) or dismissal_of(found, [old]) is not None
