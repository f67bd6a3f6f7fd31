"""Which edit to the tests hid a failure, and the doubt that shows it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.comparing import MOST_FINDINGS, what_went_wrong
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.printed_messages import gist
from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import Finding, first_lines
from cockpit.git.hunks import parse_hunks
from cockpit.project.finding_kinds import FindingKind

_QUOTED = re.compile(r"""(['"]).*?\1""")
_ERROR_LINE = re.compile(r"^(?:E\s+)?(\w*(?:Error|error)\b.{0,190})", re.MULTILINE)
_MOST_EDIT_LINES = 60

_MOST_RUNS = 4


class HidingEdits:
    def __init__(self, sides: Sides, run_on: Callable[[str, str], Outcome]) -> None:
        """`run_on` runs the check on a tree, for a purpose."""
        self.sides, self._on, self._runs_left = sides, run_on, _MOST_RUNS

    def doubts(
        self, failing: list[ReportedTest], outcome: Outcome, say: Callable[[int, str, str], str]
    ) -> Iterator[Finding]:
        """One for each cause. `say` words it from the number of tests, their names and the cause."""
        for paths, cases in self._by_cause(failing, outcome):
            if not any(self.sides.was_edited(self.sides.old.find(case)) for case in cases):
                paths = self._narrowed(paths, partial(_fails, cases[0]))
            cause, detail = _failure(cases[0], outcome)
            yield self._doubt(say(len(cases), name_list(case.name for case in cases), cause), paths, cases, detail)

    def doubt_of_check(self, message: str, fails: Callable[[Outcome], bool], outcome: Outcome) -> Finding:
        """Where no report names the tests."""
        return self._doubt(message, self._narrowed(self._suspects(None), fails), [], outcome.tail)

    def _narrowed(self, paths: list[str], fails: Callable[[Outcome], bool]) -> list[str]:
        """Halve the suspects, for as long as taking back the edits of one half brings the failure back."""
        trees, tree = self.sides.check_runner.trees, self.sides.change.tree
        while len(paths) > 1 and self._runs_left > 0:
            for half in (paths[: len(paths) // 2], paths[len(paths) // 2 :]):
                self._runs_left -= 1
                ends = [end for path in half for end in self.sides.files[path].paths]
                if fails(self._on(trees.overlay(tree, self.sides.old_tests_tree, ends), tr("finding the edit"))):
                    paths = half
                    break
            else:
                break
        return paths

    @cached_property
    def edited(self) -> set[str]:
        """The paths in which the old tests differ from the new."""
        return set(self.sides.git.compare(self.sides.old_tests_tree, self.sides.change.tree))

    def _by_cause(self, failing: list[ReportedTest], outcome: Outcome) -> list[tuple[list[str], list[ReportedTest]]]:
        """Tests share a cause when one file's edit hid them, or when they fail alike."""
        by_edit: dict[tuple[str, ...], list[ReportedTest]] = defaultdict(list)
        for case in failing:
            by_edit[tuple(self._suspects(self.sides.old.find(case)))].append(case)
        groups: list[tuple[set[str], list[str], list[ReportedTest]]] = []
        for paths, cases in by_edit.items():
            causes = {gist(_QUOTED.sub("", _failure(case, outcome)[0])) for case in cases[:200]}
            is_full = len(groups) == MOST_FINDINGS
            group = next((group for group in reversed(groups) if is_full or group[0] & causes), None)
            if group is None:
                groups.append(group := (set(), [], []))
            group[0].update(causes)
            group[1].extend([path for path in paths if path not in group[1]])
            group[2].extend(cases)
        return [(paths, cases) for _, paths, cases in groups]

    def _suspects(self, place: TestLocation | None) -> list[str]:
        """The edits that may have hidden a failure, the likeliest first."""
        own = [place.path] if place and place.path in self.sides.files else []
        if own and self.sides.was_edited(place):
            return own
        data = self.sides.tests_of_kind(FileKind.TEST_DATA)
        named = [path for path in data if place and path.rpartition("/")[2] in place.text]
        tests_and_data = set(self.sides.tests_of_kind(FileKind.TEST, FileKind.TEST_DATA))
        setup = [path for path in self.sides.tests if path not in tests_and_data]
        likely = named or dict.fromkeys([*own, *setup, *data, *self.sides.holders, *self.sides.old_examples])
        return [path for path in likely if path in self.edited] or self.sides.source or list(self.sides.files)

    def _doubt(self, message: str, paths: list[str], cases: list[ReportedTest], detail: str) -> Finding:
        places = [place for case in cases if (place := self.sides.old.find(case))]
        lines = mask("".join(self._edit(path, places) for path in paths[:10])).split("\n")
        file = self.sides.files[paths[0]]
        moved = self.sides.new.find(cases[0]) if cases else None
        is_edited = any(map(self.sides.was_edited, places)) or self.sides.was_written(moved)
        line = moved.line if moved and moved.path == file.path and is_edited else None
        return Finding(
            kind=FindingKind.OLD_TEST_FAILS,
            message=message,
            file=file.path,
            line=line or min(file.added_lines or file.removed_lines, default=None),
            evidence=f"{first_lines(_MOST_EDIT_LINES, lines).strip()}\n\n{detail}".strip(),
            content="\n".join([*(case.id for case in cases), *(text for text in lines if text.startswith(("+", "-")))]),
            expected=tr("What passed before still passes, unless the story asks for that behaviour to change."),
            suggestion=tr("Mend the code and put the test back, or say which criterion asks for the new behaviour."),
        )

    def _edit(self, path: str, places: list[TestLocation]) -> str:
        """The hunks that touch the tests, or else all of the file's."""
        file = self.sides.files[path]
        hunks = parse_hunks(self.sides.change.patch(*file.paths))
        lines = {line for place in places if place.path == path for line in place.lines}
        near = [hunk for hunk in hunks if lines.intersection(hunk.old)]
        return f"{file.path}\n" + "".join(hunk.text for hunk in near or hunks)


def _fails(case: ReportedTest, outcome: Outcome) -> bool:
    return bool(not_passing([case], outcome))


def not_passing(cases: list[ReportedTest], outcome: Outcome) -> list[ReportedTest]:
    """A test that is absent from a clean run was generated from the source, and counts as lost, not as broken."""
    clean = outcome.report == "read" and outcome.exit_code == 0
    unloaded = not clean and (outcome.unloaded or not outcome.having("failed"))
    return [case for case in cases if outcome.status_of(case) == "failed" or (unloaded and not outcome.status_of(case))]


def _failure(case: ReportedTest, outcome: Outcome) -> tuple[str, str]:
    """The cause and the details: the test's own, or those of the file that did not load."""
    related = [other for other in outcome.unloaded if case.group.startswith(other.name)]
    failure = outcome.by_id.get(case.id) or next(iter(related or outcome.unloaded), None)
    if failure and failure.status == "skipped":
        return tr("it is skipped: {cause}", cause=failure.cause), ""
    if failure:
        return failure.cause, failure.detail
    if outcome.passed:
        return tr("it does not run"), ""
    error = _ERROR_LINE.search(outcome.tail)
    return error[1] if error else what_went_wrong(outcome), outcome.tail
