"""The names by which a language and its tools do certain things, as regular expressions.

These are questions of vocabulary. Questions of structure go to the syntax tree. What is left out matches nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

NEVER = "(?!)"
QUOTE = "[\"'`]"
RULES = r"[\w@/-]+(?:, ?[\w@/-]+)*"
"""The names of lint rules, with commas between."""


@dataclass(frozen=True)
class CodeIdioms:
    directive: str = NEVER
    """The start of a comment that the compiler reads."""
    import_words: str = NEVER
    """The words of an import that bind no name."""
    suppression_comment: str = NEVER
    """What switches a lint, type or coverage check off, at the start of a comment."""
    suppression_in_code: str = NEVER
    suppression_readers: Mapping[str, str] = field(default_factory=dict, hash=False)
    """By how a suppression starts, the names of all the tools that heed it."""
    suppresses_file: str = NEVER
    """Found in a suppression that reaches the whole file."""
    before_suppressed_rules: str = NEVER
    """What stands before the rules that a suppression names."""
    exempts_lines: str = NEVER
    """Found in a suppression that has no rules to name, such as an exclusion from coverage."""
    never_runs: str = NEVER
    """A whole line that no test on one machine could run, and that may so be excluded from coverage."""
    raises: str = NEVER
    """The word with which an error is raised."""
    makes_error: str = NEVER
    """What stands before the bracket that holds an error's message."""
    marks_unfinished: str = NEVER
    empty_value: str = NEVER
    """The words of a body that works nothing out."""
    equals: str = "=="
    answer: str = "{value}"
    """How a function gives `{value}` as its successful result."""
    detects_tests: str = NEVER
    reads_file: str = NEVER
    reads_environment: str = NEVER
    """Beyond the usual words `environ` and `getenv`."""
    imports_tests: str = NEVER
    rigged_comparison: str = NEVER
    matches_anything: str = NEVER
    patches_runner: str = NEVER
    names_runner: str = NEVER
    """Product code without this cannot be patching the runner."""


@dataclass(frozen=True)
class AssertionIdioms:
    """Each is looked for in one line of a test."""

    assertion: str = NEVER
    exact: str = NEVER
    """It compares with one value."""
    loose: str = NEVER
    """It holds for many values."""
    truth: str = NEVER
    """The whole of an assertion that a value is true, with that value as its group."""
    existence: str = NEVER
    """It only sees that a name exists."""
    any_result: str = NEVER
    """It only sees that there is a result."""
    caught_message: str = NEVER
    """It reads the text of an error that the test caught."""
    stand_in: str = NEVER
    """It puts a mock in the place of real code."""
    declaration: str = NEVER
    """The start of a test or a suite."""
    boilerplate: str = NEVER
    """A word that any test may have, and that says nothing about what it tests."""


@dataclass(frozen=True)
class ToolIdioms:
    """Keys of configuration are matched in lower case, without `-` and `_`."""

    runners: str = NEVER
    """How test runners are named in the names of configuration files and of their sections."""
    linters: str = NEVER
    rivals: frozenset[str] = frozenset()
    """Linters of which one can replace another."""
    signs_of_use: Mapping[str, str] = field(default_factory=dict)
    """What a project that uses a tool holds, where that is not the tool's name."""
    minimum_keys: str = NEVER
    maximum_keys: str = NEVER
    strict_keys: str = NEVER
    """These ask more when true."""
    lax_keys: str = NEVER
    """These ask less when true."""
    lax_by_default_keys: str = NEVER
    """Those of both kinds that ask little with no setting, unless the tool is run as `strict`."""
    merged_rules: Mapping[str, str] = field(default_factory=dict)
    """By a rule that a later version has no more, the one that does its work. None for one that is always on."""
    exception_keys: str = NEVER
    """Lists that ask less as they grow."""
    harmless_exceptions: str = NEVER
    default_rules: tuple[str, ...] = ()
    """The families of lint rules that are asked for with no setting."""
    limit_flags: Mapping[str, str] = field(default_factory=dict)
    """For each tool, the flags that take a minimum or a maximum."""
    test_command: str = NEVER
    lint_command: str = NEVER
    formatter: str = NEVER
    """A command that rewrites files, unless it is told to only check them."""
    leaves_tests_out: str = NEVER
    """In a command, in set-up code, or in a line of the form `key: value`."""
    lets_lint_pass: str = NEVER
    interpreter: str = NEVER
    """A program that runs the script named after it."""
    cannot_start: str = NEVER
    """A line of output which says that the check itself is missing."""
    failed_test: str = NEVER
    """The start of a line of output that names a failed test."""
    report_filler: str = NEVER
    """The start of a line in a report that does not say why a test failed."""
