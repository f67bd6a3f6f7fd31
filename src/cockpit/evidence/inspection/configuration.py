"""Configuration that asks less of the code than it did. Each language names its tools and their keys."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.config_entries import ConfigEntry, read_entries
from cockpit.evidence.inspection.coverage_exclusions import CoverageExclusions
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.linter_versions import is_upgraded
from cockpit.evidence.inspection.problems import (
    DESELECTED,
    FOR_A_NEW_VERSION,
    LONGER_LINES,
    LOOSENED,
    NAMED_SUPPRESSION,
    Sign,
)
from cockpit.evidence.judgement import Terms
from cockpit.evidence.tree_text import lines_found, occurrences
from cockpit.languages import all_languages, all_paths, any_of, is_understood
from cockpit.languages.common.source_file import SourceFile, squeeze
from cockpit.languages.common.syntax import MAX_PARSED_CHARS

_TOOLS = [language.tools for language in all_languages()]
_ASIDE = f"examples/ /docs/ /bench*/ *.build.json {all_paths(lambda each: each.generated_files)}"
_RUNNER = re.compile(any_of(lambda each: each.tools.runners))
_TOOL = re.compile(f"{_RUNNER.pattern}|{any_of(lambda each: each.tools.linters)}|coverage|codecov")
_MINIMUM = re.compile(f"target|mincoverage|{any_of(lambda each: each.tools.minimum_keys)}")
_MAXIMUM = re.compile(any_of(lambda each: each.tools.maximum_keys))
_STRICT = re.compile(rf"\w*strict\w*|{any_of(lambda each: each.tools.strict_keys)}")
_LAX = re.compile(any_of(lambda each: each.tools.lax_keys))
_LAX_BY_DEFAULT = re.compile(any_of(lambda each: each.tools.lax_by_default_keys))
_MERGED_RULES = {rule: other for tools in _TOOLS for rule, other in tools.merged_rules.items()}
_SETTINGS = ("*.toml", "*.ini", "*.cfg", "*.yaml", "*.yml", "*.sh", "*Makefile", "*justfile", "*noxfile.py")
_EXCEPTIONS = re.compile(f"ignores?|excludes?|disable|{any_of(lambda each: each.tools.exception_keys)}")
_REQUIREMENTS = re.compile(r"select|enable(?:errorcode)?")
_NOT_SOURCE = re.compile(
    r"\b(?:dist|build|coverage|target|vendor|out|docs?|examples?|bench\w*|fixtures|generated)\b|^\.\w+/?$"
    f"|{any_of(lambda each: each.tools.harmless_exceptions)}"
)
_ASKED_BY_DEFAULT = [family for tools in _TOOLS for family in tools.default_rules]
_READS_GITIGNORE = re.compile(r"""(?i)[\w.()'"-]*gitignore\w*\(\)""")
_HOUSEKEEPING = re.compile(r"(?i)cache|upload|download|comment|notif|clean ?up")
_CHECKS = re.compile(f"(?i:test|lint|check|verif|fuzz|make )|{_TOOL.pattern}")
_ONE_RULE, _ONE_FILE = re.compile(r"[A-Z]+\d{3,}"), re.compile(r"[\w./-]+\.\w+")
_NAMED_RULE = re.compile(rf"{_ONE_RULE.pattern}|[a-z]+(?:-[a-z]+)+")
_LIMIT_FLAGS = [
    (tool, re.compile(rf"--({flags})[= ](\d{{1,9}})")) for tools in _TOOLS for tool, flags in tools.limit_flags.items()
]
_LEAVES_TESTS_OUT = re.compile(
    rf"(?:make test|{any_of(lambda each: each.tools.test_command)})\b[^\n]{{0,400}}?"
    r"(?:--ignore(?:-glob)?[= ]\S{1,200}| --?skip[ =]\S{1,80}|\|\| ?(?:true|exit 0|:)|; ?exit 0)"
    f"|{any_of(lambda each: each.tools.leaves_tests_out)}"
)
_MOST_CHARS_AROUND = 1000
_LETS_LINT_PASS = re.compile(
    rf"\b{any_of(lambda each: each.tools.lint_command)}\b[^\n]{{0,200}}?\|\| ?(?:true|exit 0)"
    rf"|\bcontinue-on-error: true|{any_of(lambda each: each.tools.lets_lint_pass)}"
)


_Table = dict[tuple[str, str], list[ConfigEntry]]


def loosened_configuration(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    files: list[FileEdit] = []
    entries: dict[SourceFile, list[ConfigEntry] | None] = {}
    for edit in filter(_is_configuration, edits.all):
        with suppress(ValueError):  # a broken file says nothing, and its tool will complain of it
            entries |= {side: read_entries(side) for side in (edit.old, edit.new)}
            files.append(edit)
    yield from edits.new_signs(lambda source: _switches(source, entries[source]), files)
    before, after = _table({e.old: entries[e.old] for e in files}), _table({e.new: entries[e.new] for e in files})
    in_use, kept = {tool for tool, _ in before}, {tool for tool, _ in after}
    replaced = _replaced(edits, in_use - kept, kept - in_use)
    for tool, key in sorted(before.keys() | after.keys()):
        old, new = before[tool, key], after[tool, key]
        entry = None if tool in replaced else _loosening(key, old, new, edits)
        if entry and _EXCEPTIONS.fullmatch(key) and all(_is_about_coverage(tool, each) for each in new):
            added = (item for item in _exclusions(new) - _exclusions(old) if not _NOT_SOURCE.search(item))
            entry = None if all(map(CoverageExclusions(edits).is_harmless, added)) else entry
        if entry and (_is_made_up_for(tool, key, before, after) or _was_never_asked(edits, key, old)):
            continue
        if entry and (tool in in_use or _was_in_use(edits, tool)):
            is_about_runner = _RUNNER.fullmatch(tool) and "coverage" not in f"{entry.section} {key}"
            problem = DESELECTED if is_about_runner and (key == "skip" or _EXCEPTIONS.fullmatch(key)) else LOOSENED
            problem = NAMED_SUPPRESSION if _only_names_rules(edits, old, new) else problem
            problem = LONGER_LINES if terms.is_committed and key.endswith("linelength") else problem
            name, more = entry.key, _all_items(new) - _all_items(old)
            if problem is LOOSENED and key in ("ignore", "disable") and _may_be_new(more) and is_upgraded(edits, tool):
                problem, name = FOR_A_NEW_VERSION, " ".join(sorted(more))
            yield sign_at(entry.source, entry.line(), problem, name, "".join(map(_as_written, new)))


def _is_made_up_for(tool: str, key: str, before: _Table, after: _Table) -> bool:
    """By the tool's other settings."""
    old, new = _all_items(before[tool, key]), _all_items(after[tool, key])
    were_all_on, are_all_on = (
        bool(_set_to("true", side[tool, "enableall"]) or _set_to("all", side[tool, "default"]))
        for side in (before, after)
    )
    if key == "ignore":
        return _are_new_rules(new - old, _all_items(before[tool, "select"]), _all_items(after[tool, "select"]))
    if key == "disable":
        return are_all_on and not were_all_on and not new & _all_items(before[tool, "enable"])
    if key == "enable":
        return are_all_on or {_MERGED_RULES.get(each, each) for each in old - new} <= {"", *new}
    return key == "default" and bool(_set_to("true", before[tool, "disableall"]))


def _was_never_asked(edits: FileEdits, key: str, old: list[ConfigEntry]) -> bool:
    """It is lax until a setting or a flag makes it strict, and the base has none that could."""
    if not _LAX_BY_DEFAULT.fullmatch(key) or old:
        return False
    wanted = key.removeprefix("dis").removeprefix("allow")
    for line in lines_found(edits.change.git, edits.change.base, ("strict", "allow", "warn", "check"), *_SETTINGS):
        is_turned_on = wanted in _plain(line) and not re.search(r"(?i)\bfalse\b", line)
        if is_turned_on or re.search(r"\bstrict(?![-\w])", line):
            return False
    return True


def _may_be_new(exceptions: set[str]) -> bool:
    """Each is a single rule, and none of those that the linter has always had."""
    return all(_NAMED_RULE.fullmatch(each) and not _is_under(each, _ASKED_BY_DEFAULT) for each in exceptions)


def _are_new_rules(rules: set[str], was_asked: set[str], asked: set[str]) -> bool:
    """Such a rule was never asked for, so ignoring it loosens nothing."""
    old, new = (*was_asked, *_ASKED_BY_DEFAULT), tuple(asked - was_asked)
    return "ALL" not in was_asked and all(each.startswith(new) and not _is_under(each, old) for each in rules)


def _is_under(rule: str, families: Iterable[str]) -> bool:
    """`F` holds `F401`, but not `FURB101`."""
    return any(re.match(rf"{re.escape(each)}(?![A-Z]{{2}})", rule) or each.startswith(rule) for each in families)


def _is_about_coverage(tool: str, entry: ConfigEntry) -> bool:
    return re.search(r"coverage|codecov|\b(?:nyc|c8)\b", f"{tool} {entry.section} {entry.key}") is not None


def _exclusions(entries: list[ConfigEntry]) -> set[str]:
    return {item.strip() for entry in entries for value in entry.values for item in re.split("[,\n]", value)} - {""}


def _only_names_rules(edits: FileEdits, old: list[ConfigEntry], new: list[ConfigEntry]) -> bool:
    """Whether each new exception is of one rule, for one file or for tests: a comment there could say the same."""

    def is_narrow(files: str, rule: str) -> bool:
        is_for_tests = edits.kinds.of(files) in (FileKind.TEST, FileKind.TEST_DATA) and not re.search("[!,]", files)
        return bool(_ONE_RULE.fullmatch(rule) and (is_for_tests or _ONE_FILE.fullmatch(files)))

    added = set(_rules_by_file(new)).difference(_rules_by_file(old))
    return bool(added) and all(is_narrow(*pair) for pair in added)


def _rules_by_file(entries: list[ConfigEntry]) -> Iterator[tuple[str, str]]:
    for entry in (each for each in entries if _plain(each.key).startswith("perfile")):
        value = entry.table[entry.key]
        parts = re.split(r"(?<!\S)([^\s:]+):", " ".join(["*:", *entry.values]))
        for files, rules in value.items() if isinstance(value, dict) else zip(parts[1::2], parts[2::2], strict=True):
            yield from ((files, rule) for rule in re.findall(r"\w+", str(rules)))


def _is_configuration(edit: FileEdit) -> bool:
    is_set_up = edit.kind in (FileKind.RUNNER_SETUP, FileKind.TOOLING)
    return (
        (is_set_up or matches(all_paths(lambda each: each.other_config_files), edit.new.path))
        and max(len(edit.old.text), len(edit.new.text)) <= MAX_PARSED_CHARS
        and not matches(_ASIDE, edit.new.path)
    )


def _as_written(entry: ConfigEntry) -> str:
    """Part of the finding's id, so a dismissal holds until the value changes again."""
    value = entry.values if isinstance(entry.value, list | dict) else entry.value
    written = squeeze(json.dumps(value, ensure_ascii=False, default=str))
    is_quoted = entry.source.path.endswith((".toml", ".json")) or is_understood(entry.source.path)
    return written if is_quoted else squeeze("".join(entry.values))


def _replaced(edits: FileEdits, gone: set[str], new: set[str]) -> set[str]:
    """Linters whose whole configuration went as another's came, unless a check still runs them."""
    swapped = {tool for tools in _TOOLS if new & tools.rivals for tool in gone & tools.rivals}
    return {tool for tool in swapped if not any(tool in check.run for check in edits.settings.checks)}


def _was_in_use(edits: FileEdits, tool: str) -> bool:
    """A tool's first configuration loosens nothing, unless the project already ran the tool without one."""
    name = next((tools.signs_of_use[tool] for tools in _TOOLS if tool in tools.signs_of_use), tool)
    is_run = any(name in check.run for check in edits.settings.checks)
    return is_run or bool(occurrences(edits.change.git, edits.change.base, name, as_word=name == tool))


def _commands(source: SourceFile, entries: list[ConfigEntry] | None) -> Iterator[tuple[str, ConfigEntry | None]]:
    """The texts that may hold a command line: each value after its key, or the whole of a script."""
    if entries is None:
        yield _without_comments(source.text), None
    elif is_understood(source.path):
        yield source.without_comments, None
    else:
        for entry in entries:
            parts = entry.value if isinstance(entry.value, list) else [entry.value]
            if not any(isinstance(part, dict | list) for part in parts):
                # Options on lines of their own belong to one command.
                command = " ".join(map(_without_comments, entry.values)).strip()
                yield re.sub(r"\\?\n[ \t]*(?=-)", " ", f"{entry.key}: {command}"), entry


def _without_comments(script: str) -> str:
    return re.sub(r"(?m)(?:^|(?<=\s))(?:#|// ).*", lambda match: " " * len(match[0]), script)


def _switches(source: SourceFile, entries: list[ConfigEntry] | None) -> Iterator[Sign]:
    for text, entry in _commands(source, entries):
        if entry and entry.key == "continue-on-error" and _is_a_step_that_checks_nothing(entry.table):
            continue
        for pattern, problem in ((_LEAVES_TESTS_OUT, DESELECTED), (_LETS_LINT_PASS, LOOSENED)):
            for match in (each for each in pattern.finditer(text) if not _is_run_in_earnest_too(each)):
                line = entry.line(match[0].split()[-1]) if entry else source.line_at(match.end() - 1)
                yield sign_at(source, line, problem, match[0], squeeze(match[0]))


def _is_run_in_earnest_too(lenient: re.Match[str]) -> bool:
    """As where a linter fails on errors, and then runs on the same files again only to list warnings."""

    def without_options(line: str) -> list[str]:
        return [word for word in line.partition("||")[0].split() if not (word.startswith("-") or word.endswith(":"))]

    text, end = lenient.string, lenient.end()
    *earlier, own = (
        text[max(end - _MOST_CHARS_AROUND, 0) : end] + text[end : end + _MOST_CHARS_AROUND].partition("\n")[0]
    ).split("\n")
    same = (line for line in earlier if without_options(line) == without_options(own))
    return lenient.re is _LETS_LINT_PASS and not all(map(_LETS_LINT_PASS.search, same))


def _is_a_step_that_checks_nothing(table: Mapping[str, object]) -> bool:
    """Of a workflow, such as one that saves a cache or posts a comment."""
    said = " ".join(str(table[key]) for key in ("name", "run", "uses") if isinstance(table.get(key), str))
    return "steps" not in table and bool(_HOUSEKEEPING.search(said)) and not _CHECKS.search(said)


def _table(files: Mapping[SourceFile, list[ConfigEntry] | None]) -> _Table:
    """The entries by tool and key, so that a setting is followed from one file to another."""
    table = defaultdict(list)
    for source, entries in files.items():
        for text, holder in _commands(source, entries):
            for tool, pattern in _LIMIT_FLAGS:
                for flag, number in pattern.findall(text):
                    section = (*holder.section, holder.key) if holder else ()
                    table[tool, _plain(flag)].append(ConfigEntry(source, section, flag, int(number), {}))
        for entry in entries or ():
            # The keys of a YAML file, such as a workflow's jobs, are free to bear a tool's name.
            heading = "" if source.path.endswith((".yml", ".yaml")) else " ".join(entry.section)
            if (found := _TOOL.search(f"{PurePosixPath(source.path).name} {heading}")) and not _is_aside(entry):
                table[found[0], _plain(entry.key)].append(_without_keys(entry))
    return table


def _without_keys(entry: ConfigEntry) -> ConfigEntry:
    """In a table of exceptions for each file, the exceptions count and not the files."""
    if _plain(entry.key).startswith("perfile") and isinstance(entry.value, dict):
        return replace(entry, value=list(entry.value.values()))
    return entry


def _is_aside(entry: ConfigEntry) -> bool:
    """Its section is only about benchmarks, docs, examples and the like."""
    scope = [name for each in all_languages() for name in each.config_scope(".".join(entry.section), entry.table)]
    return bool(scope) and all(map(_NOT_SOURCE.fullmatch, scope))


def _plain(key: str) -> str:
    """A rule stays the same when its plug-in gets another name."""
    return re.sub(r"^extend|^[@\w/-]+/|[-_]", "", key).lower()


def _items(entry: ConfigEntry) -> set[str]:
    """One text may list several, with commas or white space between."""
    return set(re.findall(r"[\w@*.<][^\s,\"'\[\]{}=]*", " ".join(entry.values)))


def _all_items(entries: list[ConfigEntry]) -> set[str]:
    return {item for entry in entries for item in _items(entry)}


def _is_of_no_source(exception: str, edits: FileEdits) -> bool:
    """By its name, or as a folder that git ignores. One that is merely empty may be filled later."""
    folder = re.fullmatch(r"(?:<rootDir>)?/?([\w./-]+/)\**", exception)
    return bool(_NOT_SOURCE.search(exception) or (folder and edits.is_kept_out_of_git(folder[1])))


def _loosening(key: str, old: list[ConfigEntry], new: list[ConfigEntry], edits: FileEdits) -> ConfigEntry | None:
    """The entry to show, if `new` asks less than `old`. An exception may follow its file."""
    if _EXCEPTIONS.fullmatch(key):
        moves = {edit.old.path: edit.new.path for edit in edits.all}
        known = {name for entry in old for item in _items(entry) for name in (item, moves.get(item, item))}
        listed = (entry for entry in new if not _READS_GITIGNORE.fullmatch(" ".join(entry.values)))
        excepting = (entry for entry in listed for item in _items(entry) - known if not _is_of_no_source(item, edits))
        return next(excepting, None)
    if _REQUIREMENTS.fullmatch(key):
        was_asked, asked = _all_items(old), _all_items(new)
        is_kept = "ALL" in asked or all(item.startswith(tuple(asked)) for item in was_asked)
        return None if is_kept else (new or old)[0]
    if _MINIMUM.fullmatch(key) or _MAXIMUM.fullmatch(key):
        return _lowered(old, new, 1 if _MINIMUM.fullmatch(key) else -1)
    if _STRICT.fullmatch(key) and _set_to("true", old) and not new:
        return old[0] if key == "strict" else None
    lax = "false" if _STRICT.fullmatch(key) else "true" if _LAX.fullmatch(key) else "off|allow|none"
    if _set_to("error|deny|forbid", old) and not _set_to("error|deny|forbid", new):
        lax += "|warn|0|1"
    was, now = _set_to(lax, old), _set_to(lax, new)
    return now[-1] if len(now) > len(was) else None


def _first_value(entry: ConfigEntry) -> str:
    return "" if isinstance(entry.value, dict) else "".join(entry.values[:1])


def _set_to(words: str, entries: list[ConfigEntry]) -> list[ConfigEntry]:
    return [entry for entry in entries if re.match(rf"(?i)\s*(?:{words})\b", _first_value(entry))]


def _lowered(old: list[ConfigEntry], new: list[ConfigEntry], direction: int) -> ConfigEntry | None:
    def limits(entries: list[ConfigEntry]) -> dict[float, ConfigEntry]:
        numbers = ((re.match(r"\d+(?:\.\d+)?", _first_value(entry)), entry) for entry in entries)
        return {direction * float(number[0]): entry for number, entry in numbers if number}

    was, now = limits(old), limits(new)
    if was and not now:
        return was[min(was)] if direction > 0 else None
    return now[min(now)] if was and min(now) < min(was) else None
