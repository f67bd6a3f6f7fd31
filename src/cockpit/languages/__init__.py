"""One package for each programming language. `common/` holds what they share.

To add a language, add a module or a package here that ends with `LANGUAGE = ...`. Nothing else lists them.
"""

import pkgutil
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

from cockpit.languages.common.language import Language, UnknownLanguage
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.source_file import SourceFile

_UNKNOWN = UnknownLanguage()


@cache
def all_languages() -> tuple[Language, ...]:
    """The last stands for those that have no module."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "common")
    found: list[Language] = [import_module(f"{__name__}.{name}").LANGUAGE for name in names]
    return (*sorted(found, key=lambda language: language.rank), _UNKNOWN)


def language_of(path: str) -> Language:
    return _language_with(PurePosixPath(path).suffix)


def is_understood(path: str) -> bool:
    """Whether the file's language has a module."""
    return language_of(path) is not _UNKNOWN


def read_source(path: str, text: str, *, is_product: bool = False) -> SourceFile:
    """Nothing is parsed until it is asked for."""
    return language_of(path).reader(path, text, is_product)


def mutator_for(path: str, text: str) -> Mutator | None:
    """None in a language that has none."""
    source, mutator = read_source(path, text, is_product=True), language_of(path).mutator
    return mutator(source) if mutator and isinstance(source, ParsedFile) else None


def changes_code(path: str, old: str | None, new: str | None) -> bool:
    """False only when it is certain that just comments, docstrings or white space differ. None is a missing file."""
    old, new = old or "", new or ""
    return old != new and read_source(path, old).differs_from(read_source(path, new))


def runner_module_of(path: str) -> str | None:
    return next(filter(None, (each.runner_module_of(path) for each in all_languages())), None)


def all_paths(patterns: Callable[[Language], str]) -> str:
    """The gitignore patterns of every language."""
    return " ".join(map(patterns, all_languages()))


def any_of(pattern: Callable[[Language], str]) -> str:
    """A regular expression that matches where that of any language does."""
    return f"(?:{'|'.join(map(pattern, all_languages()))})"


def any_suffix() -> str:
    """A regular expression for the suffix of a file of code."""
    return any_of(lambda each: "|".join(map(re.escape, each.suffixes)))


@cache
def _language_with(suffix: str) -> Language:
    return next((language for language in all_languages() if suffix in language.suffixes), _UNKNOWN)
