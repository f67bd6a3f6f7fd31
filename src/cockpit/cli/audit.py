"""`cockpit audit`."""

from pathlib import Path

import click

from cockpit.audit.report import AuditFinding, AuditReport, cost_of, drift_warning, headline
from cockpit.audit.rubrics import looks_like_path
from cockpit.audit.series import audit_now, calibrate_now, confirm_alarm
from cockpit.base.errors import CockpitError, Exit
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.cli.output import json_option, show_result
from cockpit.project.paths import Project
from cockpit.project.settings import load_settings

_EXITS = {"accepted": Exit.OK, "rejected": Exit.REJECTED, "unavailable": Exit.WAITING}


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--rubric", metavar="NAME_OR_PATH", help="A rubric's name, or a YAML file. By default it suits the files."
)
@click.option("--calibrate", is_flag=True, help="Plant a defect in a copy, and see whether the auditor finds it.")
@click.option("--confirm", is_flag=True, help="Clear the drift alarm: you have checked the high scores yourself.")
@json_option
def audit(files: tuple[Path, ...], rubric: str | None, calibrate: bool, confirm: bool, as_json: bool) -> Exit:
    """Have a blind auditor judge files, or the uncommitted change.

    The same files again make a re-audit, in which a fix needs evidence. The rubrics are code, document, analysis,
    diagnosis, design, implementation, verification and judgement. Exit 0 passed, 1 failed, 2 bad input, 3 unavailable.

    \b
    cockpit audit                              the uncommitted change
    cockpit audit src/cart.py --json
    cockpit audit docs/plan.md --rubric design
    cockpit audit --calibrate                  test the auditor on what it last saw
    """
    project = Project.find()
    settings = load_settings(project)
    paths = [file.absolute() for file in files]
    if rubric and looks_like_path(rubric):
        rubric = str(Path(rubric).resolve())
    if confirm:
        if files or rubric or calibrate:
            raise CockpitError(tr("--confirm takes no files, rubric or --calibrate"))
        cleared = confirm_alarm(project, settings)
        text = tr("The drift alarm is cleared.") if cleared else tr("There is no drift alarm.")
        show_result({"cleared": cleared}, text, as_json)
        return Exit.OK
    if calibrate:
        result = calibrate_now(project, settings, paths, rubric)
        verdict = "unavailable" if result.unavailable else "accepted" if result.passed else "rejected"
        show_result({"verdict": verdict, **result.model_dump(mode="json")}, result.summary, as_json)
        return _EXITS[verdict]
    report = audit_now(project, settings, paths, rubric)
    show_result(report.model_dump(mode="json"), _as_text(report), as_json)
    return _EXITS[report.verdict]


def _as_text(report: AuditReport) -> str:
    rest = [finding for finding in report.findings if not finding.stands]
    given = ", ".join(item.name for item in report.given)
    blocks = [
        "\n".join([headline(report), *(f"{each.score:>6g}  {each.name}" for each in report.dimensions)]),
        *map(_finding_text, (*report.open_findings, *rest)),
        given
        and tr("Round {round}. {auditor} was given: {names}", round=report.round, auditor=report.auditor, names=given),
        report.unread and tr("Not text, so not audited: {paths}", paths=", ".join(report.unread)),
        report.caveat,
    ]
    if report.drift:
        advice = tr("Test it with `cockpit audit --calibrate`, or vouch for it with `cockpit audit --confirm`.")
        blocks.append(f"{drift_warning(report.auditor)}\n{advice}")
    return "\n\n".join(block for block in blocks if block)


def _finding_text(finding: AuditFinding) -> str:
    if finding.fix:
        return f"{finding.id} {finding.title}\n   {tr('Fixed at {evidence}', evidence=finding.fix.place)}"
    lines = [f"{finding.id} {finding.title} ({cost_of(finding)})", f"{finding.place}: {one_line(finding.quote)}"]
    if finding.fake:
        lines.append(tr("Fake fix: {why}.", why=finding.why_fake))
    if finding.suggestion:
        lines.append(tr("To repair: {suggestion}", suggestion=finding.suggestion))
    return "\n   ".join(lines)
