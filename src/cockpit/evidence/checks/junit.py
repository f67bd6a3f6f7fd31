"""Read JUnit XML, with the help of each language for the habits of its runners."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from cockpit.base.decoding import shown_text
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.secrets import mask, mask_credentials
from cockpit.languages import all_languages, any_of

Status = Literal["failed", "skipped", "passed"]

_ORDER = ("failed", "skipped", "passed")
_DETAIL_CHARS = 2000
_NOT_XML = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1[bB]|0*27|0+);")
_SAYS_FAILED = re.compile(r"(?im)^\[ *fail(?:ed)? *\].*")
_PROLOGUE = re.compile(r"\A\s*<\?xml[^>]*>")
_FILLER = re.compile(any_of(lambda each: each.tools.report_filler))


class ReportedTest(Record):
    id: str
    name: str
    group: str = ""
    """The file, module or package, as the runner names it."""
    status: Status
    cause: str = ""
    """One line on why it failed or was skipped."""
    detail: str = ""
    failures: int = 1
    """How many of its subtests fail, where they are reported as one test."""
    path: str = ""
    """Its file, or its folder with a `/` at the end, where the runner tells."""
    parent: str = ""
    """The id of a subtest's test, where subtests are reported only when they fail."""
    did_not_load: bool = False

    @property
    def is_whole_file(self) -> bool:
        """A runner reports a file or package that did not load as if it were one test."""
        failed = self.status == "failed"
        signs = (each.is_load_failure(self.group, self.name, self.detail, failed=failed) for each in all_languages())
        return self.did_not_load or any(signs)


def read_report(files: Sequence[Path], root: Path) -> tuple[ReportedTest, ...]:
    """The tests of one run. `root` is taken out of names, so that they are the same in any copy of the project."""
    return numbered(case for file in files for case in _without_reruns(_parse(file, root)))


def numbered(reported: Iterable[ReportedTest]) -> tuple[ReportedTest, ...]:
    """With a number in the id of each further namesake."""
    # Failures first: among namesakes, the numbers then do not depend on the order in which they ran.
    cases = sorted(reported, key=lambda case: _ORDER.index(case.status))
    seen: Counter[str] = Counter()
    for index, case in enumerate(cases):
        seen[case.id] += 1
        if seen[case.id] > 1:
            cases[index] = case.model_copy(update={"id": f"{case.id} #{seen[case.id]}"})
    return tuple(cases)


def without_root(text: str, root: Path) -> str:
    return text.replace(f"file://{root}/", "").replace(f"{root.as_uri()}/", "").replace(f"{root}/", "")


def explained(case: ReportedTest, message: str, body: str) -> ReportedTest:
    """With what the runner said of it, and without secrets."""
    said = {"name": mask_credentials(case.name)}  # a parameter's value is part of it
    if case.status != "passed":
        said["cause"] = mask(_cause(message, body))
        said["detail"] = mask(_shorten(body if message.strip() in body else f"{message}\n{body}"))
    return case.model_copy(update=said)


def _parse(file: Path, root: Path) -> ElementTree.Element:
    text = shown_text(file.read_bytes())
    try:
        document = ElementTree.fromstring(without_root(_NOT_XML.sub("", _PROLOGUE.sub("", text)), root))
    except ElementTree.ParseError as error:
        raise CockpitError(tr("not JUnit XML: {cause}", cause=error), file.name) from None
    if _tag(document) not in ("testsuites", "testsuite"):
        raise CockpitError(tr("not JUnit XML: {cause}", cause=f"<{_tag(document)}>"), file.name)
    return document


def _without_reruns(top: ElementTree.Element) -> Iterable[ReportedTest]:
    """pytest has no namesakes: it lists a test again for each rerun, and for an error in tearing it down."""
    if not any(suite.get("name") in ("pytest", "pytest tests") for suite in (top, *top)):
        return _cases(top)
    last: dict[str, ReportedTest] = {}
    for case in _cases(top):
        has_failed = case.id in last and last[case.id].status == "failed"
        if not (has_failed and case.cause.startswith("failed on teardown")):
            last[case.id] = case
    return last.values()


def _cases(top: ElementTree.Element) -> Iterator[ReportedTest]:
    pending: list[tuple[ElementTree.Element, tuple[str, ...]]] = [(top, ())]
    while pending:
        element, suites = pending.pop()
        if _tag(element) == "testcase":
            yield _case(element, suites)
            continue
        if _tag(element) == "testsuite":
            suites = (*suites, element.get("name", ""))
        pending += [(child, suites) for child in reversed(element)]


def _case(element: ElementTree.Element, suites: tuple[str, ...]) -> ReportedTest:
    name, group = element.get("name", "").strip(), element.get("classname", "").strip()
    file = element.get("file", "")
    usual = ([name], file) if group == name else ([group, name], group)
    parts, group = next(filter(None, (each.report_id(group, name, suites, file) for each in all_languages())), usual)
    children = {_tag(child): child for child in element}
    # A `todo` test that fails is marked both ways, and fails no run.
    mark = next((tag for tag in ("skipped", "failure", "error") if tag in children), None)
    if mark == "skipped" and children[mark].get("type") != "todo":
        mark = next((tag for tag in ("failure", "error") if tag in children), mark)
    status: Status = "passed" if mark is None else "skipped" if mark == "skipped" else "failed"
    message, body = (children[mark].get("message", ""), children[mark].text or "") if mark else ("", "")
    # CTest has a `status`, gives no reason but the test's output, and lists as skipped a test that it could not start.
    if element.get("status") == "disabled":
        status = "skipped"
    elif element.get("status") in ("fail", "notrun") and mark and not group and not message.startswith("SKIP_"):
        status, body = "failed", body or element.findtext("system-out", "")
    failures = max(1, sum(_tag(child) == "failure" for child in element))
    case = ReportedTest(id=" > ".join(filter(None, parts)), name=name, group=group, status=status, failures=failures)
    return explained(case, message, body)


def _cause(message: str, body: str) -> str:
    raised = [line[1:] for line in body.split("\n") if line.startswith("E  ")]
    lines = (line.strip() for line in [*message.split("\n"), *reversed(raised), *body.split("\n")])
    telling = (line for line in lines if line and not _FILLER.match(line))
    first = next(telling, message)
    return (f"{first} {next(telling, '')}".strip() if first.endswith(":") else first)[:200]


def _shorten(text: str) -> str:
    text, half = text.strip(), _DETAIL_CHARS // 2
    if len(text) <= _DETAIL_CHARS:
        return text
    # A program that is one test prints its few failures among many passes.
    failures = "\n".join(_SAYS_FAILED.findall(text))[:half]
    return f"{failures or text[:half]}\n…\n{text[-half:]}"


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
