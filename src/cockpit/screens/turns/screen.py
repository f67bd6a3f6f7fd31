"""The Run tab while no run is open. The code that acts on turns is imported at the first key that needs it."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.hooks.status_files import dismiss_fault
from cockpit.project.templates import bundled
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.presence_lines import activity_lines, presence_lines, presence_title
from cockpit.screens.run_switching import RunSwitching
from cockpit.screens.turns import rows
from cockpit.screens.turns.following import FileFollower
from cockpit.screens.turns.keys import KEYS
from cockpit.screens.turns.no_turns import no_turn_lines
from cockpit.screens.turns.turn_list import INDENT, TurnList
from cockpit.turns.model import DUE, Turn
from cockpit.turns.standing import unsettled
from cockpit.widgets.containers import Column, Group
from cockpit.widgets.keys import Key, next_of
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import DOUBT, AnyText, flow, plain

if TYPE_CHECKING:
    from cockpit.screens.turns.acting import TurnActions

_AGE_SECONDS = 30
_OPENED_PROMPT_LINES, _OPENED_FILE_LINES = 3, 6
_ROWS_ABOVE, _ROWS_OPENED = 9, 12
"""The agent's activity leaves these for the bars and "Needs you", and for the opened turn."""
_TALL, _WIDE, _WIDE_IF_SHORT = 20, 110, 90
_ACTION_OF = {"verify": "verify", "audit": "audit", "calibrate": "audit", "rewind": "rewind", "undo": "rewind"}


