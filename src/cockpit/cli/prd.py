"""`cockpit prd`: look at a plan as cockpit reads it."""

from pathlib import Path

import click

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.plans.model import Story, in_work_order
from cockpit.plans.plan_file import read_plan, require_runnable
from cockpit.plans.remarks import remarks_on


@click.group()
def prd() -> None:
    """Read plans."""


@prd.command("show")
@click.argument("file")
@json_option
def show_plan(file: str, as_json: bool) -> None:
    """Show the stories and criteria that cockpit finds in a plan.

    \b
    cockpit prd show tasks/prd-discounts.md
    cockpit prd show TODO.md
    cockpit prd show prd.json --json
    """
    plan = read_plan(Path(file), file)
    warnings = [*remarks_on(plan), *plan.warnings]
    try:
        require_runnable(plan, file)
    except CockpitError as error:
        warnings.append(str(error))
    order = [story.id for story in in_work_order(plan.stories)]
    if as_json:
        show_json(plan.model_dump(mode="json") | {"order": order, "warnings": warnings})
    else:
        show(plan.title)
        if plan.branch:
            show(tr("on branch {name}", name=plan.branch))
        for story in plan.stories:
            show("\n" + _describe(story))
        if plan.set_aside:
            show(
                "\n"
                + "\n".join(
                    one_line(f"[-] {each.id}  {each.title} ({each.status.shown})", 400) for each in plan.set_aside
                )
            )
        if order != [story.id for story in plan.stories]:
            show("\n" + tr("Order of work: {ids}", ids=", ".join(order)))
    for warning in warnings:
        tell(tr("note: {warning}", warning=warning))


def _describe(story: Story) -> str:
    facts = [
        story.priority is not None and tr("priority {rank}", rank=story.priority),
        story.depends_on and tr("comes after {ids}", ids=", ".join(story.depends_on)),
        story.paths and tr("touches {paths}", paths=", ".join(story.paths)),
        story.refactoring and tr("a refactoring"),
    ]
    lines = [f"{_box(story.passes)} {story.id}  {story.title}"]
    lines += [f"    {fact}" for fact in facts if fact]
    lines += [f"    {_box(criterion.ticked)} {one_line(criterion.text, 2000)}" for criterion in story.criteria]
    return "\n".join(lines)


def _box(ticked: bool) -> str:
    return "[x]" if ticked else "[ ]"
