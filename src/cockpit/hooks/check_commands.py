"""Tell whether an agent's shell command runs tests or another check."""

import re
from collections.abc import Iterable

from cockpit.hooks.shell import Script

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


def check_lines(command: str, checks: Iterable[str]) -> list[list[str]]:
    """Its simple commands that do. `checks` are the project's own."""
    own = tuple(" ".join([*words, ""]) for check in checks for words in _stems(check))
    lines = ((words, " ".join(words)) for words in Script(command).commands)
    return [words for words, line in lines if re.match(_CHECK, line) or f"{line} ".startswith(own)]


def _stems(check: str) -> list[list[str]]:
    """A check's last command, up to its first option."""
    stems = []
    for words in Script(check).commands[-1:]:
        end = next((i for i, word in enumerate(words) if i > 1 and (word.startswith("-") or "{" in word)), len(words))
        stems.append(words[:end])
    return stems
