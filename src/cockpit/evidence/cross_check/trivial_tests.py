"""Whether a test that needs the change also tries it. One that only sees a new name exist proves nothing."""

import re
from collections.abc import Collection

from cockpit.languages.source import blank, find_spans

_IMPORT = re.compile(
    r"^[ \t]*(?:from \S+ import (?:\([^)]*\)|.*)"
    r"|import\b[^;\"'=()]{0,2000}?(?:from\s*)?[\"'].*|import .*"
    r"|(?:const|let|var) [^;=]{1,2000}= *(?:require|await import)\(.*|use [^;]{1,2000};)",
    re.MULTILINE,
)
_ASSERTION = re.compile(r"^.*(?:assert|expect|raises|warns|should|\bt\.[A-Za-z]+\().*$", re.MULTILINE | re.IGNORECASE)
_EXISTENCE = re.compile(
    r"(?<!not )\b(?:callable|hasattr|isfunction|isclass|getsource)\(|\btypeof [\w.]+\W+[\"']function"
    r"|assert(?:\.ok)?[ (][\w.]+(?: is not None)?\)?;?$|\([\w.]+\)\.toBe(?:Defined|Truthy)\(|TypeOf\([\"']function"
)
_MERE_RESULT = re.compile(r"is not None$|assertIsNotNone\(|toBeDefined\(|!==? undefined")
_STAND_IN = re.compile(r"^.*\b(?:patch|setattr|spyOn|mock\.method|stub)\b.*$", re.MULTILINE)
_READING = re.compile(r"\b(?:read_text|open|readFile\w*|ReadFile|include_str!)\(")
_WORD = re.compile(r"\w+")


def without_imports(text: str) -> str:
    return _IMPORT.sub("", text)


def uses_what_it_imports(path: str, text: str, new_names: Collection[str], new_modules: Collection[str]) -> bool:
    """False for a file that imports something which the change added, and then never touches it."""
    bound: set[str] = set()
    for statement in _IMPORT.findall(text):
        words = set(_WORD.findall(statement))
        new = words if words.intersection(new_modules) else words.intersection(new_names)
        if new and "*" in statement:
            return True
        aliases = re.findall(r"(\w+)(?: as |: *)(\w+)", statement)
        bound |= new | {alias for name, alias in aliases if name in new}
    code = without_imports(text)
    code = blank(
        code, [span for span in find_spans(path, code) if span.is_comment or "{" not in code[span.start : span.end]]
    )
    used = set(_WORD.findall(code))
    return not bound or bool(bound & used - {"import", "from", "as", "const", "require"})


def only_checks_existence(test: str, *, is_new_code: bool) -> bool:
    """Of code that was not there before, even a result other than none says no more than that it is there now."""
    assertions = [line.strip() for line in _ASSERTION.findall(test.partition("\n")[2] or test)]
    if re.search(r"\w\(", _ASSERTION.sub("", test.partition("\n")[2])):
        return False  # it calls something, and may then look at the effect
    weak = (_EXISTENCE.search(line) or (is_new_code and _MERE_RESULT.search(line)) for line in assertions)
    return bool(assertions) and all(weak)


def goes_around(test: str, new_names: Collection[str], source_files: Collection[str]) -> bool:
    """It asserts on its own stand-in for the new code, or reads the source as text and never calls it."""
    stand_ins = "\n".join(_STAND_IN.findall(test))
    replaced = set(re.findall(r"""(\w+)["']""", stand_ins)).intersection(new_names)
    calls = [set(re.findall(r"(\w+)\(", line)) for line in _ASSERTION.findall(test.partition("\n")[2])]
    if calls and all(called & replaced for called in calls):
        return True
    names_source = any(re.search(rf"""["'/]{re.escape(name)}["']""", test) for name in source_files)
    return names_source and bool(_READING.search(test))
