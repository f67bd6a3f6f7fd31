"""`cockpit todo`: the task files under `todo/`."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cockpit.base.errors import Exit
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.cli.help_layout import HelpLayout
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.cli.task_rows import BOXES, show_tasks, task_record, task_row
from cockpit.project.paths import Project
from cockpit.tasks.filtering import ORDERS, Order
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.task import STATUSES, Status, Task

if TYPE_CHECKING:
    from cockpit.tasks.importing import ImportedTask
    from cockpit.tasks.renumbering import Direction
    from cockpit.tasks.store import TaskChange, TaskStore

_TOTALS = translatable("{pending} pending, {done} done, {abandon} abandoned")

references_argument = click.argument("references", metavar="TASK...", nargs=-1, required=True)
children_option = click.option(
    "--children/--no-children", default=None, help="Do the same to pending children, or leave them. Default: ask."
)


@click.group(cls=HelpLayout)
def todo() -> None:
    """Triage the tasks under todo/. Name a TASK by its number or its path.

    \b
    cockpit todo add "Percentage discounts"
    cockpit todo add "Round to cents" --parent 01
    cockpit todo done 01.01
    cockpit todo undo
    """


@todo.command("list")
@click.argument("words", nargs=-1)
@click.option("--status", type=click.Choice(STATUSES), help="Only tasks with this status.")
@click.option(
    "--filter", "pattern", default="", metavar="PATTERN", help="As the Todo screen's filter: fuzzy, best first."
)
@click.option("--sort", "order", type=click.Choice(ORDERS), default="number", help="What to order them by.")
@json_option
def list_tasks(words: tuple[str, ...], status: Status | None, pattern: str, order: Order, as_json: bool) -> None:
    """List tasks in order; with WORDS, those that have them all in their title or text.

    \b
    cockpit todo list --status pending
    cockpit todo list discount 折扣
    cockpit todo list --filter '#api !p:low' --sort priority
    """
    show_tasks(" ".join(words), status, as_json=as_json, pattern=pattern, order=order)


@todo.command()
@json_option
def summary(as_json: bool) -> None:
    """Report progress: in all, and for each pending task that has children."""
    board = TaskIndex(Project.find()).read()
    counts = board.counts()
    verified = sum(task.evidence is not None for task in board.tasks)
    pending = board.matching(status="pending")
    parents = [task for task in pending if board.descendants(task)]
    flagged = [task for task in board.tasks if board.flags(task)]
    upcoming = next((task for task in pending if not task.problem and not board.open_children([task])), None)
    if as_json:
        groups = {"parents": parents, "flagged": flagged}
        records = {name: [task_record(board, task) for task in tasks] for name, tasks in groups.items()}
        totals = dict([*counts.items(), ("total", len(board.tasks)), ("done_with_evidence", verified)])
        show_json({**totals, "next": upcoming and task_record(board, upcoming), **records})
        return
    show(tr(_TOTALS, **counts))
    if counts["done"]:
        percent = 100 * counts["done"] // (counts["done"] + counts["pending"])
        show(tr("{percent}% done; {verified} with evidence", percent=percent, verified=verified))
    lists = {tr("Next up:"): [upcoming] if upcoming else [], tr("With children:"): parents, tr("To tidy:"): flagged}
    for heading, tasks in lists.items():
        if tasks:
            show("\n".join(["", heading, *(task_row(board, task) for task in tasks)]))


@todo.command()
@click.argument("title")
@click.option("--parent", metavar="TASK", help="Add it as this task's last child.")
@json_option
def add(title: str, parent: str | None, as_json: bool) -> None:
    """Add a pending task from the task template.

    \b
    cockpit todo add "Round to cents" --parent 01
    """
    store = _store()
    _report(store.add(title, parent=None if parent is None else store.read().get(parent)), as_json)


@todo.command()
@references_argument
@children_option
@json_option
def done(references: tuple[str, ...], children: bool | None, as_json: bool) -> Exit:
    """Finish tasks by hand.

    \b
    cockpit todo done 03 04.01
    """
    store = _store()
    if not (tasks := _with_children(store, references, children)):
        return Exit.WAITING
    change = store.finish(tasks)
    _report(change, as_json)
    while not as_json and (parents := _accepted_parents(change)):
        _report(change := store.finish(parents), as_json)
    return Exit.OK


@todo.command()
@references_argument
@click.option("-m", "--reason", default="", help="Why; it is noted in the task.")
@children_option
@json_option
def abandon(references: tuple[str, ...], reason: str, children: bool | None, as_json: bool) -> Exit:
    """Give tasks up.

    \b
    cockpit todo abandon 05 -m "the supplier does this now"
    """
    store = _store()
    if not (tasks := _with_children(store, references, children)):
        return Exit.WAITING
    _report(store.abandon(tasks, reason=reason), as_json)
    return Exit.OK


@todo.command()
@references_argument
@json_option
def reopen(references: tuple[str, ...], as_json: bool) -> None:
    """Make finished or abandoned tasks pending again."""
    store = _store()
    _report(store.reopen(_tasks(store, references)), as_json)


@todo.command()
@click.argument("reference", metavar="TASK")
@click.argument("title")
@json_option
def rename(reference: str, title: str, as_json: bool) -> None:
    """Change a task's heading and file name. Its number stays.

    \b
    cockpit todo rename 03 "Coupons"
    """
    store = _store()
    _report(store.rename(store.read().get(reference), title), as_json)


def _add_move(direction: Direction, summary: str) -> None:
    @todo.command(direction, help=f"{summary} Children move with their parent.")
    @references_argument
    @json_option
    def move(references: tuple[str, ...], as_json: bool) -> None:
        store = _store()
        _report(store.move(_tasks(store, references), direction), as_json)


_add_move("up", "Swap places with the task above.")
_add_move("down", "Swap places with the task below.")
_add_move("indent", "Become the last child of the task above.")
_add_move("outdent", "Move out of the parent, to just after it.")


@todo.command()
@references_argument
@click.option("--top", is_flag=True, help="To the top of their level.")
@click.option("--bottom", is_flag=True, help="To the bottom of their level.")
@click.option("--before", metavar="TASK", help="To just before this task, on its level.")
@click.option("--after", metavar="TASK", help="To just after this task, on its level.")
@json_option
def move(
    references: tuple[str, ...], top: bool, bottom: bool, before: str | None, after: str | None, as_json: bool
) -> None:
    """Move tasks, and rename as few files as possible. Children move with their parent.

    \b
    cockpit todo move 07 --top
    cockpit todo move 07 09 --after 02.01
    """
    if top + bottom + (before is not None) + (after is not None) != 1:
        raise click.UsageError(tr("give one of --top, --bottom, --before and --after"))
    store = _store()
    tasks, anchor = _tasks(store, references), after if before is None else before
    if anchor is None:
        _report(store.move_to_end(tasks, "top" if top else "bottom"), as_json)
    else:
        _report(store.move_beside(tasks, "after" if before is None else "before", store.read(()).get(anchor)), as_json)


@todo.command()
@references_argument
@click.option("--to", "number", metavar="NUMBER", help="This number; tasks in the way shift. Default: the next one.")
@json_option
def renumber(references: tuple[str, ...], number: str | None, as_json: bool) -> None:
    """Give tasks a new number, to mend a missing or duplicate one.

    \b
    cockpit todo renumber todo/pending/idea.md
    cockpit todo renumber 12 --to 03.02
    """
    store = _store()
    _report(store.renumber(_tasks(store, references), number), as_json)


@todo.command()
@click.argument("reference", metavar="TASK")
def edit(reference: str) -> None:
    """Open a task in $VISUAL or $EDITOR."""
    store = _store()
    task = store.read().get(reference)
    with store.editing(task):
        click.edit(filename=str(task.path))


@todo.command()
@json_option
def undo(as_json: bool) -> None:
    """Take back the last change to the tasks. Repeat it to go further back."""
    change = _store().undo()
    tell(tr("undone: {change}", change=change.label))
    _report(change, as_json)


@todo.command()
@json_option
def redo(as_json: bool) -> None:
    """Make again the change that was undone last."""
    change = _store().redo()
    tell(tr("redone: {change}", change=change.label))
    _report(change, as_json)


@todo.command("import")
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.option("--yes", "-y", is_flag=True, help="Import without asking.")
@click.option("--dry-run", is_flag=True, help="Only show the preview.")
@json_option
def import_(source: Path | None, yes: bool, dry_run: bool, as_json: bool) -> Exit:
    """Copy tasks from Backlog.md or from any plan, after a preview. None is imported twice.

    \b
    cockpit todo import                  look in this project's usual places
    cockpit todo import specs/001-cart/tasks.md --yes
    """
    from cockpit.tasks.import_sources import read_sources  # listing must not load their parsers
    from cockpit.tasks.importing import import_tasks, preview

    store = _store()
    found = read_sources(source or store.project.root)
    for problem in found.problems:
        tell(tr("left out: {problem}", problem=problem))
    imports = preview(store, found.tasks)
    count = sum(each.new for each in imports)
    if not as_json:
        _show_imports(imports)
    question = trn("Import {count} task?", "Import {count} tasks?", count)
    agreed = bool(count) and not dry_run and (yes or (None if as_json else _ask(question)))
    if agreed:
        imports = import_tasks(store, found.tasks)[1]
        tell(tr("imported; `cockpit todo undo` takes it back"))
    if as_json:
        records = [_import_record(each) for each in imports]
        show_json({"written": bool(agreed), "tasks": records, "problems": found.problems})
    if agreed is None:
        tell(tr("nothing was written; add --yes to import"))
    return Exit.WAITING if agreed is None else Exit.OK


def _store() -> TaskStore:
    from cockpit.tasks.store import TaskStore  # listing must not wait for what writing needs

    return TaskStore(Project.find())


def _tasks(store: TaskStore, references: Sequence[str]) -> list[Task]:
    return list(map(store.read().get, references))


def _ask(question: str) -> bool | None:
    """None when there is nobody to ask."""
    return click.confirm(question, err=True) if sys.stdin.isatty() and sys.stderr.isatty() else None


def _with_children(store: TaskStore, references: Sequence[str], children: bool | None) -> list[Task]:
    """The tasks to close; none if that takes an answer that nobody is there to give."""
    tasks, board = _tasks(store, references), store.read(())
    left = board.open_children([task for task in tasks if task.status == "pending"])
    if left and children is None:
        tell("\n".join([tr("Still pending below:"), *(task_row(board, task) for task in left)]))
        if (children := _ask(tr("Close these too?"))) is None:
            tell(tr("nothing was changed; add --children to close them too, or --no-children to leave them"))
            return []
    return list(dict.fromkeys(tasks + left)) if children else tasks


def _accepted_parents(change: TaskChange) -> list[Task]:
    accepted = []
    for parent in change.board.ready_parents(change.tasks):
        tell(tr("Nothing is pending below {number} {title}.", number=parent.number, title=one_line(parent.title)))
        if answer := _ask(tr("Finish it too?")):
            accepted.append(parent)
        elif answer is None:
            tell(tr("`cockpit todo done {number}` finishes it", number=parent.number))
    return accepted


def _report(change: TaskChange, as_json: bool) -> None:
    board = change.board
    if as_json:
        records = [task_record(board, task) for task in change.tasks]
        ready = [parent.number for parent in board.ready_parents(change.tasks)]
        show_json({"tasks": records, "moved": change.moved, "ready_parents": ready})
        return
    for task in change.tasks:
        show(f"{BOXES[task.status]} {one_line(task.file, 1000)}")
    if others := len(set(change.moved.values()) - {task.file for task in change.tasks}):
        show(trn("{count} other file was renamed", "{count} other files were renamed", others))


def _show_imports(imports: Sequence[ImportedTask]) -> None:
    new = [each for each in imports if each.new]
    for each in sorted(new, key=lambda each: [int(part) for part in re.findall(r"\d+", each.number or "")]):
        source = each.source
        show(one_line(f"{BOXES[source.status]} {each.number} {each.title} ({source.tool} {source.id})", 400))
    show(tr("{new} new, {known} imported before", new=len(new), known=len(imports) - len(new)))


def _import_record(each: ImportedTask) -> dict[str, object]:
    source = each.source
    facts = {"number": each.number, "title": each.title, "status": source.status, "path": each.file}
    return {**facts, "tool": source.tool, "id": source.id, "new": each.new}
