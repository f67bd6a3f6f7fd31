"""Record a mistake that a person reports."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.rules.event_log import record_event
from cockpit.rules.rule import CANDIDATE, RETIRED
from cockpit.rules.rule_status import RuleStatus, load_statuses

_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9}))?")


def record_feedback(
    project: Project,
    tag: str,
    note: str = "",
    places: Sequence[str] = (),
    *,
    code: str = "",
    rewritten: str = "",
    start: Path | None = None,
    session: str = "",
) -> list[RuleStatus]:
    """A place is a path from `start`, perhaps with `:LINE` or `:FIRST-LAST` for the wrong code. Gives the rules hit."""
    if not tag.strip():
        raise CockpitError(tr("feedback needs a tag: a word for the kind of mistake"))
    files = []
    for place in places:
        lines = _LINES.fullmatch(place)
        path = (start or project.root) / (lines[1] if lines else place)
        # The slash marks a folder, which is then a place of its own, and not one more file of the folder above.
        files.append(project.relative(path) + ("/" if path.is_dir() else ""))
        if lines and not code:
            code = _quote(path, files[-1], int(lines[2]), int(lines[3] or lines[2]))
    before = load_statuses(project).by_id
    payload = {"tag": tag.strip(), "note": note, "files": files, "code": code, "rewritten": rewritten}
    record_event(project, session, "feedback", payload)
    accepted = (each for each in load_statuses(project).by_id.values() if each.status not in (CANDIDATE, RETIRED))
    return [each for each in accepted if each.hits > before.get(each.rule.rule_id, each).hits]


def check_place(project: Project, place: str) -> None:
    """Refuse a place that is not in the project now."""
    lines = _LINES.fullmatch(place)
    name = lines[1] if lines else place
    if not os.path.lexists(project.root / name):
        raise CockpitError(tr("no such file in this project"), name)
    name = project.relative(project.root / name)
    if lines:
        _quote(project.root / name, name, int(lines[2]), int(lines[3] or lines[2]))


def acknowledgement(hit: Sequence[RuleStatus]) -> str:
    if hit:
        return tr("Recorded, as a hit of {ids}.", ids=", ".join(each.rule.rule_id for each in hit))
    return tr("Recorded. A mistake that is recorded twice can be distilled into a rule.")


def _quote(path: Path, name: str, first: int, last: int) -> str:
    lines = read_document(path, name).text.removesuffix("\n").split("\n")
    if not 0 < first <= last <= len(lines):
        raise CockpitError(tr("no such line; the last is {last}", last=len(lines)), name, first)
    return "\n".join(lines[first - 1 : last])
