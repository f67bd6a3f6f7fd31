"""The Run screen's keys that open something to read: a stage's artifact and audit, the baton and the timeline."""

import re
from collections.abc import Callable
from functools import partial
from itertools import cycle

from cockpit.audit.report import AuditReport, as_markdown
from cockpit.base.decoding import read_document
from cockpit.base.messages import tr
from cockpit.base.secrets import mask_credentials
from cockpit.runs.model.audits import standing_audit
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.agent_words import without_tags
from cockpit.runs.render.audit_text import why_spared
from cockpit.runs.render.baton_sections import baton_sections
from cockpit.runs.render.harness_folder import BATON_FILE, baton_claim
from cockpit.runs.render.phrases import stage_name
from cockpit.runs.render.summary import summary_text
from cockpit.screens.base import MainScreen
from cockpit.screens.run.display import RunDisplay
from cockpit.widgets.dialogs import Choose, Option, Pager
from cockpit.widgets.keys import Key
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import ACCENT, AnyText, plain

_AUDIT = Key("other", "tab", "its audit")
_ARTIFACT = Key("other", "tab", "the document")
_FILES = Key("files", "f", "the files")


def _page(title: str, markdown: str, *keys: Key) -> Pager:
    return Pager(title, partial(markdown_lines, markdown), keys)


def audit_markdown(report: AuditReport) -> str:
    """Without its title. The pane shows backslashes as they are, so those that cockpit added are taken out."""
    markdown = as_markdown(report).split("\n\n", 2)[2]
    return re.sub(r"\\([\\`*\[<_])|(`+).*?\2", lambda found: found[1] or found[0], markdown)


def _artifact(state: RunState, stage: Stage) -> str:
    """For CONFIRM, what it approves: the plan that the run began with, or else the analysis."""
    if stage is Stage.CONFIRM:
        return state.documents[Stage.ANALYZE].body or state.agreement.plan_text or state.target.text
    document = state.documents[stage]
    plan = document.versions[-1].plan_text if document.versions else ""
    return without_tags("\n\n".join(filter(None, (document.body, plan))))


class RunReading:
    def __init__(self, screen: MainScreen, shown: Callable[[], RunDisplay | None]) -> None:
        self._screen, self._shown = screen, shown

    async def do_open(self) -> None:
        screen, shown = self._screen, self._shown()
        assert shown
        if shown.stage:
            await self._open_stage(shown.state, shown.stage)
        elif subject := shown.review_subject():
            from cockpit.screens.review.screen import ReviewScreen

            await screen.app.switch_mode("review")
            if isinstance(review := screen.app.screen, ReviewScreen):
                await review.open(subject)
        else:
            await screen.ask(_page(*shown.details()))

    async def _open_stage(self, state: RunState, stage: Stage) -> None:
        """An audit that failed comes before the document that it is about."""
        screen, name, audit = self._screen, stage_name(stage), standing_audit(state.documents[stage])
        text = summary_text(screen.project, state) if stage is Stage.DONE and state.closed else _artifact(state, stage)
        pages = [(name, mask_credentials(f"{text}\n\n{why_spared(state, stage)}"), _AUDIT)] if text else []
        if audit:
            page = (f"{name} · {tr('Blind audit')}", audit_markdown(audit), _ARTIFACT)
            pages.insert(len(pages) if audit.verdict == "accepted" else 0, page)
        if not pages:
            nothing = (
                tr("The flow skips this stage.") if state.skips(stage) else tr("This stage has nothing to read yet.")
            )
            screen.tell(why_spared(state, stage) or nothing)
        for title, markdown, key in cycle(pages):
            if not await screen.ask(_page(title, markdown, *([key] if len(pages) > 1 else []))):
                break

    async def do_timeline(self) -> None:
        shown = self._shown()
        assert shown
        await self._screen.ask(Pager(tr("Timeline"), shown.timeline_lines.latest(None)))

    async def do_baton(self) -> None:
        screen, shown = self._screen, self._shown()
        if shown:
            lines: list[AnyText] = []
            for title, items in baton_sections(shown.state, baton_claim(screen.project, shown.state)).items():
                lines += ["", plain(title, f"bold {ACCENT}"), *(f"- {item}" for item in items)]
            if not await screen.ask(Pager(tr("The baton"), lines[1:], [_FILES] if self._files() else [])):
                return
        options = self._files()
        chosen = options[0] if len(options) == 1 else await screen.ask(Choose(tr("Read which?"), options))
        if chosen:
            await screen.ask(_page(chosen.label, read_document(screen.project.harness_dir / chosen.value).text))

    def _files(self) -> list[Option[str]]:
        names = (path.name for path in self._screen.project.harness_dir.glob("*.md"))
        return [Option(name, name) for name in sorted(names, key=lambda name: (name != BATON_FILE, name))]
