"""Whether a test that needs the change also tries it. One that only sees a new name exist proves nothing."""

import re
from collections.abc import Collection, Iterable

from cockpit.languages.common.source_file import SourceFile, blank, words_in

SAYS_NOTHING = re.compile(r"[\s,;]*+\w*+[\s,;]*+")
"""What is left of a line that held only imports."""
_WHERE_FROM = re.compile(r"""(["']).*?\1|\bfrom\s+[\w.]+|\b\w++(?:\.|::)""")
"""The path in an import. A new variable may be called `index` too."""


def without_imports(source: SourceFile) -> str:
    """Its code, with the strings that may have code inside them."""
    plain = [span for span in source.spans if span.is_comment or "{" not in source.text[span.start : span.end]]
    return blank(blank(source.text, plain), source.imports)


def uses_what_it_imports(test: SourceFile, new_names: Collection[str], new_modules: Collection[str]) -> bool:
    """False for a file that imports something which the change added, and then never touches it."""
    bound: set[str] = set()
    for statement in (test.text[span.start : span.end] for span in test.imports):
        words = {word for word in words_in(statement) if not re.fullmatch(test.idioms.import_words, word)}
        named = words & words_in(_WHERE_FROM.sub(" ", statement))
        new = words if words.intersection(new_modules) else named.intersection(new_names)
        if new and "*" in statement:
            return True
        aliases = re.findall(r"(\w+)(?: as |: *)(\w+)", statement)
        bound |= new | {alias for name, alias in aliases if name in new}
    return not bound or bool(bound & words_in(without_imports(test)))


def only_checks_existence(test: SourceFile, *, is_new_code: bool) -> bool:
    """Of code that was not there before, even a result other than none says no more than that it is there now."""
    idioms, assertions = test.assertions, _assertions(test)
    if any(re.search(r"\w\(", line) for line in _body(test) if line not in assertions):
        return False  # it calls something, and may then look at the effect
    weak = f"{idioms.existence}|{idioms.any_result}" if is_new_code else idioms.existence
    return bool(assertions) and all(re.search(weak, line) for line in assertions)


def goes_around(test: SourceFile, new_names: Collection[str], source_files: Iterable[str]) -> bool:
    """It asserts on its own stand-in for the new code, or reads the source as text and never calls it."""
    stand_ins = "\n".join(line for line in test.lines if re.search(test.assertions.stand_in, line))
    replaced = set(re.findall(r"""(\w+)["']""", stand_ins)).intersection(new_names)
    calls = [set(re.findall(r"(\w+)\(", line)) for line in _assertions(test)]
    if calls and all(called & replaced for called in calls):
        return True
    names_source = (re.search(rf"""["'/]{re.escape(name)}["']""", test.text) for name in source_files)
    return bool(re.search(rf"\b(?:{test.idioms.reads_file})\(", test.text)) and any(names_source)


def _body(test: SourceFile) -> list[str]:
    """The lines after the test's own head, or its only line."""
    head = next((declaration.line for declaration in test.declarations()), 1)
    return [line.strip() for line in test.lines[head:] or test.lines[-1:]]


def _assertions(test: SourceFile) -> list[str]:
    return [line for line in _body(test) if re.search(test.assertions.assertion, line)]
