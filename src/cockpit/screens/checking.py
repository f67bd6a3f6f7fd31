"""Verify, audit and calibrate in the background, for the Run and Review screens."""

from cockpit.audit.report import AuditReport
from cockpit.audit.series import audit_now, calibrate_now
from cockpit.base.messages import tr
from cockpit.evidence.verification import Verification, verify_checkout
from cockpit.project.settings import load_settings
from cockpit.screens.base import MainScreen
from cockpit.widgets.dialogs import Pager


async def verify(screen: MainScreen, base: str | None = None) -> Verification:
    verified = await screen.in_background(
        tr("verifying"),
        lambda job: verify_checkout(screen.project, base, on_progress=job.on_progress, should_stop=job.should_stop),
    )
    screen.feed.refresh()  # freeing the run lock changes no file
    screen.feed.verified = verified.judgement
    return verified


async def audit(screen: MainScreen) -> AuditReport:
    return await screen.in_background(
        tr("the auditor is reading"),
        lambda job: audit_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )


async def calibrate(screen: MainScreen) -> None:
    result = await screen.in_background(
        tr("Testing the auditor with a planted defect"),
        lambda job: calibrate_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )
    await screen.ask(Pager(tr("Calibration"), result.summary))
