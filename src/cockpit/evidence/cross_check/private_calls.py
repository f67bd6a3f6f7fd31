"""Calls in old tests to private functions that gained or lost a parameter.

No user could make such a call, and in Go one of them keeps all the package's tests from building.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise

from cockpit.languages import language_of, read_source
from cockpit.languages.common.source_file import SourceFile, words_in

_CALL = re.compile(r"(\w+)\(")
_MOST_LINE_CHARS = 1000


def with_other_parameters(source: Mapping[str, tuple[str, str]], called: Collection[str]) -> set[str]:
    """The private ones among `called` with another number of parameters. `source` has old texts and new."""
    found: set[str] = set()
    for path, texts in source.items():
        if names := set(filter(language_of(path).is_private, words_in(texts[0]).intersection(called))):
            functions = (read_source(path, text).functions for text in texts)
            old, new = (
                {(each.name, len(each.parameters)) for each in side if each.name in names} for side in functions
            )
            found |= {name for name, _ in old - new} & {name for name, _ in new - old}
    return found


def with_new_arguments(path: str, old: str, new: str, functions: Collection[str]) -> str:
    """`old`, with each line as in `new` that differs only by more or fewer arguments for one of `functions`."""
    after = read_source(path, new)
    written: dict[str, list[tuple[list[str], str]]] = {}
    for number, around, arguments in _calls(after, functions):
        written.setdefault(around, []).append((arguments, after.lines[number]))
    before = read_source(path, old)
    lines = list(before.lines)
    for number, around, arguments in _calls(before, functions):
        fitting = (line for others, line in written.get(around, ()) if _differ_in_number(arguments, others))
        lines[number] = next(fitting, lines[number])
    return "\n".join(lines)


def _calls(source: SourceFile, functions: Collection[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Those within a line: its index, the line without the arguments, and the arguments."""
    for number, (line, code) in enumerate(zip(source.lines, source.code.split("\n"), strict=True)):
        for call in (each for each in _CALL.finditer(code[:_MOST_LINE_CHARS]) if each[1] in functions):
            depth, cuts = 1, [call.end() - 1]
            for index in range(call.end(), min(len(code), _MOST_LINE_CHARS)):
                depth += (code[index] in "([{") - (code[index] in ")]}")
                cuts += [index] if not depth or (depth == 1 and code[index] == ",") else []
                if not depth:
                    arguments = (line[start + 1 : end].strip() for start, end in pairwise(cuts))
                    yield number, line[: call.end()] + line[index:], list(filter(None, arguments))
                    break


def _differ_in_number(one: list[str], other: list[str]) -> bool:
    """The longer has all of the shorter, in its order."""
    shorter, longer = sorted((one, other), key=len)
    left = iter(longer)
    return len(one) != len(other) and all(each in left for each in shorter)
