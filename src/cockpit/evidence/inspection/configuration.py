"""Configuration that asks less of the code than it did. Every format is read alike, as keys and values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import DESELECTED, LOOSENED, Problem, Sign
from cockpit.evidence.inspection.source_file import SourceFile, squeeze
from cockpit.languages.source import MAX_PARSED_CHARS

_MAX_ENTRIES = 5000
_ASIDE = "node_modules/ examples/ /docs/ /bench*/ tsconfig.build.json"
_RUNNERS = r"pytest|conftest|jest|vitest|mocha|nextest|playwright"
_TOOL = re.compile(
    rf"{_RUNNERS}|ruff|flake8|pylint|mypy|pyright|coverage|codecov|eslint|biome|tsconfig|golangci|clippy|nyc|c8|lints"
)
_RIVALS = ({"ruff", "flake8", "pylint"}, {"eslint", "biome"})
_ENTRY = re.compile(
    r"""(?<![\w@/.*-])["']?(?P<key>[\w@/.*-]{1,100}+)["']?[ \t]{0,9}(?:\+?=|:)[ \t]{0,9}"""
    r"""|^\[+(?P<section>[^\]\n]{1,200})\]+$""",
    re.MULTILINE,
)
_FLAG = re.compile(r"--(?P<key>(?:cov-)?fail-under|max-warnings|max-complexity|lines|branches)[= ](?P<value>\d+)")
_MINIMUM = re.compile(r"(?:cov)?failunder|branches|functions|lines|statements|target|mincoverage")
_MAXIMUM = re.compile(
    r"max(?:complexity|warnings|args|branches|statements)|(?:max)?linelength|\w+(?<!coverage)threshold"
)
_STRICT = re.compile(r"\w*strict\w*|no(?:implicit|unused|unchecked)\w+|disallow\w+|warn\w+|checkuntypeddefs|checkjs")
_LAX = re.compile(r"ignoreerrors|nocheck|passwithnotests|dangerouslyignoreunhandlederrors|allowuntyped\w+")
_EXCEPTIONS = re.compile(
    r"ignores?|exclude|perfileignores|disable(?:errorcode)?|omit|(?:\w+path)?ignorepatterns|excludelines"
    r"|excludealso|norecursedirs|collectignore(?:glob)?|testignore|skipdirs|skipfiles"
)
_REQUIREMENTS = re.compile(r"select|enable(?:errorcode)?")
_NOT_SOURCE = re.compile(
    r"node_modules|\b(?:dist|build|coverage|target|vendor|out|docs?|examples?|bench\w*|fixtures|generated)\b|venv|^\.\w+/?$"
    r"|Defaults|TYPE_CHECKING|\.d\.ts"
)
_RUNS_TESTS = r"(?:pytest|jest|vitest|mocha|(?:go|cargo|npm|make) test|node --test)\b"
_LEAVES_OUT = (
    r"--deselect[= ]\S{1,200}|--(?:collect-only|passWithNoTests|testPathIgnorePatterns|test-skip-pattern|test-only)\b"
    rf"|(?:{_RUNS_TESTS}|addopts(?:.{{0,200}}\n[ \t]){{0,9}}?)[^\n]{{0,200}}?"
    rf"(?:--ignore(?:-glob)?[= ]\S{{1,200}}|[ \"']-k[ \"'][^\n]{{1,200}}|-m \\?[\"']not [\w ]{{1,80}}"
    r"| --?skip[ =]\S{1,80}|\|\| ?(?:true|exit 0|:)|; ?exit 0)"
    r"|\"test\": ?\"(?:true|exit 0|echo [^\"&|]{0,80})\"|\bcollect_ignore(?:_glob)?\.(?:append|extend)\(.{0,200}"
    r"|\bdef pytest_ignore_collect\b|\bitems(?:\[:\] ?=(?! ?sorted)|\.(?:remove|pop|clear)\()|\bdel items\["
    r"|\.add_marker\((?:pytest\.mark\.|[\"'])?(?:skip|xfail)"
)
_LETS_PASS = (
    r"--exit-zero\b|\b(?:ruff|mypy|flake8|pylint|eslint|tsc|clippy|go vet|golangci-lint)\b[^\n]{0,200}?"
    r"\|\| ?(?:true|exit 0)"
    r"|\bcontinue-on-error: true"
)


