"""`cockpit verify`."""

import click

from cockpit.base.errors import CockpitError, Exit
from cockpit.cli.output import json_option, show_result, tell
from cockpit.evidence import github_report
from cockpit.evidence.judgement import Judgement, LineProof, Verdict
from cockpit.evidence.report import as_markdown, as_text
from cockpit.evidence.verification import verify_checkout
from cockpit.project.paths import Project

_EXITS = {
    Verdict.ACCEPTED: Exit.OK,
    Verdict.REJECTED: Exit.REJECTED,
    Verdict.HELD: Exit.WAITING,
    Verdict.UNAVAILABLE: Exit.WAITING,
}


@click.command()
@click.option("--base", metavar="REV", help="Judge all that was done since REV. Default: the uncommitted work.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "github"]),
    default="text",
    help="How to print it. `github` adds workflow annotations.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["doubt", "fault"]),
    default="doubt",
    help="With `fault`, a change that is only held exits with 0.",
)
@click.option("--all-lines", is_flag=True, help="Name every unproven line, and those that were not judged.")
@json_option
def verify(base: str | None, form: str, fail_on: str, all_lines: bool, as_json: bool) -> Exit:
    """Judge this checkout by its checks, the cross-check, its lines and its diff. No run or agent is needed.

    Exits with 0 when accepted, 1 when rejected, and 3 when held or unavailable.

    \b
    cockpit verify
    cockpit verify --base main
    cockpit verify --base origin/main --format markdown > comment.md
    cockpit verify --base origin/main --format github --fail-on fault
    """
    in_workflow = form == "github"
    if in_workflow and as_json:  # a workflow would obey the commands in its strings
        raise click.UsageError("--json and --format github exclude each other")
    shown = github_report.without_commands if in_workflow else str
    try:
        result = verify_checkout(Project.find(), base, on_progress=lambda step: tell(shown(f"… {step}")))
    except (CockpitError, OSError) as error:  # its message may quote the change
        if not in_workflow:
            raise
        tell(github_report.annotation("error", "cockpit", str(error)))
        return Exit.BAD_INPUT
    judgement = result.judgement
    details = judgement.model_dump(mode="json", exclude={"inspected": True, "findings": {"__all__": {"content"}}})
    details["proof"] = details["proof"] or LineProof(complete=False).model_dump(mode="json")
    text = _in_form(form, judgement, all_lines)
    show_result({"verdict": judgement.verdict, "base": result.base, **details}, text, as_json)
    if in_workflow:
        github_report.add_to_job_summary(judgement)
    return Exit.OK if fail_on == "fault" and judgement.verdict is Verdict.HELD else _EXITS[judgement.verdict]


def _in_form(form: str, judgement: Judgement, all_lines: bool) -> str:
    if form == "markdown":  # it always holds the other lines, folded
        return as_markdown(judgement)
    if form == "github":
        return github_report.as_workflow_log(judgement, Project.find().folder, all_lines=all_lines)
    return as_text(judgement, all_lines=all_lines)
