"""`cockpit feedback` and `cockpit watch`."""

import signal
from pathlib import Path
from threading import Event

import click

from cockpit.cli.output import json_option, show_json, tell
from cockpit.project.paths import Project
from cockpit.rules.feedback import acknowledgement, record_feedback


@click.command()
@click.option("--tag", required=True, help="A word for the kind of mistake. A rule's id counts as a hit of that rule.")
@click.option("--note", default="", help="What was wrong.")
@click.option("--file", "--files", "first", multiple=True, metavar="PATH[:LINE]", help="Where; a line quotes the code.")
@click.argument("more", nargs=-1, metavar="[PATH]...")
@click.option("--code", default="", help="The wrong code.")
@click.option("--rewritten", default="", metavar="CODE", help="The code as it should be.")
@json_option
def feedback(
    tag: str, note: str, first: tuple[str, ...], more: tuple[str, ...], code: str, rewritten: str, as_json: bool
) -> None:
    """Record a mistake. One that is recorded twice can become a rule.

    \b
    cockpit feedback --tag paging --note "listed orders with no page size" --file src/api/orders.py:42
    cockpit feedback --tag paging --code "list_orders()" --rewritten "list_orders(size=50)"
    """
    hit = record_feedback(Project.find(), tag, note, [*first, *more], code=code, rewritten=rewritten, start=Path.cwd())
    tell(acknowledgement(hit))
    if as_json:
        show_json({"tag": tag.strip(), "hits": [each.rule.rule_id for each in hit]})


@click.command()
def watch() -> None:
    """Record what any agent or editor writes here, and your rewrites of an agent's lines, until Ctrl-C.

    \b
    cockpit watch
    """
    from cockpit.rules import write_recorder
    from cockpit.runs.store import run_is_working

    project, stop = Project.find(), Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    write_recorder.watch(project, stop.is_set, tell, lambda: run_is_working(project))
