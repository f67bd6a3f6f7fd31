"""`turns` and `rewind`."""

import sys
from dataclasses import asdict

import click
from rich.cells import set_cell_size

from cockpit.base.errors import Exit
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.cli.output import json_option, show, show_json, show_result, tell
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.turns import store, text
from cockpit.turns.model import Turn
from cockpit.turns.standing import needs

_PROMPT_CELLS = 32


@click.command()
@click.argument("number", type=int, required=False)
@click.option("--approve", is_flag=True, help="Take turn NUMBER as it is. Later verdicts start after it.")
@click.option("--allow", is_flag=True, help="Show the checks' new commands, and let them run after each turn.")
@json_option
def turns(number: int | None, approve: bool, allow: bool, as_json: bool) -> None:
    """List the turns of the agent beside, or show one with its findings.

    \b
    cockpit turns
    cockpit turns 7
    cockpit turns 7 --approve
    cockpit turns --allow
    """
    project = Project.find()
    project.require_git()
    if approve and number is None:
        raise click.UsageError(tr("--approve needs the number of a turn"))
    if allow:
        _allow(project, as_json)
    elif number is None:
        _list(project, as_json)
    else:
        if approve:
            from cockpit.actions.turns import approve_turn

            approve_turn(project, number)
        _show_one(project, store.require_turn(project, number), as_json)


@click.command()
@click.argument("number", type=int, required=False)
@click.option("--undo", is_flag=True, help="Bring back what the last rewind took.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@json_option
def rewind(number: int | None, undo: bool, dry_run: bool, as_json: bool) -> Exit:
    """Take back what turn NUMBER and the later turns changed. Your own edits stay.

    Exits with 1 if a file was left because the same lines were changed afterwards.

    \b
    cockpit rewind 7
    cockpit rewind --undo
    """
    from cockpit.actions import turns as actions

    if undo == (number is not None):
        raise click.UsageError(tr("give the number of a turn, or --undo"))
    done = actions.rewind(Project.find(), number, dry_run=dry_run)
    if dry_run or (done.clashes and not (done.files or undo)):
        ending = tr("Nothing was changed.")
    else:
        ending = tr("The rewind is undone.") if undo else tr("Rewound. `cockpit rewind --undo` brings it back.")
    document = asdict(done) | {"files": [file.path for file in done.files]}
    show_result(document, "\n".join([*text.rewind_lines(done), ending]), as_json)
    return Exit.REJECTED if done.clashes else Exit.OK


def _list(project: Project, as_json: bool) -> None:
    every = store.all_turns(project)
    if as_json:
        show_json({"turns": [_as_json(project, turn) for turn in every]}, compact=len(every) > store.RECENT)
    elif every:
        show("\n".join([*map(_row, every), *(f"\n! {need.text}" for need in needs(every))]))
    else:
        show(tr("No turn yet. `cockpit init --hooks AGENT` has them recorded."))


def _row(turn: Turn) -> str:
    sign, status = text.status_of(turn)
    prompt = set_cell_size(one_line(turn.prompt, _PROMPT_CELLS), _PROMPT_CELLS)
    return f"{sign} {turn.number:>3} {prompt}  " + " · ".join(filter(None, (turn.agent, text.size_of(turn), status)))


def _show_one(project: Project, turn: Turn, as_json: bool) -> None:
    from cockpit.evidence.report import as_text
    from cockpit.turns.judgements import judgement_of

    judgement = judgement_of(project, turn)
    files = "\n".join(f"  {text.file_label(file)}" for file in turn.files)
    parts = (_row(turn), turn.prompt, files, "\n".join(text.remarks(turn)), as_text(judgement) if judgement else "")
    details = judgement and judgement.model_dump(mode="json", exclude={"findings": {"__all__": {"content"}}})
    show_result(_as_json(project, turn) | {"evidence": details}, "\n\n".join(filter(None, parts)), as_json)


def _allow(project: Project, as_json: bool) -> None:
    from cockpit.actions import turns as actions

    if commands := actions.commands_to_allow(project):
        (tell if as_json else show)(
            "\n  ".join(
                [tr("After each turn, cockpit will run these in a private copy:"), *text.command_lines(commands)]
            )
        )
        if sys.stdin.isatty() and not as_json:
            click.confirm(tr("Let them run?"), default=None, err=True, abort=True)
    actions.allow_commands(project, commands)
    outcome = tr("They may run.") if commands else tr("No command is new.")
    show_result({"allowed": [command.run for command in commands]}, outcome, as_json)


def _as_json(project: Project, turn: Turn) -> dict[str, object]:
    paths = [file.path for file in turn.files]
    if len(paths) < turn.file_count and Git(project.root).resolve(turn.before, "tree"):
        paths = Git(project.root).changed_paths(turn.before, turn.after)
    fields = ("number", "agent", "prompt", "began", "ended", "claimed", "verdict", "sent_back", "approved")
    return {name: getattr(turn, name) for name in fields} | {
        "files": paths,
        "unjudged": turn.unjudged or None,
        "since": turn.since or None,
        "finding": turn.result.headline or None if turn.result else None,
        "rewound": bool(turn.rewound_to),
        "others_files": turn.others_files,
        "too_large": turn.too_large,
        "shared_with": turn.shared_with,
    }
