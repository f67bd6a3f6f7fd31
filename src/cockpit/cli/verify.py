"""`cockpit verify`."""

import click

from cockpit.base.errors import Exit
from cockpit.cli.output import json_option, show_result, tell
from cockpit.evidence.judgement import Verdict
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
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text", help="How to print it.")
@json_option
def verify(base: str | None, form: str, as_json: bool) -> Exit:
    """Judge this checkout by its checks, the cross-check and its diff. No run or agent is needed.

    Exits with 0 when accepted, 1 when rejected, and 3 when held or unavailable.

    \b
    cockpit verify
    cockpit verify --base main
    cockpit verify --base origin/main --format markdown > comment.md
    """
    result = verify_checkout(Project.find(), base, on_progress=lambda step: tell(f"… {step}"))
    judgement = result.judgement
    details = judgement.model_dump(mode="json", exclude={"inspected": True, "findings": {"__all__": {"content"}}})
    text = as_markdown(judgement) if form == "markdown" else as_text(judgement)
    show_result({"verdict": judgement.verdict, "base": result.base, **details}, text, as_json)
    return _EXITS[judgement.verdict]