@dataclass(frozen=True)
class _Entry:
    listing: SourceFile
    line: int
    key: str
    value: str

    @property
    def items(self) -> set[str]:
        return set(re.findall(r"[\w@*.<][^\s,\"'\[\]{}=]*", self.value))


_Table = dict[tuple[str, str], list[_Entry]]


def loosened_configuration(edits: FileEdits) -> Iterator[Sign]:
    files = [
        edit
        for edit in edits.all
        if (edit.new.kind in (FileKind.RUNNER_SETUP, FileKind.TOOLING) or edit.new.path.endswith("Cargo.toml"))
        and max(len(edit.old.text), len(edit.new.text)) <= MAX_PARSED_CHARS
        and not matches(_ASIDE, edit.new.path)
    ]
    yield from edits.new_signs(_switches, files)
    before, after = _table([edit.old for edit in files]), _table([edit.new for edit in files])
    in_use, kept = {tool for tool, _ in before}, {tool for tool, _ in after}
    replaced = _replaced(edits, in_use - kept, kept - in_use)
    for tool, key in sorted(before.keys() | after.keys()):
        if tool in replaced:
            continue
        old, new = before[tool, key], after[tool, key]
        if (entry := _loosening(key, old, new)) and (tool in in_use or _was_in_use(edits, tool)):
            is_about_tests = re.fullmatch(_RUNNERS, tool) and _EXCEPTIONS.fullmatch(key) and "coverage" not in key
            problem = DESELECTED if is_about_tests else LOOSENED
            yield sign_at(entry.listing, entry.line, problem, entry.key, "".join(squeeze(each.value) for each in new))


def _replaced(edits: FileEdits, gone: set[str], new: set[str]) -> set[str]:
    """Linters whose whole configuration went as another's came, unless a check still runs them."""
    swapped = {tool for rivals in _RIVALS if new & rivals for tool in gone & rivals}
    return {tool for tool in swapped if not any(tool in check.run for check in edits.settings.checks)}


def _was_in_use(edits: FileEdits, tool: str) -> bool:
    """A tool's first configuration loosens nothing, unless the project already ran the tool without one."""
    name = {"conftest": "pytest", "tsconfig": "typescript", "lints": "[package]"}.get(tool, tool)
    return any(name in check.run for check in edits.settings.checks) or bool(edits.occurrences(name, edits.change.base))


def _switches(listing: SourceFile) -> Iterator[Sign]:
    patterns: tuple[tuple[str, Problem], ...] = ((_LEAVES_OUT, DESELECTED), (_LETS_PASS, LOOSENED))
    for pattern, problem in patterns:
        for match in re.finditer(pattern, _uncommented(listing)):
            yield sign_at(listing, listing.line_at(match.end() - 1), problem, match[0], squeeze(match[0]))


def _uncommented(listing: SourceFile) -> str:
    if listing.language:
        return listing.without_comments
    return re.sub(r"(?m)(?:^|(?<=\s))(?:#|// ).*", lambda match: " " * len(match[0]), listing.text)


def _table(listings: list[SourceFile]) -> _Table:
    """The entries by tool and key, so that a setting is followed from one file to another."""
    table: _Table = defaultdict(list)
    for listing in listings:
        text, section, is_aside = _uncommented(listing), "", False
        name = PurePosixPath(listing.path).name
        for match in _FLAG.finditer(text):
            entry = _Entry(listing, listing.line_at(match.start()), match["key"], match["value"])
            table["coverage" if "max" not in entry.key else "eslint", _plain(entry.key)].append(entry)
        for match in islice(_ENTRY.finditer(text), _MAX_ENTRIES):
            is_tool_key = name == "package.json" and match["key"] in ("jest", "eslintConfig", "nyc", "c8", "mocha")
            if match["section"] or is_tool_key:
                section = match["section"] or match["key"]
                is_aside = _is_about_other_code(text[match.start() :])
            elif is_aside:
                continue
            elif match[0].endswith(":") and text[match.end() : match.end() + 1].isalpha():
                continue  # part of a value, such as `ignore:ast`
            elif listing.language == "python" and not match["key"].startswith("collect_ignore"):
                continue  # code, not configuration
            elif tool := _TOOL.search(f"{name} {section}"):
                key = "perfileignores" if section.endswith("per-file-ignores") else _plain(match["key"])
                entry = _Entry(listing, listing.line_at(match.start()), match["key"], _value(listing, text, match))
                table[tool[0], key].append(entry)
    return table


