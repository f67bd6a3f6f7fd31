"""The turns of the agent beside as the screens see them. The cost of a refresh does not grow with their number.

The code of turns is imported only once there is one, so that other first frames do without it.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.project.paths import Project

if TYPE_CHECKING:
    from cockpit.turns.model import Turn
    from cockpit.turns.presence import Presence
    from cockpit.turns.standing import Need
    from cockpit.turns.store import TurnReader

_START_SECONDS = 5
"""A verifier takes its lock only when Python has loaded."""


class TurnFeed:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._reader: TurnReader | None = None
        self.numbers: list[int] = []
        """Of all the turns, newest first."""
        self.recent: list[Turn] = []
        """Oldest first."""
        self.agents: list[Presence] = []
        self.needs: list[Need] = []
        self.is_verifying = False
        self._read: dict[int, Turn | None] = {}

    def refresh(self) -> None:
        if not (self._reader or (self._project.git_dir and self._project.turns_dir.exists())):
            return
        from cockpit.turns import store
        from cockpit.turns.model import DUE
        from cockpit.turns.presence import presences
        from cockpit.turns.standing import needs

        self._reader = self._reader or store.TurnReader(self._project)
        self.numbers = store.numbers(self._project)[::-1]
        self.recent = self._reader.turns(store.RECENT) if self.numbers else []
        self._read = {turn.number: turn for turn in self.recent}
        self.agents, self.needs = presences(self._project, self.recent), needs(self.recent)
        self.is_verifying = any(turn.unjudged == DUE for turn in self.recent) and self._has_verifier()

    def turn(self, number: int) -> "Turn | None":
        """An older one is read when it comes into view. None if its file is damaged."""
        from cockpit.turns import store

        if number not in self._read:
            self._read[number] = store.load(self._project, number)
        return self._read[number]

    def is_stalled(self, turn: "Turn") -> bool:
        """Its verifier was killed. Looking runs nothing, so the person has to start another."""
        from cockpit.turns.model import DUE

        return turn.unjudged == DUE and not self.is_verifying

    def facts(self) -> list[str]:
        """For the top line, the agent that was prompted last at the end."""
        if not self.agents:
            return []
        from cockpit.turns.text import state_word

        return [f"{each.turn.agent} {state_word(each.state)}" for each in reversed(self.agents)]

    def folders(self) -> list[Path]:
        from cockpit.turns.presence import calls_dir

        return [self._project.turns_dir, calls_dir(self._project)] if self._project.git_dir else []

    def _has_verifier(self) -> bool:
        from cockpit.turns.background import is_verifier_running

        asked = max(turn.ended or 0 for turn in self.recent)
        with suppress(OSError):
            asked = max(asked, (self._project.for_turns().work_dir / "verifier.log").stat().st_mtime)
        return time.time() - asked < _START_SECONDS or is_verifier_running(self._project)
