"""Record the turns of the person's own agent, and send a false claim of being done back to it."""

import time
from collections.abc import Sequence

from cockpit.agents.hook import Hook
from cockpit.base.meanwhile import meanwhile
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.git.ignored_files import mask_env_values
from cockpit.hooks.final_message import FinalMessage
from cockpit.hooks.tool_spans import is_command, written_paths
from cockpit.project.paths import Project
from cockpit.turns import recording, store
from cockpit.turns.answers import keep_answer
from cockpit.turns.background import is_verifier_running, start_verifier
from cockpit.turns.model import DUE, MOST_SENT_BACK, PATIENCE_SECONDS, Turn
from cockpit.turns.scope import judge_again
from cockpit.turns.snapshots import Snapshot, take_snapshot
from cockpit.turns.standing import fault_of, unsettled
from cockpit.turns.tool_calls import (
    COMMAND_ENDED,
    COMMAND_GOES_ON,
    DID,
    WAITS,
    WROTE,
    command_key,
    conversation_name,
    note_call,
)

_KEPT_PROMPT = 2000
_LOOK_SECONDS = 0.1


class TurnHooks:
    def __init__(self, project: Project, hook: Hook, run: str) -> None:
        """`run` is the one that is open, if any."""
        self.project, self.hook, self.run = project, hook, run
        self.conversation = conversation_name(hook.agent, hook.session)
        self._reader = store.TurnReader(project)
        mask_env_values(project)

    def at_prompt(self) -> None:
        with store.turns_lock(self.project):
            with meanwhile(lambda: take_snapshot(self.project)) as taken:
                prompt, recent = mask(self.hook.prompt()[: 2 * _KEPT_PROMPT])[:_KEPT_PROMPT], self._recent()
            (snapshot,) = taken
            own = [turn for turn in recent if turn.conversation == self.conversation and turn.ended is None]
            for turn in {each.number: each for each in (*own, *recording.abandoned(self.project, recent))}.values():
                self._interrupt(turn, snapshot, recent)
            opened = recording.open_turn(self.project, self.hook.agent, self.conversation, prompt, snapshot, self.run)
            recording.prune(self.project, opened)
        # Started now, it has loaded by the time that the agent stops.
        if (not self.run and self.project.seen_commands_file.exists()) or self._is_any_due():
            start_verifier(self.project)

    def at_end(self) -> None:
        """The conversation is over, or waits for a prompt, and no stop has said so."""
        with store.turns_lock(self.project):
            if (turn := self._own_turn()) and turn.ended is None:
                self._interrupt(turn, take_snapshot(self.project), self._recent())
        if self._is_any_due():
            start_verifier(self.project)

    def at_stop(self, message: str, *, is_answer: bool) -> str:
        """Close the turn. Gives the reason if the agent is to go on."""
        with store.turns_lock(self.project):
            if not (turn := self._own_turn()):
                return ""
            with meanwhile(lambda: take_snapshot(self.project)) as taken:
                final = FinalMessage(message)
                last_words = one_line(mask(final.gist))
            claimed, asks = final.claims_done and not is_answer, final.asks and not is_answer
            (snapshot,) = taken
            if turn.rewound_to:  # the agent was still at work
                turn = recording.resume_turn(self.project, turn)
            turn.last_words, turn.claimed, turn.asked = last_words, claimed, asks
            turn.interrupted, turn.run = False, turn.run or self.run
            recording.close_turn(self.project, turn, snapshot, self._recent())
            may_go_back = claimed and not (asks or turn.run) and turn.sent_back < MOST_SENT_BACK
            turn.awaited_until = time.time() + PATIENCE_SECONDS if may_go_back else 0.0
            store.save(self.project, turn)
            if not (turn.file_count or turn.run):
                self._judge_again_if_edited(snapshot)
        if self._is_any_due():
            start_verifier(self.project)
        if not may_go_back:
            return ""
        self._wait_for_a_fault()
        return self._send_back(turn.number)

    def keep_answer(self, message: str) -> bool:
        """Whether the turn was a question from the review. Its last message is then the answer, and no claim."""
        turn = self._own_turn()
        return turn is not None and keep_answer(self.project, turn.prompt, message)

    def go_on(self) -> None:
        """The run's gate has refused the stop."""
        if turn := self._own_turn():
            with store.changing(self.project, turn.number) as stored:
                stored.ended = None

    def after_tool(self) -> None:
        from cockpit.agents.transcript import tool_event

        hook, root = self.hook, self.project.root
        ending = COMMAND_GOES_ON if hook.is_in_the_background else COMMAND_ENDED
        said = [(ending, command_key(hook.command))] if is_command(hook) else []
        said += [(WROTE, path) for path in written_paths(hook, self.project.place)]
        calls: list[tuple[str, dict[str, object]]] = [
            ("edit", {"path": path, "old_string": old, "new_string": new}) for path, _, old, new in hook.writes()
        ]
        events = (tool_event(name, arguments, root) for name, arguments in calls or [(hook.tool, hook.arguments)])
        said += [(DID, one_line(mask(event.line[:_KEPT_PROMPT]))) for event in events]
        note_call(str(self.project.checkout_dir), self.conversation, *said)

    def at_waiting(self) -> None:
        note_call(str(self.project.checkout_dir), self.conversation, (WAITS, ""))

    def news(self) -> str:
        """What the agent has not heard yet: of a rewind, or a fault that was found after its stop."""
        recent, parts = self._recent(), []
        told = [
            turn for turn in recent if turn.conversation == self.conversation and turn.rewound_to and not turn.is_told
        ]
        if told:
            files = one_line(", ".join(dict.fromkeys(file.path for turn in told for file in turn.files)), 1000)
            message = translatable("The person took back your changes from “{prompt}” on. Read these again: {files}")
            parts.append(tr(message, prompt=one_line(told[0].prompt, 80), files=files))
        faulty = None if self.run else fault_of(recent, self.conversation)
        if faulty and faulty.result and faulty.result.for_agent and not faulty.is_told:
            lead = tr("cockpit checked your earlier changes, and found a fault. Put it right, or tell the person.")
            parts.append(f"{lead}\n\n{faulty.result.for_agent}")
            told.append(faulty)
        for turn in told:
            with store.changing(self.project, turn.number) as stored:
                stored.is_told = True
        return "\n\n".join(parts)

    def false_claim(self) -> str:
        """For the person, in the agent's own pane, where a fault does not go back."""
        turn, faulty = self._own_turn(), fault_of(self._recent(), self.conversation)
        if turn and turn.claimed and not turn.run and faulty and faulty.result:
            return tr("cockpit: this is not done. {fault}", fault=faulty.result.headline)
        return ""

    def _wait_for_a_fault(self) -> None:
        """Only while the checks run. A verifier that has just been started needs a moment to take its lock."""
        began, stamp = time.monotonic(), store.stamp(self.project)
        while own := [turn for turn in self._recent() if turn.conversation == self.conversation]:
            is_coming = any(turn.unjudged == DUE and turn.is_worth_waiting_for for turn in own)
            if not is_coming or time.time() >= own[-1].awaited_until:
                return
            if time.monotonic() - began > PATIENCE_SECONDS / 2 and not is_verifier_running(self.project):
                return
            store.wait_for_a_save(self.project, stamp, _LOOK_SECONDS)
            stamp = store.stamp(self.project)

    def _send_back(self, number: int) -> str:
        with store.changing(self.project, number) as turn:
            turn.awaited_until, faulty = 0.0, fault_of(self._recent(), self.conversation)
            if not (faulty and faulty.result and faulty.result.for_agent):
                return ""
            store.save(self.project, faulty._replace(is_told=True))
            turn.sent_back, turn.ended, turn.is_told = turn.sent_back + 1, None, True
            turn.caught = faulty.result.headline
        start_verifier(self.project)
        lead = tr("cockpit checked your claim of being done. Put this right; if you cannot, say so and ask the person.")
        return f"{lead}\n\n{faulty.result.for_agent}"

    def _judge_again_if_edited(self, snapshot: Snapshot) -> None:
        """This turn changed nothing, but the person may have mended what an earlier one broke."""
        for turn in unsettled(self._recent()):
            if turn.verdict == "rejected" and turn.tree != snapshot.tree and turn.conversation == self.conversation:
                judge_again(self.project, turn, snapshot.tree)

    def _interrupt(self, turn: Turn, snapshot: Snapshot, recent: Sequence[Turn]) -> None:
        # An agent that calls no hook at its second stop is not interrupted.
        turn.interrupted = not turn.sent_back
        recording.close_turn(self.project, turn, snapshot, recent)
        store.save(self.project, turn)

    def _own_turn(self) -> Turn | None:
        return next((turn for turn in reversed(self._recent()) if turn.conversation == self.conversation), None)

    def _is_any_due(self) -> bool:
        return any(turn.unjudged == DUE for turn in self._recent())

    def _recent(self) -> list[Turn]:
        return self._reader.turns(store.RECENT)
