"""The hooks that brief the agent, give it rules and record its work. Code for rules and runs loads only if needed."""

import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from cockpit.agents.hook import AFTER, COMPACT, END, FAILED, NOTICE, PROMPT, START, STOP, Hook, HookReply
from cockpit.agents.own_program import own_program
from cockpit.base.errors import CockpitError
from cockpit.base.meanwhile import meanwhile
from cockpit.base.messages import tr
from cockpit.hooks.check_commands import check_lines
from cockpit.hooks.conversation_state import ConversationState, conversation_state
from cockpit.hooks.final_message import FinalMessage
from cockpit.hooks.guard import guard_around
from cockpit.hooks.shell import Script
from cockpit.hooks.status_files import fired_mark
from cockpit.hooks.turn_hooks import TurnHooks
from cockpit.project.paths import HARNESS_DIR, RULES_FILE, SETTINGS_FILE, Project
from cockpit.project.preferences import choose_language
from cockpit.project.run_lock import lock_holder
from cockpit.rules.event_log import record_event, record_generation

_EXIT_CODE = r"(?im)^(?:exit code:?|process exited with code|command failed with exit code:?) (-?\d+)"
_SAYS_FAILED = r"(?m)\b[1-9]\d* (?:failed|failing|errors?)\b|^(?:FAILED|FAIL|--- FAIL)\b"
_KEPT_OUTPUT = 2000
_MAX_WORDS = 60
_KEPT_PROMPT = 8000
_MAX_CONTEXT = 9000  # an agent may replace more than 10,000 characters with a preview
_GETS_THE_BRIEF = r"cockpit\W+(?:advance|context|start)\b(?![^\n]*(?:[|>]|--stage|--help))"
_BRIEFING_TOOLS = r"cockpit_+(?:advance|context|start)$"


def _record(project: Project, hook: Hook, checks: Iterable[str]) -> None:
    """`checks` are the project's own commands."""
    for path, operation, old, new in () if hook.moment == FAILED else hook.writes():
        before, after = Counter(old.splitlines()), Counter(new.splitlines())
        added, removed = list((after - before).elements()), (before - after).total()
        for name in _inside(project, [path]):
            record_generation(project, hook.session, name, operation, added, removed, agent=hook.agent)
    if found := check_lines(hook.command, checks):
        text = hook.output()
        decides = found[-1] == Script(hook.command).commands[-1] or not re.search(r"[|;\n]", hook.command.strip())
        passed = _passed(hook, text, exit_code_counts=decides and not hook.is_in_the_background)
        check = {"command": hook.command[:_KEPT_OUTPUT], "passed": passed, "agent": hook.agent}
        record_event(project, hook.session, "check", check | {"output": "" if passed else text[-_KEPT_OUTPUT:]})


def _touched(project: Project, hook: Hook) -> list[str]:
    """The project's files that were written, read, or named in a command."""
    paths = [path for path, *_ in hook.writes()]
    if hook.tool == hook.reading_tool and hook.path:
        paths.append(hook.path)
    words = [word for command in Script(hook.command).commands for word in command[1:]][:_MAX_WORDS]
    for word in words:
        with suppress(OSError, ValueError):  # too long for a name
            if Path(hook.absolute(word)).is_file():
                paths.append(hook.absolute(word))
    return _inside(project, paths)


def _passed(hook: Hook, text: str, *, exit_code_counts: bool) -> bool | None:
    """None when that is unknown: not every agent sends the exit code, and a pipe hides it."""
    if exit_code_counts and (hook.moment == FAILED or (code := re.search(_EXIT_CODE, text))):
        return hook.moment != FAILED and code is not None and code[1] == "0"
    if exit_code_counts and hook.reports_failure:
        return True
    return False if re.search(_SAYS_FAILED, text) else None


def _inside(project: Project, paths: Iterable[str]) -> list[str]:
    names = []
    for path in paths:
        with suppress(CockpitError):
            names.append(project.relative(Path(path)))
    return [name for name in dict.fromkeys(names) if not name.startswith((f"{HARNESS_DIR}/", ".git/"))]


def answer(hook: Hook) -> HookReply | None:
    project = Project.find(Path(hook.root))
    if not _applies(project, hook):
        return None
    choose_language(project)
    guard = guard_around(str(project.root))
    fields = guard.fields if guard else {}
    turns = TurnHooks(project, hook, fields.get("run", "")) if project.git_dir else None
    if hook.moment in (NOTICE, END):
        if turns and (hook.moment == END or hook.is_idle):
            turns.at_end()
        elif turns:
            turns.at_waiting()
        return None
    if turns and hook.moment in (AFTER, FAILED):
        turns.after_tool()
    with conversation_state(project, hook.agent, hook.session + hook.subagent) as told:
        fired_mark(project, hook.agent).touch()
        if hook.moment == STOP:
            return _at_stop(project, hook, told, turns, is_beside_a_run=bool(fields.get("beside"))) if turns else None
        text = _Briefing(project, hook, told, fields, turns).text()
    return hook.tell_model(text) if text else None


