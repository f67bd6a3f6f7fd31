"""What a file of JavaScript or TypeScript needs for its marks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from cockpit.languages.common.mutants import Edit
from cockpit.languages.common.parsed_file import ParsedFile

MARK, WRONG = "__cockpit_mark__", "__cockpit_wrong__"
RUNTIME = "__cockpit__()"

_RUNTIME_FILE = json.dumps(str(Path(__file__).with_name("mark_runtime.cjs")))
_UNCHECKED = "/* eslint-disable */ /* istanbul ignore file */ /* c8 ignore start */ // @ts-nocheck\n"
_TYPED = (f"function {MARK}(n: number, atLoad?: number): boolean", f"function {WRONG}<T>(n: number, value: T): T")
_UNTYPED = (
    f"/** @returns {{boolean}} */ function {MARK}(n, atLoad)",
    f"/** @template T @param {{number}} n @param {{T}} value @returns {{T}} */ function {WRONG}(n, value)",
)


def support_of(source: ParsedFile, log: Path) -> list[Edit]:
    # It reaches past the end, so that it comes after a mark that closes there.
    return [*_without_checks(source), Edit(len(source.text), len(source.text) + 1, _functions(source.path, log))]


def _without_checks(source: ParsedFile) -> Iterator[Edit]:
    """The type checker's directive needs a line of its own. An empty line makes room for it."""
    text, nodes = source.text, source.root.children
    head = re.match(r"\ufeff?(?:#![^\n]*\n)?", text)
    start = head.end() if head else 0
    yield Edit(start, start, _UNCHECKED)
    code = [node for node in nodes if node.type != "hash_bang_line"]
    for found in re.finditer(r"@ts-(?=check\b)", text[: code[0].start if code else 0]):
        yield Edit(found.end(), found.end(), "no")
    gaps = zip((start, *(node.end for node in code)), (*(node.start for node in code), len(text)), strict=True)
    if empty := next(filter(None, (re.compile(r"(?<=\n)\r?\n").search(text, *gap) for gap in gaps)), None):
        yield Edit(*empty.span(), "")


def _functions(path: str, log: Path) -> str:
    """Declarations are hoisted, so they serve even while a circular import has not let the file run yet."""
    mark, wrong = _TYPED if re.search(r"\.[cm]?tsx?$", path) else _UNTYPED
    # No `require` or `import`, which a runner would mock and a bundler would follow.
    modules = '(node.getBuiltinModule ? node.getBuiltinModule("module") : node.mainModule.constructor)'
    return f"""
;{mark} {{ __cockpit__().mark(n, atLoad); return false; }}
{wrong} {{ return __cockpit__().wrong(n, value); }}
function __cockpit__() {{
  if (__cockpit__.loaded) return __cockpit__.loaded;
  var node = globalThis.process, load = node.__cockpit_require__ || {modules}.createRequire({_RUNTIME_FILE});
  return __cockpit__.loaded = load({_RUNTIME_FILE})({json.dumps(str(log))}, globalThis);
}}
__cockpit__();
"""
