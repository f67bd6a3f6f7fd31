"""What must not be left in any file: credentials and conflict markers."""

import re
from collections.abc import Iterator

from cockpit.base.records import digest
from cockpit.base.secrets import MADE_UP, MASK, find_tokens, is_slug, looks_random
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection import problems
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.problems import Problem, Sign
from cockpit.git.ignored_files import private_values_in
from cockpit.languages import is_understood
from cockpit.languages.common.source_file import SourceFile
from cockpit.project.paths import Project

_SAMPLES = (FileKind.TEST, FileKind.TEST_DATA, FileKind.DOCS)
_TYPED_BY_HAND = re.compile(r"(?i)test|mock|secret|abcdef|123456|(.{1,8})\1{3}")
_ASSIGNED = re.compile(
    r"""(?i)(?:password|passwd|secret|token|(?:api|access|secret)[_-]?key)["']?[ \t]{0,9}[=:]{1,2}[ \t]{0,9}"""
    r"""(?:["']|(?<==))(?P<value>[\w+/=!@#%^&*-]{16,200}+)(?:["']|$)""",
    re.MULTILINE,
)
_MARKER = re.compile(r"^(?:<{7}|>{7})(?: [^\s<>].*)?$", re.MULTILINE)


def secrets(edits: FileEdits) -> list[Sign]:
    return edits.new_signs(lambda source: _secrets_in(source, edits.kinds.of(source.path)), edits.all)


def env_values(edits: FileEdits) -> list[Sign]:
    """Values of the project's ignored env files."""
    values = private_values_in(Project.find(edits.change.git.root), "\n".join(edit.new.text for edit in edits.all))

    def values_in(source: SourceFile) -> Iterator[Sign]:
        for each in values:
            if (offset := source.text.find(each.value)) >= 0:
                problem = problems.ENV_CREDENTIAL if each.is_credential else problems.ENV_SETTING
                yield _secret(source, offset, each.value, problem, f"{each.name} ({each.file})")

    return edits.new_signs(values_in, edits.all)


def conflict_markers(edits: FileEdits) -> list[Sign]:
    return edits.new_signs(_markers_in, [edit for edit in edits.all if not _is_conflict_sample(edit)])


def _secrets_in(source: SourceFile, kind: FileKind) -> Iterator[Sign]:
    is_sample = kind in _SAMPLES
    tokens = list(find_tokens(source.text))
    for match in tokens:
        if match[0].startswith("-----"):
            # Tests of TLS need a key, and nothing in a key says whether it guards anything.
            if not MADE_UP.search(match[0][:100]):
                yield _secret(source, match.start(), match[0], problems.LIKELY_SECRET if is_sample else problems.SECRET)
        elif not (MADE_UP.search(match[0]) or is_slug(match[0]) or (is_sample and _TYPED_BY_HAND.search(match[0]))):
            yield _secret(source, match.start(), match[0], problems.SECRET)
    known = {match.start() for match in tokens}
    for match in () if is_sample or kind is FileKind.DEPENDENCIES else _ASSIGNED.finditer(source.text):
        value = match["value"]
        if looks_random(value) and match.start("value") not in known and not MADE_UP.search(value):
            yield _secret(source, match.start(), value, problems.LIKELY_SECRET)


def _secret(source: SourceFile, offset: int, value: str, problem: Problem, name: str = "") -> Sign:
    """The line is not quoted: there may be more on it than was recognised."""
    return Sign(problem, source.path, source.line_at(offset), MASK, name, digest(value))


def _is_conflict_sample(edit: FileEdit) -> bool:
    return edit.kind is FileKind.TEST_DATA and (edit.file.old is None or bool(_MARKER.search(edit.old.text)))


def _markers_in(source: SourceFile) -> Iterator[Sign]:
    markers = list(_MARKER.finditer(source.text))
    is_whole = len({marker[0][0] for marker in markers}) == 2
    in_fence, position = False, 0
    for marker in markers:
        in_fence ^= len(re.findall(r"(?m)^ *(?:```|~~~)", source.text[position : marker.start()])) % 2 == 1
        position = marker.start()
        is_quoted = source.code[position] == " " if is_understood(source.path) else in_fence
        # A bare run of seven may underline a title.
        if not is_quoted and (len(marker[0]) > 7 or (is_whole and not source.path.endswith(".rst"))):
            yield sign_at(source, source.line_at(position), problems.CONFLICT)
