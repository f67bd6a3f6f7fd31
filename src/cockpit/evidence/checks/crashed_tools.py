"""Find out whether a failing linter ever got to the code. One that crashes as it loads has no known failures."""

import re
from pathlib import PurePosixPath

from cockpit.base.messages import tr
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.printed_messages import CRASHED, Message, gist, read_messages
from cockpit.evidence.file_kinds import FileKind
from cockpit.languages import any_of, is_understood
from cockpit.project.settings import Check

LINTS = re.compile(any_of(lambda each: each.tools.lint_command))

_SET_UP = (FileKind.TOOLING, FileKind.RUNNER_SETUP)
_EXCEPTION = re.compile(r"(?m)^[\w.]*(?:Error|Exception)\b.*")
_COMPLAINT = re.compile(
    r"(?im)^(?![>$] |.{0,10}\bwarn).*\b(?:error|failed|cannot|can't|could not|couldn't|invalid|unknown)\b.*"
)


def why_it_reads_no_code(check_runner: CheckRunner, check: Check, tree: str, outcome: Outcome) -> str | None:
    """Where a failure looks like the tool's own, the code is made unusable in a copy, to see if it ends the same."""
    if (runs_tests(check) and not LINTS.search(check.run)) or outcome.report != "not promised":
        return None
    if runs_tests(check) and read_messages(outcome.output, (), check.cwd, of_tests=True):  # it names failed tests
        return None
    kinds, files = check_runner.kinds, set(check_runner.git.files(tree))

    def messages_of(run: Outcome) -> list[Message]:
        return read_messages(run.output, files, check.cwd, of_tests=False)

    def ending_of(run: Outcome) -> object:
        return run.exit_code, gist(cause_of_crash(run)), [(each.file, each.gist) for each in messages_of(run)]

    named = {message.file for message in messages_of(outcome) if message.file}
    blames_set_up = named and all(kinds.of(path) in _SET_UP for path in named) and _COMPLAINT.search(outcome.output)
    if not (CRASHED.search(outcome.output) or (blames_set_up and not any(m.line for m in messages_of(outcome)))):
        return None
    # What the failure or the command names may be the tool itself, and so may the files beside a script.
    tools = {str(PurePosixPath(path).parent) for path in files if is_understood(path) and path in check.run} - {"."}
    others = (path for path in files - named if path not in check.run and str(PurePosixPath(path).parent) not in tools)
    code = [path for path in others if is_understood(path) and kinds.of(path) in (FileKind.SOURCE, FileKind.TEST)]
    if not code:
        return None
    wrecked = check_runner.in_copy(check, tree, tr("finding out whether it reads the code"), wreck=code)
    if ending_of(wrecked) != ending_of(outcome):
        return None
    cause = cause_of_crash(outcome)
    return tr("it fails in the same way whatever the code holds, so it checks nothing: {cause}", cause=cause)


def cause_of_crash(outcome: Outcome) -> str:
    """Of a chain of exceptions, the last is the one that ended the tool."""
    found = _EXCEPTION.findall(outcome.output)[-1:] or _COMPLAINT.findall(outcome.output)
    return (found[0] if found else outcome.tail.rpartition("\n")[2]).strip()[:300]
