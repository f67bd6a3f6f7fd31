"""What a reading of a plan does not run, in words."""

from collections.abc import Sequence
from itertools import groupby

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.short_lists import name_list
from cockpit.plans.aside import Aside
from cockpit.plans.model import Plan


def remarks_on(plan: Plan) -> list[str]:
    """What is not run and what was not read, for the person to see before approving."""
    remarks = []
    for status in Aside:
        if names := [each.id or one_line(each.title, 40) for each in plan.set_aside if each.status is status]:
            remarks.append(tr("not run ({status}): {ids}", status=status.shown, ids=name_list(names, 12)))
    if plan.left_out:
        remarks.append(tr("left out, since they are in no story: lines {lines}", lines=line_spans(plan.left_out)))
    return remarks


def line_spans(lines: Sequence[int]) -> str:
    spans = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda at: at[1] - at[0])]
    return ", ".join(f"{span[0]}–{span[-1]}" if span[1:] else str(span[0]) for span in spans)
