"""Comments and attributes that switch a lint, type or coverage check off."""

import re
from collections.abc import Iterator

from cockpit.evidence.inspection.edits import Edits, sign_at
from cockpit.evidence.inspection.listing import Listing, squeeze
from cockpit.evidence.inspection.problems import SUPPRESSION, Sign

_RULES = r"[\w@/-]+(?:, ?[\w@/-]+)*"
_COMMENT = re.compile(
    rf"(?:#|//|/\*)[ *]{{0,4}}(?P<directive>(?:(?:ruff|flake8): ?)?(?i:noqa)\b(?:: ?(?P<a>{_RULES}))?"
    rf"|(?:type|pyright|ty|pyrefly): ?ignore\b(?:\[(?P<b>{_RULES})\])?|mypy: ?(?:ignore-errors|disable-error-code|allow-)"
    rf"|pylint: ?(?:skip-file|disable(?:-next)? ?= ?(?P<c>{_RULES}))|nosec\b(?: (?P<d>[BG]\d+))?|pragma: ?no ?cover"
    rf"|(?:es|ox)lint-disable(?:-next-line|-line)?(?: (?P<e>[\w@]{_RULES}))?|@ts-(?:ignore|nocheck|expect-error)"
    rf"|(?:biome|deno-lint)-ignore(?: (?P<f>{_RULES}))?|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)"
    rf"|nolint\b(?::(?P<g>{_RULES}))?|lint:(?:file-)?ignore (?P<h>\w+))"
)
_ATTRIBUTE = r"(?P<directive>#!?\[allow\((?P<a>[^()]{1,200})\)\]|@(?:typing\.)?no_type_check\b)"
_WHOLE_FILE = re.compile(r"ruff|flake8|mypy|skip-file|nocheck|lint-disable(?!-)|#!|file-ignore|\b(?:all|warnings)\b")


def suppressions(edits: Edits) -> list[Sign]:
    return edits.new_signs(_suppressions_in)


def _suppressions_in(listing: Listing) -> Iterator[Sign]:
    comments = (span for span in listing.spans if span.is_comment)
    found = [match for start, end, _ in comments for match in _COMMENT.finditer(listing.text, start, end)]
    for match in [*found, *listing.search(_ATTRIBUTE)]:
        directive = match["directive"]
        in_test = listing.kind == "test" or (
            listing.language == "rust" and not listing.product[match.start() :][:200].strip()
        )
        # Tests pass wrong values on purpose.
        if in_test and not _WHOLE_FILE.search(directive):
            continue
        yield sign_at(listing, listing.line_at(match.start()), SUPPRESSION, directive, squeeze(directive))