def _at_stop(
    project: Project, hook: Hook, told: ConversationState, turns: TurnHooks, *, is_beside_a_run: bool
) -> HookReply | None:
    message = hook.last_message()
    if turns.keep_answer(message):
        turns.at_stop(message, is_answer=True)
        return None
    if reason := turns.at_stop(message, is_answer=False):
        told.refusal = reason[:40]
        return hook.refuse_stop(reason)
    if not is_beside_a_run:
        return hook.tell_person(note) if (note := turns.false_claim()) else None
    from cockpit.hooks.stop_gate import at_gate

    return at_gate(project, hook, told, FinalMessage(message), turns.go_on)


def _applies(project: Project, hook: Hook) -> bool:
    """Not in a folder that does not use cockpit, nor to an agent that cockpit launched."""
    marks = (project.state_dir, project.root / SETTINGS_FILE, project.root / RULES_FILE)
    if (hook.user_wide or not project.git_dir) and not any(mark.exists() for mark in marks):
        return False
    if project.launch_mark in os.environ:
        return False
    if lock_holder(project) is None:
        return True
    from cockpit.agents.process_tree import launched_by_cockpit  # some agents give their hooks a bare environment

    return not launched_by_cockpit(project)


class _Briefing:
    def __init__(
        self, project: Project, hook: Hook, told: ConversationState, guard: dict[str, Any], turns: TurnHooks | None
    ) -> None:
        """`guard` is what the open run has published."""
        self.project, self.hook, self.told, self.guard, self.turns = project, hook, told, guard, turns

    def text(self) -> str:
        """What the model is to be told."""
        moment, told = self.hook.moment or "", self.told
        if moment in (START, COMPACT):
            told.forget()
            rules = "" if self.guard or moment == COMPACT else self._rules_named("")
        else:
            rules = self._at_prompt() if moment == PROMPT else self._after_tool()
            rules = _joined(self.turns.news() if self.turns and not self.hook.subagent else "", rules)
        if moment not in self.hook.takes_text_at:
            told.unsaid = _joined(told.unsaid, rules)[-_MAX_CONTEXT:]
            return ""
        rules, told.unsaid = _joined(told.unsaid, rules), ""
        return _joined(_cut(self._new_brief(), _MAX_CONTEXT - min(len(rules), _MAX_CONTEXT // 2)), rules)

    def _at_prompt(self) -> str:
        hook, told = self.hook, self.told
        prompt = hook.prompt()
        if told.refusal and prompt.lstrip().startswith(told.refusal):
            return ""
        told.prompted_at, told.refusal = time.time(), ""
        known = len(told.rules)
        with meanwhile(self.turns.at_prompt) if self.turns else nullcontext():  # a snapshot mostly waits for git
            rules = self._rules_named(prompt[:_KEPT_PROMPT])
            intent = {"prompt": prompt[:_KEPT_PROMPT], "agent": hook.agent, "rules": told.rules[known:]}
            run = {"run": self.guard["run"]} if self.guard else {}
            record_event(self.project, hook.session, "intent", intent | run)
        return rules

    def _after_tool(self) -> str:
        hook, told = self.hook, self.told
        _record(self.project, hook, self.guard.get("checks", ()))
        shows_brief = re.search(_GETS_THE_BRIEF, hook.command) or re.search(_BRIEFING_TOOLS, hook.tool)
        if shows_brief and self.guard.get("news") and not self.project.verdict_due_mark.exists():
            told.run, told.news = self.guard["run"], self.guard["news"]
        files = [name for name in _touched(self.project, hook) if name not in told.files]
        told.files += files
        return self._rules_for(files) if files else ""

    def _rules_for(self, files: list[str]) -> str:
        if not self.project.has_rules:
            return ""
        from cockpit.rules.injection import inject

        injection = inject(self.project, files, given=self.told.rules)
        self.told.rules += injection.every_id
        return injection.text

    def _rules_named(self, prompt: str) -> str:
        if not self.project.has_rules:
            return ""
        from cockpit.rules.injection import inject_named

        injection = inject_named(self.project, prompt, self.told.rules)
        self.told.rules += injection.every_id
        return injection.text

    def _new_brief(self) -> str:
        """The brief, if the run has moved since this conversation was last briefed."""
        told, run, news = self.told, self.guard.get("run", ""), self.guard.get("news", "")
        is_known = run == told.run and news in ("", told.news)
        is_at_work = self.guard.get("beside") and not news
        if self.hook.subagent or (is_known and not (is_at_work and self.hook.moment == PROMPT)):
            return ""
        from cockpit.actions import beside
        from cockpit.runs.store import current_run

        told.run, told.news = run, news
        journal = current_run(self.project)
        if journal is None:
            return tr("No cockpit run is open any more.")
        return _joined(_path_hint(), beside.tell(self.project, journal))


def _path_hint() -> str:
    """The briefs say `cockpit`, and the agent's shell may not have the virtual environment that it is in."""
    program = shlex.join(own_program())
    return "" if program == "cockpit" else tr("If `cockpit` is not found, run it as `{program}`.", program=program)


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n…\n" + tr("The brief is cut here. Run `cockpit context` for all of it, before you go on.")


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
