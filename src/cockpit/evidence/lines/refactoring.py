"""Whether a change that no test proves is one that needs no new test."""

import re
from collections.abc import Sequence

from cockpit.base.path_patterns import matches
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import LineProof, Terms
from cockpit.evidence.lines.measuring import TestRun, marked_run
from cockpit.evidence.lines.targets import ChangedLines, Target
from cockpit.evidence.tree_text import occurrences
from cockpit.languages import is_understood, language_of
from cockpit.languages.common.mutants import is_prose

_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)\b(?:refactor|restructur|reorgani|simplif|clean(?:[ -]?up|s?\b)|tidy|extract|inline|de-?duplicat|renam"
    r"|speed(?:s|ing)? up|optimi[sz]|faster|moderni[sz]|reformat|typos?\b|lint|mypy|flake8|ruff|clippy|docstring"
    r"|type (?:hint|annotation|check)|typings?\b|annotat)|重构|简化|整理|清理|提取|优化|改名|重命名|类型注解"
)
_SCRIPTS = "/script/ /scripts/ /tools/ /devtools/ /dev/ /hack/ /*build*.* /release.* /tasks.py /*.config.*"
_CODE = (FileKind.SOURCE, FileKind.TEST)
_TYPE = re.compile(r"\W*([A-Za-z]+)(?:\([^)]*\))?!?:")
_FEATURE_OR_FIX = re.compile(
    r"(?i)^\W*(?:[\w./-]+: )?(?:feat(?:ure)?|add|implement|support|allow|introduce|handle|enable|prevent|correct)"
    r"(?:s|e?d)?\b|\b(?:(?:bug|hot)?fix(?:e[sd])?|bugs?)\b|^\W*(?:新增|添加|增加|支持|实现)|修复|修正"
)


def is_feature_or_fix(terms: Terms) -> bool:
    """A story is one unless its title says otherwise. A commit is one only if its subject says so."""
    if terms.about:
        return not _KEEPS_BEHAVIOUR.search(terms.about.partition("\n")[0])
    return any(map(_announces_behaviour, terms.subjects))


def _announces_behaviour(subject: str) -> bool:
    kind = found[1].lower() if (found := _TYPE.match(subject)) else ""
    if kind in ("refactor", "perf", "style"):
        return False
    return bool(_FEATURE_OR_FIX.search(subject)) and (kind == "feat" or not _KEEPS_BEHAVIOUR.search(subject))


def has_nothing_to_run(*both: ChangedLines) -> bool:
    """Only types, imports, logging, wording or layout changed."""
    return not any(side.targets or side.declarations or side.unread for side in both)


def is_tested_already(sides: Sides, proof: LineProof, added: ChangedLines) -> bool:
    """Passing tests run every line, and no mutant survives. A line that has no mutant brings no new value."""
    if added.unread or not _has_a_line_under(added.declarations, added.targets):
        return False
    old = "\n".join(file.old.text or "" for file in map(sides.files.__getitem__, sides.code) if file.old)
    return all(
        line.state == "proven" or (line.cause == "no fair mutant" and all(each in old for each in _values_in(target)))
        for target, line in zip(added.targets, proof.lines, strict=True)
    )


def loses_nothing_untested(
    sides: Sides, before: Sequence[TestRun], added: ChangedLines, removed: ChangedLines, deadline: float
) -> bool:
    """What the change took out was run by the tests, stands elsewhere now, or was a function that nothing uses."""
    heads = [head for head in removed.declarations if not _is_replaced(sides, *head)]
    if removed.unread or not _has_a_line_under(heads, removed.targets):
        return False
    moved = {target.text for target in added.targets}
    due = [target for target in removed.targets if target.text not in moved and not _was_unused(sides, target)]
    for run in before:
        if due:
            with marked_run(sides.check_runner, sides.change.base, run, due, deadline) as (_, reach):
                due = [target for target in due if not reach or target not in reach.tests]
    return not due


def is_development_script(sides: Sides, path: str) -> bool:
    """It stands where such scripts do, and no other code names it."""
    if not matches(_SCRIPTS, path):
        return False
    users = occurrences(sides.git, sides.change.tree, language_of(path).module_of(path).name, as_word=True)
    return not any(
        is_understood(each) and not matches(_SCRIPTS, each) and sides.kinds.of(each) in _CODE for each in users
    )


def _values_in(target: Target) -> list[str]:
    found = re.findall(r"""(["'`])(.*?)\1|\b(\d[\d_.]+)""", target.text)
    return [number or text for _, text, number in found if not is_prose(text)]


def _has_a_line_under(heads: Sequence[tuple[str, range]], targets: Sequence[Target]) -> bool:
    """A head cannot run, so only such a line shows that tests use what it declares."""
    places = {(target.path, target.line.number) for target in targets}
    return all(any((path, line) in places for line in lines) for path, lines in heads)


def _is_replaced(sides: Sides, path: str, lines: range) -> bool:
    """Another head stands in its place, and is judged on the new side."""
    file = sides.files[path]
    hunks = sides.change.hunks_between(file.old.blob, file.new.blob) if file.old and file.new else []
    return any(lines.start in hunk.old and hunk.new for hunk in hunks)


def _was_unused(sides: Sides, target: Target) -> bool:
    """Its function is gone, and no other file ever named it, as the docs would a public one."""
    source, span = target.mutator.source, target.line.function
    name = next((each.name for each in source.functions if (each.node.start, each.node.end) == span), None)
    if not name or occurrences(sides.git, sides.change.tree, name, as_word=True):
        return False
    return occurrences(sides.git, sides.change.base, name, as_word=True).keys() <= set(sides.source)
