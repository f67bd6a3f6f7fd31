"""The keys that act on turns: read, rewind, approve, verify again, allow commands and paste."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from cockpit.actions import turns as actions
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import and_more
from cockpit.evidence.report import as_text
from cockpit.review.subjects import WORKING
from cockpit.review.turn_subjects import since_key, turn_key
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.pasting import Pasting
from cockpit.screens.review.screen import ReviewScreen
from cockpit.screens.run.acting import RunActions
from cockpit.screens.run.reading import RunReading
from cockpit.screens.run.signs import sign
from cockpit.turns import text
from cockpit.turns.judgements import for_pasting, judgement_of
from cockpit.turns.model import Turn
from cockpit.turns.standing import unsettled
from cockpit.widgets.dialogs import Pager, confirmation
from cockpit.widgets.safe_text import DOUBT, QUIET, AnyText, join, plain, plain_lines

if TYPE_CHECKING:
    from cockpit.turns.rewinding import Rewind

_LISTED_TURNS = 5


class TurnActions:
    def __init__(self, screen: MainScreen, in_hand: Callable[[], Turn | None]) -> None:
        self._screen, self._project, self._in_hand = screen, screen.project, in_hand
        runs = RunActions(screen, lambda: None, str)
        self.do_start, self.do_stop, self.do_runs = runs.do_start, runs.do_stop, runs.do_runs
        self.do_audit, self.do_calibrate, self.do_park = runs.do_audit, runs.do_calibrate, runs.do_park
        self.do_baton = RunReading(screen, lambda: None).do_baton

    @property
    def _turn(self) -> Turn:
        turn = self._in_hand()
        assert turn
        return turn

    async def do_open(self) -> None:
        turn = self._in_hand()
        if turn and not turn.file_count and turn.ended:
            await self.do_read()
        else:
            await self._review(WORKING if turn is None else turn_key(turn.number))

    async def do_since(self) -> None:
        await self._review(since_key(self._turn.number))

    async def _review(self, subject: str) -> None:
        app = self._screen.app
        await app.switch_mode("review")
        if isinstance(review := app.screen, ReviewScreen):
            await review.open(subject)

    async def do_read(self) -> None:
        turn = self._turn
        judgement = judgement_of(self._project, turn)
        parts = (
            turn.prompt,
            f"{turn.agent}: “{turn.last_words}”" if turn.last_words else "",
            "\n".join(map(text.file_label, turn.files)),
            "\n".join(text.remarks(turn)),
            as_text(judgement) if judgement else "",
        )
        title = f"{tr('Turn {number}', number=turn.number)} · {text.status_of(turn)[1]}"
        await self._screen.ask(Pager(title, plain_lines("\n\n".join(filter(None, parts)))))

    async def do_rewind(self) -> None:
        screen, number = self._screen, self._turn.number
        title = tr("Rewind to before turn {number}?", number=number)
        shown = await self._dry_run(number)
        if shown.clashes and not shown.files:
            raise CockpitError(" ".join(text.rewind_cautions(shown)))
        if await screen.ask(confirmation(title, self._rewind_lines(shown), "rewind")):
            await self._rewind(number, shown, tr("Rewound. {key} brings it back.", key=screen.key_for("undo").shown))

    async def do_undo(self) -> None:
        shown = await self._dry_run(None)
        if await self._screen.ask(confirmation(tr("Undo the last rewind?"), self._rewind_lines(shown), "undo rewind")):
            await self._rewind(None, shown, tr("The rewind is undone."))

    async def _dry_run(self, number: int | None) -> "Rewind":
        shown = await self._screen.in_background(
            tr("reading"), lambda job: actions.rewind(self._project, number, dry_run=True)
        )
        self._screen.update_bars()
        return shown

    async def _rewind(self, number: int | None, shown: "Rewind", outcome: str) -> None:
        screen = self._screen
        done = await screen.in_background(tr("rewind"), lambda job: actions.rewind(self._project, number, shown=shown))
        screen.reread_run()
        left = trn("{count} file clashed, and stays.", "{count} files clashed, and stay.", len(done.clashes))
        screen.tell("\n".join([outcome, *([left] if done.clashes else []), *done.notes]))

    def _rewind_lines(self, rewind: "Rewind") -> list[AnyText]:
        """The clashes come before the files, which may fill the box."""
        turns = filter(None, map(self._screen.feed.turns.turn, rewind.turns[:_LISTED_TURNS]))
        lines: list[AnyText] = [plain(f"{turn.number} {one_line(turn.prompt, 70)}", "bold") for turn in turns]
        lines += [plain(line, QUIET) for line in and_more(len(rewind.turns) - _LISTED_TURNS)]
        effects = text.rewind_effects(rewind) or [tr("No file would change.")]
        return [*lines, "", *(plain(f"! {line}", DOUBT) for line in text.rewind_cautions(rewind)), *map(plain, effects)]

    async def do_approve(self) -> None:
        screen, turn = self._screen, self._turn
        assert turn.result
        further = (join([sign(mark), plain(words)]) for mark, words in turn.result.further)
        body: list[AnyText] = [plain(turn.result.headline, DOUBT), *further, *map(plain, text.remarks(turn)), ""]
        body.append(tr("Its findings are raised no more: later verdicts start after it."))
        if await screen.ask(confirmation(tr("Approve turn {number} as it is?", number=turn.number), body, "approve")):
            await asyncio.to_thread(actions.approve_turn, self._project, turn.number, turn)
            screen.reread_run()

    async def do_allow(self) -> None:
        screen = self._screen
        commands = await screen.in_background(tr("reading"), lambda job: actions.commands_to_allow(self._project))
        screen.update_bars()
        lead = tr("After each turn, cockpit will run these in a private copy:")
        listed = (line for command in text.command_lines(commands) for line in plain_lines(command))
        body: list[AnyText] = [lead, "", *(plain(line, "bold") for line in listed)]
        answer = await screen.ask(confirmation(tr("Let them run?"), body, "allow")) if commands else None
        if answer or not commands:
            await asyncio.to_thread(actions.allow_commands, self._project, commands)
            screen.reread_run()

    async def do_verify(self) -> None:
        """The turns that are not accepted yet; or else the uncommitted work, as with no hooks."""
        screen, turns = self._screen, self._screen.feed.turns
        if any(turn.result or turns.is_stalled(turn) for turn in unsettled(turns.recent)):
            await screen.in_background(tr("verifying"), lambda job: actions.verify_again(self._project))
            screen.reread_run()
            return
        try:
            verified = await deciding.verify(screen)
        finally:
            screen.update()
        await screen.ask(Pager(tr("Verification"), plain_lines(as_text(verified.judgement))))

    async def paste(self) -> None:
        screen, turn = self._screen, self._in_hand()
        pasting = Pasting(screen.app, screen.feed, screen.tell)
        if turn:
            judgement = judgement_of(self._project, turn)
        else:
            judgement = screen.feed.verified.judgement if screen.feed.verified else None
        if found := judgement and for_pasting(judgement):
            await pasting.paste(found)
        else:
            await pasting.choose_and_paste({})
