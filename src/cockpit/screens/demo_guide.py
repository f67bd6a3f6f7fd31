"""Lead the person through the demo: play the scripted agent, and keep the next key in the message line."""

import asyncio
from collections.abc import Callable
from typing import Any

from textual.app import App

from cockpit.base.messages import tr
from cockpit.screens.base import MainScreen
from cockpit.screens.demo_story import GO_ON, Step, beside_step, run_step
from cockpit.screens.feed import RunFeed
from cockpit.screens.review.screen import ReviewScreen
from cockpit.setup.demo import start_demo_run
from cockpit.setup.demo_agent import SCENES, DemoAgent
from cockpit.widgets.dialogs import Ask, Dialog
from cockpit.widgets.keys import find_key
from cockpit.widgets.message_line import MessageQueue, reporting_errors

_LOOK_SECONDS = 0.1
_GO_ON_KEY = "space"


class DemoGuide:
    def __init__(self, app: App[Any], feed: RunFeed, messages: MessageQueue, agent: DemoAgent) -> None:
        self._app, self._feed, self._messages, self._agent = app, feed, messages, agent
        self._played = self._reviewed = 0
        self._is_playing = self._is_on_path = False
        self._step = Step("")
        self._asked_for = ""

    def begin(self) -> None:
        self._go_on()
        self._app.set_interval(_LOOK_SECONDS, self._show)

    def takes(self, press: str) -> bool:
        """It sees every key first. Whether this one was its own."""
        self._show()
        if isinstance(screen := self._app.screen, MainScreen):
            key = find_key(screen.all_keys(), press)
            self._is_on_path = key is not None and key.action == self._step.action
        if is_own := press == self._asked_for == _GO_ON_KEY and self._step.action == GO_ON:
            self._go_on()
        return is_own

    def _go_on(self) -> None:
        agent, app = self._agent, self._app
        self._is_playing = True
        if self._played < len(SCENES):
            scene = SCENES[self._played]
            app.run_worker(self._play(lambda: agent.play(scene, lambda: not app.is_running)))
        else:
            app.run_worker(self._play(lambda: start_demo_run(agent.project)))
        self._show()

    async def _play(self, part: Callable[[], object]) -> None:
        with reporting_errors(self._app):
            await asyncio.to_thread(part)
            self._played += 1
        if screen := self._main_screen():
            screen.reread_run()
        self._is_playing = False

    def _main_screen(self) -> MainScreen | None:
        return next((each for each in self._app.screen_stack if isinstance(each, MainScreen) and each.is_mounted), None)

    def _show(self) -> None:
        if (screen := self._main_screen()) is None:
            return
        with reporting_errors(self._app):
            is_busy = any(worker.node is screen and not worker.is_finished for worker in self._app.workers)
            is_busy &= screen.NAME != "todo"  # it always has a worker for its keys
            if not (is_busy and self._step.action):
                self._step = self._present_step(screen)
            self._asked_for, purpose = self._instruction(screen, is_busy=is_busy)
            press = tr("Press {key} to {purpose}.", key=self._asked_for, purpose=purpose) if self._asked_for else "…"
            self._messages.keep_saying(f"{tr('Demo')} · {self._step.text}\n{press}")

    def _present_step(self, screen: MainScreen) -> Step:
        feed, turns = self._feed, self._feed.turns.recent
        if feed.state:
            return run_step(feed.project, feed.state)
        if self._is_playing and self._played >= len(SCENES):
            return Step(tr("opening the run"))
        if self._is_playing or not turns:
            return Step(tr("A script plays the agent in the next pane. The hooks and the tests are real."))
        is_on_review = isinstance(screen, ReviewScreen)
        if isinstance(screen, ReviewScreen) and screen.panes.diff_model and screen.review.session.subject.turn:
            self._reviewed = max(self._reviewed, screen.review.session.subject.turn.number)
        is_reviewed = self._reviewed >= turns[-1].number
        return beside_step(self._played, turns[-1], is_reviewed=is_reviewed, is_on_review=is_on_review)

    def _instruction(self, screen: MainScreen, *, is_busy: bool) -> tuple[str, str]:
        """The key, as the person has bound it, and what it does. No key while none would act."""
        step, top = self._step, self._app.screen
        if isinstance(top, Dialog):
            if not self._is_on_path:
                return next(key.shown for key in top.keys if key.action == "back"), tr("close this")
            key = next((key for key in top.keys if key.action == step.answer), top.keys[0])
            return key.shown, tr("leave no note") if isinstance(top, Ask) else step.purpose
        if is_busy or not step.action:
            return "", ""
        if step.tab != screen.NAME and step.action != "quit":
            tab = screen.key_for(step.tab)
            return tab.shown, tr("go to the {name} tab", name=tr(tab.label))
        if step.action == GO_ON:
            return _GO_ON_KEY, step.purpose
        if (own := next((key for key in screen.all_keys() if key.action == step.action), None)) is None:
            return screen.key_for("last_run").shown, tr("see the run")
        return ("", "") if screen.why_not(own) else (own.shown, step.purpose)
