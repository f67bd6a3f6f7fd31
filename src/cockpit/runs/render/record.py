"""What a finished run leaves behind: a short record for the project, and the full one with its journal."""

import json
import re
import textwrap
import time
from collections.abc import Iterable
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.report import summary_marks
from cockpit.git.trees import Trees
from cockpit.project.archive import RECORD_FILE
from cockpit.project.paths import Project
from cockpit.runs.amendments import amendments, points_of
from cockpit.runs.asked_changes import changed_commands
from cockpit.runs.commit_message import split_type
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES, archive_folder, artifact_files, exceptions
from cockpit.runs.render.commit_words import story_message
from cockpit.runs.render.ledger_text import audit_outcome

_WIDTH = 80
_CODE = re.compile(r"(`[^`]+`)")
_MARKUP = re.compile(r"[\\*\[\]<`~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
# At the start of a line these would begin a block.
_BLOCK_MARKER = re.compile(r" (?=[-+#>=|]|\d+[.)])")


class RecordHead(NamedTuple):
    done: list[str]
    deviated: list[str]


def record_head(state: RunState) -> RecordHead:
    """The few lines that head the record, and the report that the person reads."""
    done = []
    for story in state.accepted:
        words = split_type(story_message(state, story).subject)[1]
        done.append(f"{story.id} {words}" if story.is_repair and story.id not in words else words)
    return RecordHead(done, exceptions(state))


def record_names(state: RunState) -> list[str]:
    """The files of the run's folder that land. An analysis is all that a `review` makes, so it is among them."""
    if state.settings.archive == "full":
        return [*artifact_files(state), RECORD_FILE]
    analysis = [FILES[Stage.ANALYZE]] if state.flow is Flow.REVIEW and state.documents[Stage.ANALYZE].versions else []
    return [] if state.settings.archive == "none" else [*analysis, RECORD_FILE]


def full_record(project: Project, state: RunState) -> dict[str, str]:
    """By file name."""
    return {name: mask(text) for name, text in {RECORD_FILE: _summary(project, state), **artifact_files(state)}.items()}


def history_line(state: RunState) -> bytes:
    audit = state.documents[Stage.JUDGE].audit
    line = {
        "version": 1,
        "run": state.id,
        "date": time.strftime("%Y-%m-%d", time.localtime(state.ts)),
        "title": mask(state.target.title),
        "flow": state.flow.value,
        "stories": [story.id for story in state.accepted],
        "score": audit.score if audit else None,
        "reviewed": state.reviewed,
        "folder": archive_folder(state),
    }
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"


def _summary(project: Project, state: RunState) -> str:
    """The plan stays as it was approved, so this is where a later reader learns what overrode it."""
    head = record_head(state)
    changed = changed_commands(Trees(project), state, (each.story for each in state.accepted))
    # A comment too may be about a line that the person took out later.
    said = [point for each in amendments(state) for point in points_of(each, quotes=not state.standing_edits)]
    said += [tr("The plan's `check: {old}` ran as `{new}`.", old=old, new=new) for old, new in changed.items()]
    sections = {
        tr("What was done"): head.done,
        tr("What deviated"): head.deviated or [tr("Nothing deviated.")],
        tr("Amendments by the person"): said,
        tr("Open findings"): [f"{each.place} {each.title}" for each in open_findings(state)],
        tr("Evidence"): [*_evidence(state), tr("The full record: `cockpit report --full --run {run}`", run=state.id)],
    }
    blocks = [f"## {title}\n\n{_as_list(lines)}" for title, lines in sections.items() if lines]
    return "\n\n".join([f"# {_plain(state.target.title).rstrip('.。!:;,#')}".strip(), *blocks]) + "\n"


def _evidence(state: RunState) -> Iterable[str]:
    judged = [(story.id, story.last.judged.judgement) for story in state.accepted if story.last and story.last.judged]
    judged += [(tr("Final checks"), state.verification.judgement)] if state.verification else []
    for name, judgement in judged:
        if marks := ", ".join(text for _, text in summary_marks(judgement)):
            yield f"{name}: {marks}"
    if audit := state.documents[Stage.JUDGE].audit:
        yield tr("Audit: {outcome}", outcome=audit_outcome(state, audit))


def _as_list(lines: Iterable[str]) -> str:
    """As Markdown's formatters and linters would leave it."""
    items = (re.sub(r"^([-+#>])|^(\d+)([.)])", r"\2\\\1\3", _plain(line)) for line in lines)
    glued = (_CODE.sub(lambda code: code[0].replace(" ", "\0"), _BLOCK_MARKER.sub("\0", item)) for item in items)
    wrapper = textwrap.TextWrapper(_WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, glued)).replace("\0", " ")


def _plain(text: str) -> str:
    """Nothing in it is markup but its code spans. Masked first: escaping would hide a secret from the mask."""
    parts = _CODE.split(one_line(mask(text), 2000))
    return "".join(part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts))
