"""`findings`, `report`, `attempts` and `restore`."""

from pathlib import Path

import click

from cockpit.actions import restoring
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import comma_list, tr
from cockpit.base.printable import printable
from cockpit.cli.output import json_option, show, show_json, show_result, tell
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.review.subjects import saved_copies
from cockpit.runs.model.state import RunState
from cockpit.runs.render.ledger_text import findings_json, findings_listing
from cockpit.runs.render.phrases import VERDICT_WORDS
from cockpit.runs.render.record import full_record
from cockpit.runs.render.run_report import run_report
from cockpit.runs.store import all_run_ids, open_journal, require_run

run_option = click.option("--run", metavar="ID", help="An earlier run. The default is this checkout's last.")


@click.command()
@run_option
@json_option
def findings(run: str | None, as_json: bool) -> None:
    """List all that was found in the run: open, dismissed and fixed.

    \b
    cockpit findings
    cockpit reject --fix ID      send one back
    cockpit waive ID -m WHY      dismiss one
    """
    project = Project.find()
    state = _state(project, run)
    show_result(findings_json(state), findings_listing(state), as_json)


@click.command()
@run_option
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file.")
@click.option("--full", is_flag=True, help="Add the full record: every stage's document and every audit.")
@json_option
def report(run: str | None, output: Path | None, full: bool, as_json: bool) -> None:
    """Print the run's evidence as Markdown for a pull request.

    \b
    cockpit report | gh pr create --title "Discounts" --body-file -
    cockpit report -o evidence.md
    """
    project = Project.find()
    state = _state(project, run)
    text = run_report(project, state)
    if full:
        text += "".join(f"\n<!-- {name} -->\n\n{printable(each)}" for name, each in full_record(project, state).items())
    if output:
        write_atomic(output, text)
    if as_json:
        show_json({"run": state.id, "state": state.stage, "reviewed": state.reviewed, "markdown": text})
    elif not output:
        show(text.rstrip("\n"))


@click.command()
@run_option
@json_option
def attempts(run: str | None, as_json: bool) -> None:
    """List the run's saved attempts, and the copies that were saved before files were replaced.

    \b
    cockpit attempts
    git diff BASE TREE      read one, by the two ids on its line
    """
    project = Project.find()
    state = _state(project, run)
    copies = saved_copies(Git(project.root), state)
    if as_json:
        rows = [
            {"name": copy.name, "base": copy.base, "tree": copy.tree}
            | {"agent": copy.attempt and copy.attempt.agent, "verdict": copy.attempt and copy.attempt.verdict}
            for copy in copies
        ]
        replaced = [each.model_dump(mode="json") for each in state.replaced]
        show_json({"run": state.id, "attempts": rows, "replaced": replaced})
        return
    width = max((len(copy.name) for copy in copies), default=0)
    for copy in copies:
        verdict = tr(VERDICT_WORDS[copy.attempt.verdict]) if copy.attempt and copy.attempt.verdict else "…"
        about = f"  {copy.attempt.agent}: {verdict}" if copy.attempt else ""
        show(f"{copy.name:<{width}}  {copy.base[:10]} {copy.tree[:10]}{about}")
    for line in (line for each in state.replaced for line in each.lines):
        show(line)
    if not copies:
        tell(tr("No attempt is saved yet."))


@click.command()
@click.argument("name")
@run_option
@json_option
def restore(name: str, run: str | None, as_json: bool) -> None:
    """Put a saved attempt's files on disk. The present ones are saved first; no branch moves.

    \b
    cockpit restore US-002/1     the first attempt at US-002
    cockpit retry --by-hand      then have it judged
    """
    project = Project.find()
    saved = restoring.restore(project, _state(project, run), name)
    show_result({"restored": name, "saved": saved}, restoring.outcome(saved), as_json)


def _state(project: Project, run: str | None) -> RunState:
    if run is None:
        return require_run(project).state
    if run not in (known := all_run_ids(project)):
        raise CockpitError(tr("no run `{run}`; the latest are: {known}", run=run, known=comma_list(known[-5:])))
    return open_journal(project, run).state
