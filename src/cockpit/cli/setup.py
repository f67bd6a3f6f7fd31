"""`init` and `doctor`."""

from dataclasses import asdict
from pathlib import Path

import click

from cockpit.agents.adapters import all_hooks
from cockpit.base.errors import Exit
from cockpit.base.messages import LANGUAGES, set_language, tr, trn
from cockpit.cli.integrations import set_up_integrations
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.setup.doctor import UNCOMMITTED, examine
from cockpit.setup.login_trial import try_logins
from cockpit.setup.settings_file import check_lines, init_project, no_agent_advice, project_to_set_up
from cockpit.setup.trial import try_checks

_SIGNS = {"ok": "✓", "warning": "!", "problem": "✗"}


@click.command()
@click.option("--language", type=click.Choice(LANGUAGES), help="The language of documents, prompts and the UI.")
@click.option(
    "--hooks", multiple=True, type=click.Choice(list(all_hooks())), help="Add hooks to this agent's settings instead."
)
@click.option("--here", is_flag=True, help="Make this folder a project of its own, as in a monorepo.")
@click.option("--skills", is_flag=True, help="Install cockpit's skills for your agents instead.")
@click.option("--undo", is_flag=True, help="Take those hooks or skills out again.")
@click.option("--dry-run", is_flag=True, help="Only show what the hooks or skills would change.")
@json_option
def init(
    language: str | None, hooks: tuple[str, ...], here: bool, skills: bool, undo: bool, dry_run: bool, as_json: bool
) -> None:
    """Write cockpit.yaml from the agents and checks that are found. It overwrites nothing.

    \b
    cockpit init
    cockpit init --language zh
    cockpit init --hooks claude --skills
    cockpit init --hooks claude --undo
    """
    if language:
        set_language(language)
    if here and (hooks or skills):
        raise click.UsageError(tr("run `cockpit init --here` first, and then add hooks or skills"))
    if hooks or skills:
        set_up_integrations(hooks, skills=skills, undo=undo, dry_run=dry_run, as_json=as_json)
        return
    if undo or dry_run:
        raise click.UsageError(tr("--undo and --dry-run go with --hooks or --skills"))
    project = project_to_set_up(Path.cwd(), here=here)
    result = init_project(project)
    settings = result.settings
    if as_json:
        document = {
            "file": SETTINGS_FILE,
            "folder": project.folder,
            "written": result.written,
            "installed": result.installed,
            "agents": list(settings.agents),
            "checks": [check.model_dump(mode="json") for check in settings.checks],
            "unlisted": [check.model_dump(mode="json") for check in result.unlisted],
        }
        show_json(document)
        return
    show(result.message)
    _show_where(project)
    if result.has_agents:
        show("  " + tr("Agents: {names}", names=", ".join(settings.agents)))
    for check in settings.checks:
        show(f"  {check.name}: {check.run}")
    if not result.has_agents:
        show(no_agent_advice())
    if result.written and not settings.checks:
        show(tr("No check was detected; add your test command under `checks`."))
    if language not in (None, settings.language):
        show(tr("To change its language, write `language: {name}` there.", name=language))
    if result.unlisted:
        show(tr("Also detected; to use them, add these under `checks`:"))
        show("\n".join(f"  {line}" for check in result.unlisted for line in check_lines(check)))
    show(tr("Next: `cockpit doctor --try`, then `cockpit run` with a plan or a sentence."))


def _show_where(project: Project) -> None:
    if project.folder:
        show("  " + tr("It governs {folder} alone, with tasks, rules and runs of its own.", folder=project.folder))
    elif project.root != Path.cwd():
        show("  " + tr("It is in {folder}. `--here` makes this folder a project of its own.", folder=project.root))


@click.command()
@click.option(
    "--try", "tries", is_flag=True, help="Also run each check once, in a private copy, and test each role's login."
)
@json_option
def doctor(tries: bool, as_json: bool) -> Exit:
    """Say what is missing for a run, and how to fix it. Exits 1 if something would stop one.

    \b
    cockpit doctor
    cockpit doctor --try
    cockpit doctor --json
    """
    project = Project.find()
    items = examine(project)
    can_try = tries and all(item.status != "problem" for item in items if item.name in ("git", "settings"))
    trials = try_checks(project, lambda step: tell(f"… {step}")) if can_try else []
    items += [trial.diagnosis for trial in trials]
    items += try_logins(project, lambda step: tell(f"… {step}")) if can_try else []
    problems = sum(item.status == "problem" for item in items)
    if as_json:
        tried = {"tried": [trial.as_json for trial in trials]} if tries else {}
        show_json({"ok": not problems, "items": [asdict(item) for item in items], **tried})
    else:
        for item in items:
            show(f"{_SIGNS[item.status]} {item.label}: {item.detail}")
            if item.fix:
                show(f"    → {item.fix}")
        if problems:
            show(trn("{count} thing would stop a run.", "{count} things would stop a run.", problems))
        elif all(item.name != UNCOMMITTED for item in items):
            show(tr("Nothing stands in the way of a run."))
    return Exit.REJECTED if problems else Exit.OK
