"""Rust keeps unit tests in the file that they test, so there the two sides are cut apart by hand."""

import re

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.source_file import SourceFile

_TEST_ITEM = re.compile(r"^#\[(?:cfg\((?:all\()?test\b[^\]\n]*|(?:\w+::)?test)\][^{;]{0,400}[{;]", re.MULTILINE)


def split_tests(path: str, text: str) -> tuple[str, str]:
    """The product's code, and the top-level items that exist only for tests."""
    listing = SourceFile(path, FileKind.SOURCE, text)
    product, tests, position = [], [], 0
    while item := _TEST_ITEM.search(listing.code, position):
        end = listing.closing(item.end() - 1) + 1
        end += listing.code.startswith(";", end)  # `use a::{b, c};`
        product.append(text[position : item.start()])
        tests.append(text[item.start() : end])
        position = end
    return "".join(product) + text[position:], "\n".join(tests)
