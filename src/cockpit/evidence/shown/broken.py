"""Tell a test that fails on the product from one that fails on a mistake of its own."""

import re

from cockpit.base.messages import tr
from cockpit.evidence.shown.records import GivenTest
from cockpit.languages.common.source_file import whole_word

_NOT_PARSED = re.compile(r"(?m)^\W*(?:SyntaxError|IndentationError|TabError)\b|: [Ss]yntax error\b")
# The test uses a name that it never got hold of.
_UNBOUND = re.compile(
    r"NameError: name '(\w+)' is not defined|ReferenceError\W.{0,20}?(\w+) is not defined|^(\w+) is not defined"
    r"|fixture '(\w+)' not found|(?m:: ([\w.-]+): (?:command )?not found$)"
)
# The product lacks a name. A missing attribute of None or undefined is a wrong value, and so is not here.
_LACKING = re.compile(
    r"cannot import name '(\w+)'|No module named '(?:\w+\.)*(\w+)'|unexpected keyword argument '(\w+)'"
    r"|(?<!'NoneType' object) has no attribute '(\w+)'|(\w+)\)? is not a (?:function|constructor)"
    r"|does not provide an export named '(\w+)'|Cannot find (?:module|package) '(?:[^']*/)?([\w-]+)[^'/]*'"
)


def is_unparsed(output: str) -> bool:
    return bool(_NOT_PARSED.search(output))


def own_mistake(test: GivenTest, failure: str, asked: str) -> str | None:
    """A missing name shows an absent feature only if the work was `asked` to provide that name."""
    if name := _used_name(_UNBOUND, test, failure):
        return tr("It uses `{name}`, which it does not import or define.", name=name)
    if (name := _used_name(_LACKING, test, failure)) and not re.search(whole_word(name), asked):
        return tr("It needs `{name}`, which does not exist and which nobody asked for.", name=name)
    return None


def _used_name(pattern: re.Pattern[str], test: GivenTest, failure: str) -> str | None:
    """A name that the test never mentions is missed by the product's own code."""
    names = (match[match.lastindex or 0] for match in pattern.finditer(failure))
    return next((name for name in names if re.search(whole_word(name), test.content)), None)
