"""Record what a tool call generated or checked, as events."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.hooks.dialects import FAILED
from cockpit.hooks.payload import PATCH_HEADER, READING_TOOLS, WRITING_TOOLS, Payload, text_of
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
_OPERATIONS = {"Add File": "create", "Delete File": "delete"}


def record(project: Project, payload: Payload, checks: Iterable[str]) -> None:
    """`checks` are the project's own commands."""
    for path, operation, before, after in () if payload.moment == FAILED else _writes(payload):
        for name in _inside(project, [path]):
            added, removed = (list((Counter(a) - Counter(b)).elements()) for a, b in ((after, before), (before, after)))
            record_generation(project, payload.session, name, operation, added, len(removed), agent=payload.agent)
    lines = [" ".join(words) for words in Script(payload.command).commands]
    own = tuple(" ".join([*words, ""]) for check in checks for words in _stems(check))
    if found := [line for line in lines if re.match(_CHECK, line) or f"{line} ".startswith(own)]:
        text = output(payload)
        decides = found[-1] == lines[-1] or not re.search(r"[|;\n]", payload.command.strip())
        passed = _passed(payload, text, exit_code_counts=decides and not _is_in_the_background(payload))
        check = {"command": payload.command[:_KEPT_OUTPUT], "passed": passed, "agent": payload.agent}
        record_event(project, payload.session, "check", check | {"output": "" if passed else text[-_KEPT_OUTPUT:]})


def touched(project: Project, payload: Payload) -> list[str]:
    """The project's files that were written, read, or named in a command."""
    paths = payload.written() or [payload.path] * (payload.tool in READING_TOOLS and bool(payload.path))
    words = [word for command in Script(payload.command).commands for word in command[1:]][:_MAX_WORDS]
    for word in words:
        with suppress(OSError, ValueError):  # too long for a name
            paths += [payload.absolute(word)] * Path(payload.absolute(word)).is_file()
    return _inside(project, paths)


def output(payload: Payload) -> str:
    response = payload.fields.get("tool_response")
    streams = [text_of(response, key) for key in ("stdout", "stderr", "llmContent", "content")]
    said = text_of(payload.fields, "tool_response", "tool_output", "error") or text_of(
        payload.fields.get("error"), "message"
    )
    return "\n".join(filter(None, [said, *streams]))


def _stems(check: str) -> list[list[str]]:
    """A check's last command, up to its first option."""
    stems = []
    for words in Script(check).commands[-1:]:
        end = next((i for i, word in enumerate(words) if i > 1 and (word.startswith("-") or "{" in word)), len(words))
        stems.append(words[:end])
    return stems


def _is_in_the_background(payload: Payload) -> bool:
    """The tool then reports that the command has started, and not how it ended."""
    flags = payload.arguments if isinstance(payload.arguments, dict) else {}
    return bool(flags.get("run_in_background") or flags.get("is_background")) or payload.command.rstrip().endswith("&")


def _passed(payload: Payload, text: str, *, exit_code_counts: bool) -> bool | None:
    """None when the payload does not say: Codex sends no exit code, and a pipe hides it."""
    if exit_code_counts and (payload.moment == FAILED or (code := re.search(_EXIT_CODE, text))):
        return payload.moment != FAILED and code is not None and code[1] == "0"
    if exit_code_counts and payload.agent != "codex":
        return True
    return False if re.search(_SAYS_FAILED, text) else None


def _writes(payload: Payload) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Each path, with what was done to it and its lines before and after."""
    parts = re.split(PATCH_HEADER, payload.patch)
    for kind, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        before, after = ([line[1:] for line in body.split("\n") if line.startswith(sign)] for sign in "-+")
        yield payload.absolute(name), _OPERATIONS.get(kind, "edit"), before, after
    arguments, response = payload.arguments, payload.fields.get("tool_response")
    if payload.tool not in WRITING_TOOLS or not isinstance(arguments, dict) or not payload.path:
        return
    edits = listed if isinstance(listed := arguments.get("edits"), list) else [arguments]
    shown = response.get("returnDisplay") if isinstance(response, dict) else None
    original = text_of(response, "originalFile") or text_of(shown, "originalContent") if "content" in arguments else ""
    old = original or "\n".join(text_of(each, "old_string") for each in edits)
    new = "\n".join(text_of(each, "content", "new_string", "new_source") for each in edits)
    yield payload.path, "create" if "content" in arguments and not old else "edit", old.splitlines(), new.splitlines()


def _inside(project: Project, paths: Iterable[str]) -> list[str]:
    names = []
    for path in paths:
        with suppress(CockpitError):
            names.append(project.relative(Path(path)))
    return [name for name in dict.fromkeys(names) if not name.startswith((f"{HARNESS_DIR}/", ".git/"))]
