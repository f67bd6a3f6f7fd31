"""Record what a tool call generated or checked, as events."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cockpit.agents.hook import FAILED, Hook
from cockpit.base.errors import CockpitError
from cockpit.hooks.shell import Script
from cockpit.project.paths import HARNESS_DIR, Project
from cockpit.rules.event_log import record_event, record_generation

_LAUNCHER = (
    r"(?:\w+=\S*|\S*python[\d.]*(?: -m)?|(?:uv|poetry|pdm|pipenv|hatch) run|npx|bundle exec|timeout \S+|time|env)"
)
_CHECK = (
    rf"(?:{_LAUNCHER} )*(?:\S*/)?"
    r"(?:pytest|unittest|tox|nox|mypy|pyright|flake8|pylint|ruff check|jest|vitest|mocha|tsc|eslint|rspec|phpunit|ctest"
    r"|gotestsum|golangci-lint|node --test|go (?:test|vet|build)|cargo (?:test|nextest|clippy|check|build)"
    r"|(?:npm|pnpm|yarn|bun|deno|make|just|mvnw?|gradlew?|dotnet)(?: run| -\S+)*"
    r" (?:test|lint|check|typecheck|build)\S*)(?: |$)"
)
_EXIT_CODE = r"(?im)^(?:exit code:?|process exited with code|command failed with exit code:?) (-?\d+)"
_SAYS_FAILED = r"(?m)\b[1-9]\d* (?:failed|failing|errors?)\b|^(?:FAILED|FAIL|--- FAIL)\b"
_KEPT_OUTPUT = 2000
_MAX_WORDS = 60


def record(project: Project, hook: Hook, checks: Iterable[str]) -> None:
    """`checks` are the project's own commands."""
    for path, operation, old, new in () if hook.moment == FAILED else hook.writes():
        before, after = Counter(old.splitlines()), Counter(new.splitlines())
        added, removed = list((after - before).elements()), (before - after).total()
        for name in _inside(project, [path]):
            record_generation(project, hook.session, name, operation, added, removed, agent=hook.agent)
    lines = [" ".join(words) for words in Script(hook.command).commands]
    own = tuple(" ".join([*words, ""]) for check in checks for words in _stems(check))
    if found := [line for line in lines if re.match(_CHECK, line) or f"{line} ".startswith(own)]:
        text = hook.output()
        decides = found[-1] == lines[-1] or not re.search(r"[|;\n]", hook.command.strip())
        passed = _passed(hook, text, exit_code_counts=decides and not _is_in_the_background(hook))
        check = {"command": hook.command[:_KEPT_OUTPUT], "passed": passed, "agent": hook.agent}
        record_event(project, hook.session, "check", check | {"output": "" if passed else text[-_KEPT_OUTPUT:]})


def touched(project: Project, hook: Hook) -> list[str]:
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


def _stems(check: str) -> list[list[str]]:
    """A check's last command, up to its first option."""
    stems = []
    for words in Script(check).commands[-1:]:
        end = next((i for i, word in enumerate(words) if i > 1 and (word.startswith("-") or "{" in word)), len(words))
        stems.append(words[:end])
    return stems


def _is_in_the_background(hook: Hook) -> bool:
    """The tool then reports that the command has started, and not how it ended."""
    return bool(hook.arguments.get(hook.background_key)) or hook.command.rstrip().endswith("&")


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
