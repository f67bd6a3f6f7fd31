"""The keys that need no run: start, verify, audit and calibrate. Each loads its code when it is pressed."""

from cockpit.base.messages import tr
from cockpit.screens.base import MainScreen
from cockpit.screens.run.idle import runnable
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager
from cockpit.widgets.safe_text import plain_lines


async def choose_and_start(screen: MainScreen) -> None:
    from cockpit.screens.starting import start_run

    options = runnable(screen.feed.all_runs.home.project)
    chosen = await screen.app.push_screen_wait(Choose(tr("Run what?"), options, filters=True))
    words = chosen and (chosen.value or await screen.app.push_screen_wait(Ask(tr("What should be done?"))))
    if words:
        await start_run(screen, words)


async def verify(screen: MainScreen) -> None:
    from cockpit.evidence.report import as_text
    from cockpit.evidence.verification import verify_checkout

    result = await screen.in_background(
        tr("verifying"),
        lambda job: verify_checkout(screen.project, None, on_progress=job.on_progress, should_stop=job.should_stop),
    )
    screen.feed.verified = result.judgement
    await screen.app.push_screen_wait(Pager(tr("Verification"), plain_lines(as_text(result.judgement))))


async def audit(screen: MainScreen) -> None:
    from cockpit.audit.on_demand import audit_now
    from cockpit.audit.report import as_markdown
    from cockpit.project.settings import load_settings

    report = await screen.in_background(
        tr("the auditor is reading"),
        lambda job: audit_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )
    await screen.app.push_screen_wait(Pager(tr("Blind audit"), as_markdown(report).split("\n\n", 2)[2]))


async def calibrate(screen: MainScreen) -> None:
    from cockpit.audit.on_demand import calibrate_now
    from cockpit.project.settings import load_settings

    result = await screen.in_background(
        tr("Testing the auditor with a planted defect"),
        lambda job: calibrate_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )
    await screen.app.push_screen_wait(Pager(tr("Calibration"), result.summary))


async def read_harness(screen: MainScreen) -> None:
    from cockpit.base.decoding import read_document

    files = sorted(screen.project.harness_dir.glob("*.md"), key=lambda path: (path.name != "_baton.md", path.name))
    options = [Option(path, path.name) for path in files]
    chosen = options[0] if len(options) == 1 else await screen.app.push_screen_wait(Choose(tr("Read which?"), options))
    if chosen:
        await screen.app.push_screen_wait(Pager(chosen.label, read_document(chosen.value).text))
