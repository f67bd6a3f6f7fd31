"""A plan without its marks, by which tests see that marking changed nothing else."""

import json
import re

from cockpit.base.decoding import TextFile, decode
from cockpit.plans.json_plan import JsonPlan, _flag
from cockpit.plans.markdown_plan import PLAN_COMPLETE, STORY_DONE
from cockpit.plans.plan_file import open_plan
from cockpit.plans.text_edits import apply_edits

_STATUS_LINE = re.compile(rf"^[ \t>]*(?:{re.escape(STORY_DONE)}|{re.escape(PLAN_COMPLETE)})(?:\n|\Z)", re.MULTILINE)
_TICK = re.compile(r"^([ \t>|#*+.)\d-]*\[)[xX](?=\])", re.MULTILINE)


def without_marks(data: bytes, name: str) -> str:
    """A text that is the same before and after any marking, and differs after any other edit. For comparing."""
    text = decode(data, name).text
    source = open_plan(TextFile(text), name)
    if isinstance(source, JsonPlan):
        for owner in (source.top, *(story for _, story in source.found)):
            owner.pop(_flag(owner) or "passes", None)
        return json.dumps(source.data, indent=2, ensure_ascii=False)
    if source.found:
        # Marking loses what a status said before, so the form that all states share is the fully marked one.
        edits = [edit for index in range(len(source.found)) for edit in source.story_edits(index)]
        text = apply_edits(text, edits + source.completion_edits())
    return _TICK.sub(r"\1 ", _STATUS_LINE.sub("", text))
