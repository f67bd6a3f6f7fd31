"""Read what a linter or a runner printed, where it gave no report."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from posixpath import normpath
from typing import NamedTuple

from cockpit.languages import any_of

CRASHED = re.compile(r"(?m)^Traceback \(|^\s+at .+:\d+|^(?:E\s+)?\w*Error\b")

_PLACE = re.compile(r"(?P<path>[^\s:(\"']+)(?:[:(](?P<line>\d+)(?:[:,]\d+)?\)?)?")
_PLACE_WITH_SPACES = re.compile(r"\s*(?:--> )?(?P<path>[^:(]+)[:(](?P<line>\d+)(?:[:,]\d+)?\)?")
_WHOLE_LINE = re.compile(r"(?:Would reformat: |\[warn\] )?(?P<path>.+)(?P<line>)")
_UNDER_A_HEADING = re.compile(r"\s+(?P<line>\d+):\d+\s+(?:error|warning)\b")
_SOURCE_EXCERPT = re.compile(r"\s*>?\s*\d*\s*[|│]|\s*\d+ [ +-] ")
_FAILED_TEST = re.compile(rf"\s*(?:FAILED |ERROR[: ]|FAIL[:\s]|not ok |{any_of(lambda each: each.tools.failed_test)})")
_NUMBER = re.compile(r"\b(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:m?s)?)\b")


class Message(NamedTuple):
    file: str | None
    line: int | None
    text: str
    """As it was printed."""
    gist: str
    """Without its place and its numbers, which move when lines are added above."""


def read_messages(output: str, files: Collection[str], cwd: str, *, of_tests: bool) -> list[Message]:
    """A test runner's failed tests, or else whatever a tool said about one of `files`."""
    lines = [line for line in output.split("\n") if line.strip() and len(line) < 2000]
    failed = [line.strip() for line in lines if of_tests and _FAILED_TEST.match(line)]
    tests = [Message(None, None, line, gist(line.partition(" - ")[0] if line[0] in "FE" else line)) for line in failed]
    return tests or list(_about_files(lines, files, cwd))


def new_messages(now: list[Message], before: list[Message], renames: Mapping[str, str]) -> list[Message]:
    """Those beyond what was there: a second copy of a known message is new."""
    allowed = Counter((renames.get(message.file or "", message.file), message.gist) for message in before)
    unmoved = {message.text for message in before}
    fresh = []
    for message in sorted(now, key=lambda message: message.text not in unmoved):
        allowed[message.file, message.gist] -= 1
        if allowed[message.file, message.gist] < 0:
            fresh.append(message)
    return fresh


def gist(text: str) -> str:
    return " ".join(_NUMBER.sub("#", text).split())


def _about_files(lines: list[str], files: Collection[str], cwd: str) -> Iterator[Message]:
    heading, previous = None, ""
    for index, line in enumerate(lines):
        if _SOURCE_EXCERPT.match(line) or line.startswith(("> ", "$ ")):  # a package manager echoes its script
            continue
        if heading and (under := _UNDER_A_HEADING.match(line)):
            yield Message(heading, int(under["line"]), line.strip(), gist(line))
        elif found := _place_in(line, files, cwd):
            heading, place = found
            if not (index + 1 < len(lines) and _UNDER_A_HEADING.match(lines[index + 1])):
                # Some tools give the place on the line after the message.
                text = f"{previous} {line.strip()}" if line.lstrip().startswith("-->") else line.strip()
                number = int(place["line"]) if place["line"] else None
                yield Message(heading, number, text, gist(text.replace(place[0].strip(), "")))
        previous = line.strip()


def _place_in(line: str, files: Collection[str], cwd: str) -> tuple[str, re.Match[str]] | None:
    for place in filter(None, (_PLACE_WITH_SPACES.match(line), _WHOLE_LINE.match(line), *_PLACE.finditer(line))):
        for path in (normpath(f"{cwd}/{place['path']}"), normpath(place["path"])):
            if path in files:
                return path, place
    return None
