"""Verify turns, one at a time and only in private copies. `background.py` calls this."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress

from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.secrets import mask
from cockpit.evidence.examiner import Examiner
from cockpit.evidence.judgement import Judgement, Terms
from cockpit.evidence.rule_patterns import record_failures
from cockpit.git.changes import Change
from cockpit.git.gateway import known_tree
from cockpit.git.tree_builder import TreeBuilder
from cockpit.project.paths import Project
from cockpit.project.settings import Settings
from cockpit.rules.injection import inject_named
from cockpit.turns import store
from cockpit.turns.commands import unseen_commands
from cockpit.turns.judgements import keep_judgement, summed_up
from cockpit.turns.model import DUE, LONGEST_WAIT_SECONDS, OFF, PATIENCE_SECONDS, SUPERSEDED, UNSEEN_COMMANDS, Turn
from cockpit.turns.recording import has_changed_files
from cockpit.turns.scope import set_scope
from cockpit.turns.settings import settings_for
from cockpit.turns.snapshots import keep
from cockpit.turns.tool_calls import COMMAND_ENDED, WROTE, read_calls

_KEPT_LOG_FOLDERS = 10


class Verifier:
    def __init__(self, project: Project, must_give_way: Callable[[], bool]) -> None:
        self.project, self._must_give_way = project.for_turns(), must_give_way
        self._reader, self._trees = store.TurnReader(project), TreeBuilder(self.project)
        self._prepared: set[int] = set()
        self._changed_by_commands: set[int] = set()
        self._commands_seen: dict[int, int] = {}
        """For each turn, how many of its commands had ended at the last look at the files."""

    def turns(self) -> list[Turn]:
        return self._reader.turns()

    def verify(self, number: int) -> None:
        """It leaves the turn due if it has to give way to the agent's own tests, or the turn changes meanwhile."""
        turn = self._scoped(number)
        if turn.unjudged != DUE:
            return
        try:
            settings, notes = settings_for(self.project, turn.base)
            if not settings.live.verify or unseen_commands(self.project, settings):
                self._update(turn, unjudged=UNSEEN_COMMANDS if settings.live.verify else OFF)
                return
            judgement, sends_back = self._judge(turn, settings), settings.live.send_back
            judgement = judgement.model_copy(update={"notes": (*notes, *judgement.notes)})
        except Stopped:
            self._update(turn, progress="")
            return
        except Exception as error:  # else the turn would be due for ever, with nothing said
            cause = str(error) if isinstance(error, CockpitError | OSError) else f"{type(error).__name__}: {error}"
            judgement, sends_back = Judgement(unavailable=mask(cause)), False
        self._prepared.add(number)
        self._finish(turn, judgement, sends_back)
        if self.project.has_rules:  # a failed check has them ranked anew, which the next prompt would wait for
            with suppress(CockpitError, OSError):
                inject_named(self.project, "", ())

    def needs_preparing(self, turn: Turn) -> bool:
        """Once it has changed a file, so that no check runs for a turn that only reads."""
        if turn.number in self._prepared:
            return False
        words = [word for _, word, _ in read_calls(str(self.project.checkout_dir), turn.conversation)]
        if WROTE in words or turn.number in self._changed_by_commands:
            return True
        if (commands := words.count(COMMAND_ENDED)) > self._commands_seen.get(turn.number, 0):
            self._commands_seen[turn.number] = commands
            with suppress(CockpitError, OSError):  # the next command may be changing the files just now
                if has_changed_files(self.project, turn, self.turns()):
                    self._changed_by_commands.add(turn.number)
        return turn.number in self._changed_by_commands

    def prepare(self, turn: Turn) -> None:
        """While the agent works, run the checks on the files as they were. A fault is then known sooner."""
        try:
            draft = turn._replace(pulled=turn.opened_on, after=turn.opened_on, branch=self._trees.git.branch())
            set_scope(self._trees, draft, self.turns())
            settings, _ = settings_for(self.project, draft.base)
            if settings.live.verify and not unseen_commands(self.project, settings):
                has_ended = self._throttled(lambda: any(each.unjudged == DUE for each in self.turns()))
                examiner = self._examiner(turn, settings, has_ended, lambda step: None)
                examiner.prepare_baseline(draft.base)
                examiner.check_runner.kinds.of("any")  # compiles the patterns, which the stop would wait for
        except Stopped:
            return
        except (CockpitError, OSError):  # the turn's own verification will say what is wrong
            pass
        self._prepared.add(turn.number)

    def _scoped(self, number: int) -> Turn:
        """With its scope, after those of the turns before it. A later turn of its conversation supersedes it."""
        turns = self.turns()
        unscoped = [turn for turn in turns if turn.unjudged == DUE and not turn.base]
        for place, due in enumerate(sorted(unscoped, key=lambda turn: turn.ended or 0)):
            scoped = due._replace(since=0)
            covered = set_scope(self._trees, scoped, self.turns() if place else turns)
            if scoped.base != due.before:  # the stop has kept that
                keep(self.project, scoped.base)
            self._update(due, base=scoped.base, tree=scoped.tree, covers=scoped.covers, since=scoped.since)
            for each in covered:
                if each.unjudged in (DUE, UNSEEN_COMMANDS) and each.conversation == due.conversation:
                    self._update(each, unjudged=SUPERSEDED, progress="")
        return store.require_turn(self.project, number)

    def _judge(self, turn: Turn, settings: Settings) -> Judgement:
        def is_outdated() -> bool:
            due = [each for each in self.turns() if each.unjudged == DUE]
            is_overtaken = any(each.conversation == turn.conversation and not each.base for each in due)
            return is_overtaken or not any(each.number == turn.number and _is_same(each, turn) for each in due)

        examiner = self._examiner(
            turn, settings, self._throttled(is_outdated), lambda step: self._update(turn, progress=step)
        )
        measured = examiner.check_runner.cache.observed.seconds
        soonest = min((measured.get(check.name, 0.0) for check in settings.checks), default=0.0)
        if not settings.live.send_back or soonest > PATIENCE_SECONDS:
            self._update(turn, is_worth_waiting_for=False)
        first = store.load(self.project, turn.since) or turn
        examiner.on_checks_passed = lambda: self._update(turn, is_worth_waiting_for=False)
        examiner.check_runner.on_failure = lambda: self._keep_waiting(turn)
        judgement = examiner.judge(known_tree(turn.base), known_tree(turn.tree), Terms(began_ns=int(first.began * 1e9)))
        if not turn.shared_with:
            change = Change(self._trees.git, turn.base, turn.tree)
            record_failures(self.project, examiner.check_runner.session, judgement.findings, change, first.began)
        return judgement

    def _keep_waiting(self, turn: Turn) -> None:
        """A stop that waits now may soon have a fault to send back."""
        for each in self.turns():
            if each.conversation == turn.conversation and each.awaited_until > time.time():
                with store.changing(self.project, each.number) as stored:
                    if stored.awaited_until and stored.ended:
                        stored.awaited_until = stored.ended + LONGEST_WAIT_SECONDS

    def _finish(self, turn: Turn, judgement: Judgement, sends_back: bool) -> None:
        covered = [
            each for each in self.turns() if turn.since <= each.number <= turn.number or each.number in turn.covers
        ]
        result = summed_up(judgement, turn, covered, sends_back=sends_back)
        keep_judgement(self.project, turn, judgement)
        is_caught = result.is_blamed and store.require_turn(self.project, turn.number).claimed
        self._update(turn, result=result, unjudged="", progress="", **{"caught": result.headline} if is_caught else {})

    def _examiner(
        self, turn: Turn, settings: Settings, is_outdated: Callable[[], bool], on_progress: Callable[[str], None]
    ) -> Examiner:
        folders = self.project.work_dir / "logs"
        for old in sorted(folders.glob("*"), key=lambda folder: folder.stat().st_mtime)[:-_KEPT_LOG_FOLDERS]:
            shutil.rmtree(old, ignore_errors=True)
        return Examiner(
            self.project,
            settings,
            folders / str(turn.number),
            on_progress=on_progress,
            should_stop=lambda: self._must_give_way() or is_outdated(),
            session=f"turn-{turn.number}-{turn.began:.0f}",
        )

    def _update(self, turn: Turn, **fields: object) -> None:
        """Unless it has been closed again, rewound or approved since it was read."""
        with suppress(CockpitError), store.changing(self.project, turn.number) as stored:
            if _is_same(stored, turn):
                vars(stored).update(fields)

    @staticmethod
    def _throttled(question: Callable[[], bool]) -> Callable[[], bool]:
        """A check asks many times a second, and the answer takes a look at every turn."""
        asked_at, answer = 0.0, False

        def ask() -> bool:
            nonlocal asked_at, answer
            if not answer and time.monotonic() > asked_at + 0.2:
                asked_at, answer = time.monotonic(), question()
            return answer

        return ask


def _is_same(stored: Turn, read: Turn) -> bool:
    facts = ((each.before, each.after, each.tree, each.unjudged) for each in (stored, read))
    return next(facts) == next(facts)