class TurnsScreen(MainScreen):
    NAME = "run"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "turns.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self._switching = RunSwitching(self)
        self.parts = [self._switching]
        self.turns, self.follower = feed.turns, FileFollower(self)
        self._reasons, self._answers = TextView(id="reasons"), TextView(id="answers")
        self._needs = Vertical(self._reasons, self._answers, id="needs")
        self._list, self._files = TurnList(), TextView(id="files")
        self._activity, self._side = TextView(id="activity"), TextView(id="side")
        self._window = self.app.size
        self._names_agents = False
        self._picked: int | None = None
        """The turn that the person has put the cursor on. With None, the cursor follows what is new."""

    @property
    def turn(self) -> Turn | None:
        """The one under the cursor."""
        numbers = self.turns.numbers
        return self.turns.turn(numbers[min(self._list.cursor, len(numbers) - 1)]) if numbers else None

    @property
    def _is_split(self) -> bool:
        return self._window.width >= (_WIDE if self._window.height >= _TALL else _WIDE_IF_SHORT)

    def body(self) -> ComposeResult:
        with Group(id="panels"):
            with Column():
                yield from (self._needs, self._list, self._files, self._activity)
            yield self._side

    def moving_view(self) -> LineView:
        return self._list if self.turns.numbers else self._files

    def legend(self) -> list[AnyText]:
        return rows.legend()

    def footer_keys(self) -> list[Key]:
        turn, work = self.turn, self.follower.work
        actions = ["start", "verify", "audit"]
        if turn:
            has_findings = turn.result and (turn.result.headline or turn.result.proven < turn.result.judged)
            first = ["undo"] if turn.rewound_to else ["paste", "rewind"] if has_findings else ["rewind"]
            actions = ["open", *first, "approve", "last_run", "start", "verify", "since", "read"]
        elif work and work.files:
            actions = ["verify", "open", *(["paste"] if work.is_verified else []), "start", "audit"]
        return [self.key_for(action) for action in ("stop", *actions, "runs")]

    def folders(self) -> list[Path]:
        return [self.project.root, self.project.harness_dir, *(() if self.turns.numbers else self.follower.folders())]

    def on_mount(self) -> None:
        self.set_interval(_AGE_SECONDS, self._grow_older)

    def on_unmount(self) -> None:
        self.follower.close()

    def on_resize(self, event: events.Resize) -> None:
        if event.size != self._window:
            self._window = event.size
            self._show()

    def _grow_older(self) -> None:
        """Ages grow, and a silent agent becomes idle, while no file changes."""
        if self.is_in_view and self.turns.numbers:
            self.reread_run()

    def reload(self, changed: set[Path]) -> None:
        follower, verified = self.follower, self.feed.verified
        is_behind = follower.work is None or follower.compared_with != (verified.tree if verified else None)
        is_news = changed != {self.project.checkout_dir} or (is_behind and not follower.problem)
        if is_news and not (self.turns.numbers or self.is_first_frame):
            follower.read_again()
        self._show()

    def _show(self) -> None:
        numbers = self.turns.numbers
        self._list.display, self._files.display = bool(numbers), not numbers
        self._side.display = bool(numbers) and self._is_split
        if numbers:
            wanted = self._picked if self._picked in numbers else self._followed()
            self._names_agents = len({turn.agent for turn in self.turns.recent}) > 1
            self._list.list_turns(len(numbers), self._row, self._opened, numbers.index(wanted))
        else:
            self._files.set_lines(partial(no_turn_lines, self, self.follower))
        self._show_activity()
        self._show_in_hand()

    def _followed(self) -> int:
        needs = self.feed.needs_of_turns
        return needs[0].turn.number if needs else self.turns.numbers[0]

    def _row(self, index: int, width: int) -> Text:
        if index >= len(numbers := self.turns.numbers):  # pruned since the list was filled
            return Text()
        digits = len(str(numbers[0]))
        if (turn := self.turns.turn(numbers[index])) is None:
            return rows.damaged_row(numbers[index], digits)
        is_stalled = self.turns.is_stalled(turn)
        return rows.turn_row(turn, width, digits=digits, is_stalled=is_stalled, names_agent=self._names_agents)

    def _opened(self, index: int, width: int, most: int) -> list[Text]:
        turn = self.turns.turn(self.turns.numbers[index]) if index < len(self.turns.numbers) else None
        if turn is None or self._is_split:
            return []
        details = self._details(turn, width, most, _OPENED_FILE_LINES)
        if one_line(turn.prompt) in self._row(index, width + INDENT).plain:
            return details
        return [*rows.prompt_lines(turn, width, min(_OPENED_PROMPT_LINES, most - len(details))), *details]

    def _details(self, turn: Turn, width: int, most: int, most_files: int) -> list[Text]:
        hint = self.key_for("verify").button() if self.turns.is_stalled(turn) else None
        return rows.turn_details(turn, width, most, most_files, stalled_hint=hint)

    def _side_lines(self, turn: Turn, width: int) -> list[AnyText]:
        height = self._window.height - 4
        prompt = [*rows.prompt_lines(turn, width, max(1, height // 4)), *([Text()] if height > 10 else [])]
        if agent := next((each for each in self.turns.agents if each.turn is turn and not turn.file_count), None):
            return [*prompt, *activity_lines(agent, max(1, height - len(prompt)), width)]
        return [*prompt, *self._details(turn, width, height - len(prompt), height)]

    def _show_in_hand(self) -> None:
        if self._side.display:
            turn = self.turn
            words = rows.status(turn, is_stalled=self.turns.is_stalled(turn))[1] if turn else ""
            self._side.set_title(f"{tr('Turn {number}', number=turn.number)} · {turn.agent} · {words}" if turn else "")
            self._side.set_lines(partial(self._side_lines, turn) if turn else [])
        self._show_needs()

    def _show_activity(self) -> None:
        agents, view, height = self.turns.agents, self._activity, self._window.height
        view.display = bool(agents)
        if len(agents) == 1 and height >= _TALL:
            view.set_title(presence_title(agents[0]))
            spare = height - len(self.turns.numbers) - (_ROWS_ABOVE if self._is_split else _ROWS_ABOVE + _ROWS_OPENED)
            view.set_lines(partial(activity_lines, agents[0], max(height // 5, spare)))
        else:
            view.set_title("")
            view.set_lines(partial(presence_lines, agents[: height // 5]))

    def _show_needs(self) -> None:
        """The keys act on the turn under the cursor, so they show only while that is the one meant."""
        feed, turn, actions = self.feed, self.turn, list[str]()
        reasons = feed.needs()
        for need in feed.needs_of_turns:
            if need.kind == "unseen commands":
                actions.append("allow")
            elif turn and need.turn.number == turn.number:
                actions += ["open"] if need.is_with_agent else ["open", "paste", "rewind", "approve"]
        if others := [each for each in feed.all_runs.needing_person if each is not feed]:
            from cockpit.screens.signs import name_of, need_of

            reasons += [f"{name_of(each)} · {need_of(each)}" for each in others]
        actions += ["next_need", *(["last_run"] if feed.needs_of_run() else []), "dismiss"]
        buttons = [key.button() for key in map(self.key_for, dict.fromkeys(actions)) if not self.why_not(key)]
        self._needs.display = bool(reasons)
        if self._needs.border_title != tr("Needs you"):
            self._needs.border_title = plain(tr("Needs you"))
        self._reasons.set_lines([plain(reason, f"bold {DOUBT}") for reason in reasons])
        self._answers.set_lines(partial(flow, buttons))

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        if message.view is self._list and self.turns.numbers:
            number = self.turns.numbers[min(self._list.cursor, len(self.turns.numbers) - 1)]
            self._picked = None if number == self._followed() else number
            self._show_in_hand()
            self.update_bars()

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        if message.view is self._list:
            self.press(self.key_for("open"))

    def later_parts(self) -> list[object]:
        return [self._actions]

    @cached_property
    def _actions(self) -> "TurnActions":
        from cockpit.screens.turns.acting import TurnActions

        return TurnActions(self, lambda: self.turn)

    async def do_paste(self) -> None:
        await self._actions.paste()

    def why_not(self, key: Key) -> str | None:
        action = _ACTION_OF.get(key.action)
        return (action and self.why_unavailable(action)) or super().why_not(key)

    def why_not_start(self) -> str | None:
        if self.is_busy:
            return tr("cockpit is at work in this checkout.")
        return self.feed.error or self.init_advice() or None

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else tr("Nothing is running.")

    def why_not_park(self) -> str | None:
        return self.why_unavailable("park" if self.feed.open_state else "unpark")

    def why_not_baton(self) -> str | None:
        return None if any(self.project.harness_dir.glob("*.md")) else tr("There is no baton yet.")

    def why_not_read(self) -> str | None:
        return None if self.turn else tr("There is no turn here.")

    why_not_since = why_not_read

    def why_not_rewind(self) -> str | None:
        if (turn := self.turn) and turn.rewound_to:
            return tr("It is rewound already. {key} brings it back.", key=self.key_for("undo").shown)
        return self.why_not_read()

    def why_not_paste(self) -> str | None:
        turn = self.turn
        return tr("This turn has no verdict.") if turn and not (turn.result or self.feed.open_state) else None

    def why_not_approve(self) -> str | None:
        if (turn := self.turn) is None:
            return self.why_not_read()
        if turn.result and turn.unjudged != DUE and any(each is turn for each in unsettled(self.turns.recent)):
            return None
        return tr("turn {number} has no open verdict to approve", number=turn.number)

    def why_not_allow(self) -> str | None:
        return None if any(need.kind == "unseen commands" for need in self.turns.needs) else tr("No command is new.")

    def why_not_dismiss(self) -> str | None:
        return None if self.feed.hook_fault else tr("No hook has failed.")

    def do_dismiss(self) -> None:
        dismiss_fault(self.project)
        self.reread_run()

    def why_not_last_run(self) -> str | None:
        feed = self.feed
        return None if feed.state or feed.has_baton or feed.all_runs.has_several else tr("No run yet.")

    def do_last_run(self) -> None:
        self.feed.choose_view(turns=False)
        self.app.switch_mode("run")

    def why_not_runs(self) -> str | None:
        return None if self.feed.all_runs.has_several else tr("There is no other run.")

    def _false_claims(self) -> list[int]:
        return [need.turn.number for need in self.feed.needs_of_turns if need.kind == "false claim"]

    def why_not_next_need(self) -> str | None:
        turns = set(self._false_claims()) - {self.turn.number if self.turn else 0}
        return None if turns or self._switching.next_in_need() else tr("Nothing else needs you.")

    async def do_next_need(self) -> None:
        claims, number = self._false_claims(), self.turn.number if self.turn else 0
        if claims[-1:] in ([], [number]) and (other := self._switching.next_in_need()):
            await self.show_run(other.project)
        else:
            wanted = next_of(claims, number)
            self._picked = None if wanted == self._followed() else wanted
            self._show()