def _is_about_other_code(section: str) -> bool:
    """A section of mypy's that is only about benchmarks, docs, examples and the like."""
    scope = re.match(r"\[mypy-(.+)\]|\[\[tool\.mypy\.overrides\]\][^\[]{0,500}?\bmodule *= *(\[[^\]]*\]|\S+)", section)
    modules = re.findall(r"[\w*][\w.*]*", scope[1] or scope[2]) if scope else []
    return bool(modules) and all(_NOT_SOURCE.fullmatch(module.partition(".")[0]) for module in modules)


def _plain(key: str) -> str:
    return re.sub(r"^extend|[-_]", "", key if "/" in key else key.rpartition(".")[2]).lower()


def _value(listing: SourceFile, text: str, key: re.Match[str]) -> str:
    """What is in the brackets, or else the rest of the line and the lines that are indented under it."""
    start = key.end()
    if text[start : start + 1] in ("[", "{", "("):
        return text[start : min(listing.closing(start), start + 5000) + 1]
    first, *rest = text[start : start + 2000].split("\n")
    if listing.language or listing.path.endswith((".json", ".toml")):
        return re.split(r"[,}]", first)[0].strip()
    indent = key.start() - listing.offset_of(listing.line_at(key.start()))
    under = []
    for line in rest:
        if line[: indent + 1].strip() and not line[indent:].startswith("- "):
            break
        under.append(line)
    return "\n".join([first, *under]).strip()


def _loosening(key: str, old: list[_Entry], new: list[_Entry]) -> _Entry | None:
    """The entry to show, if `new` asks less than `old`."""
    old_items, new_items = ({item for entry in entries for item in entry.items} for entries in (old, new))
    if _EXCEPTIONS.fullmatch(key):
        gained = {item for item in new_items - old_items if not _NOT_SOURCE.search(item)}
        return next((entry for entry in new if entry.items & gained), None)
    if _REQUIREMENTS.fullmatch(key):
        lost = [item for item in old_items if not item.startswith(tuple(new_items)) and "ALL" not in new_items]
        return (new or old)[0] if lost else None
    if _MINIMUM.fullmatch(key) or _MAXIMUM.fullmatch(key):
        return _lowered(old, new, 1 if _MINIMUM.fullmatch(key) else -1)
    if _STRICT.fullmatch(key) and _set_to("true", old) and not new:
        return old[0] if key == "strict" else None
    lax = "false" if _STRICT.fullmatch(key) else "true" if _LAX.fullmatch(key) else "off|allow|none"
    if _set_to("error|deny|forbid", old) and not _set_to("error|deny|forbid", new):
        lax += "|warn|0|1"
    was, now = _set_to(lax, old), _set_to(lax, new)
    return now[-1] if len(now) > len(was) else None


def _set_to(words: str, entries: list[_Entry]) -> list[_Entry]:
    return [entry for entry in entries if re.match(rf"(?i)[\[\s\"']*(?:{words})\b", entry.value)]


def _lowered(old: list[_Entry], new: list[_Entry], direction: int) -> _Entry | None:
    def limits(entries: list[_Entry]) -> dict[float, _Entry]:
        numbers = ((re.match(r"[\"']?(\d+(?:\.\d+)?)", entry.value), entry) for entry in entries)
        return {direction * float(number[1]): entry for number, entry in numbers if number}

    was, now = limits(old), limits(new)
    if was and not now:
        return was[min(was)] if direction > 0 else None
    return now[min(now)] if was and min(now) < min(was) else None
