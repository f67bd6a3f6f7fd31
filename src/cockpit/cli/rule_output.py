"""How the `rules` commands show a rule, and a change to one."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.cli.output import show, show_json, tell
from cockpit.project.paths import RULES_FILE, Project
from cockpit.rules.rule import STATUSES, Fields, stamp_of
from cockpit.rules.rule_status import RuleStatus, load_statuses

if TYPE_CHECKING:
    from cockpit.rules.editing import Editor, RuleEdit


def save_and_show(
    editor: "Editor", change: "RuleEdit", as_json: bool, *, dry_run: bool = False, yes: bool = False
) -> None:
    warn(editor.library.problems)
    if change.trial:
        tell("\n".join(change.trial.lines()))
        if not (yes or dry_run) and sys.stdin.isatty():
            click.confirm(tr("Make it a check?"), err=True, abort=True)
    trial = {"trial": change.trial and change.trial.as_json()}
    if dry_run:
        rule = change.rule
        answer(
            change.drafts[0].fields | trial, description(RuleStatus(rule, rule.status, rule.trigger_count, 0)), as_json
        )
        tell(tr("Nothing was saved."))
        return
    editor.save(change)
    statuses = load_statuses(editor.project).by_id
    saved = [statuses[draft.rule.rule_id] for draft in change.drafts]
    answer(rule_records(editor.project, saved)[0] | trial, map(headline, saved), as_json)
    if saved[0].rivals:
        tell(tr("It conflicts with {ids}; `cockpit rules resolve` settles that.", ids=", ".join(saved[0].rivals)))
    if not change.rule.personal and editor.project.git_dir:
        tell(tr("Commit {folder}/ to share it with the team.", folder=Path(RULES_FILE).parent))


def rule_records(project: Project, statuses: Iterable[RuleStatus]) -> list[Fields]:
    """Each rule's line, with today's status and counts."""
    from cockpit.rules.library import Library, read_files

    library = Library(read_files(project))
    return [
        library.history(each.rule.rule_id)[-1].fields
        | {
            "status": each.status,
            "trigger_count": each.hits,
            "last_hit": stamp_of(each.last_hit),
            "personal": each.rule.personal,
            "conflicts_with": each.rivals,
        }
        for each in statuses
    ]


def headline(current: RuleStatus) -> str:
    return f"{current.rule.rule_id}  {tr(STATUSES[current.status])}  {one_line(current.rule.sentence(reason=False))}"


def description(current: RuleStatus) -> list[str]:
    from cockpit.rules.rule_text import facts, frame_text

    rule = current.rule
    return [
        f"{rule.rule_id}  {rule.sentence()}",
        *([] if rule.is_worded else [f"  {frame_text(rule)}"]),
        *(f"  {name}: {value}" for name, value in facts(current)),
        *([f"  {tr('Not like this: {code}', code=one_line(rule.counter_example))}"] if rule.counter_example else []),
    ]


def answer(document: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        show_json(document)
    elif text := "\n".join(lines).strip():
        show(text)


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        tell(f"cockpit: {problem}")
