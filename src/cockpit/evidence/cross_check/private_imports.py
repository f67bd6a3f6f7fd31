"""Private names that old tests import from a module which no longer has them.

No user could import those, so their move breaks nothing. Without such an import the other tests of the file still run,
and a test that used the name lives on in one that says the same with another.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from textwrap import dedent

from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.languages import language_of, read_source
from cockpit.languages.common.language import ImportedName
from cockpit.languages.common.mutants import Edit, edited
from cockpit.languages.common.source_file import squeeze, words_in

_REFERENCE = re.compile(r"(?<![\w.])(\w+)(?:\.\w+)*")


class PrivateImports:
    def __init__(self, source: Mapping[str, tuple[str, str]], tests: Mapping[str, tuple[str, str]]) -> None:
        """Each holds changed files, with their old text and their new."""
        self._tests = tests
        words = {path: (words_in(old), words_in(new)) for path, (old, new) in source.items()} if tests else {}
        self._lost = {
            name for path, (old, new) in words.items() for name in old - new if language_of(path).is_private(name)
        }
        self._modules: dict[str, tuple[set[str], set[str]]] = {}
        """The words of each changed module, before and after, by every way in which its path can end."""
        for path, (old, new) in words.items() if self._lost else ():
            parts = language_of(path).module_of(path).parts
            for start in range(len(parts)):
                before, after = self._modules.setdefault("/".join(parts[start:]), (set(), set()))
                before |= old
                after |= new
        self._new_names = cache(self._find_new_names)
        likely = (path for path, (old, _) in tests.items() if self._lost and not self._lost.isdisjoint(words_in(old)))
        self._gone = {path: found for path in likely if (found := list(filter(self._is_gone, self._imports(path, 0))))}

    def old_tests(self) -> dict[str, str]:
        """The files that had such imports, without them, or with the name from where their new form takes it."""
        return {path: edited(self._tests[path][0], self._new_imports(path)) for path in self._gone}

    def with_a_twin(self, old: Iterable[TestLocation], new: Iterable[TestLocation]) -> set[TestLocation]:
        """Those of `old` that one of `new` repeats word for word, with a newly imported name for the private one."""
        if not self._gone:
            return set()
        twins = set(map(self._new_form, new))
        return {
            test for test in old if words_in(test.text) & self._gone_names(test.path) and self._old_form(test) in twins
        }

    def is_a_twin(self, test: TestLocation) -> bool:
        """Whether this test of the new tree repeats an old one in that way."""
        return bool(self._gone) and self._new_form(test) in self._old_forms

    def _new_imports(self, path: str) -> Iterator[Edit]:
        now = {(each.name, each.local): each.alone.text for each in self._imports(path, 1)}
        for each in self._gone[path]:
            yield each.removal
            yield each.alone._replace(text=now.get((each.name, each.local), ""))

    def _new_form(self, test: TestLocation) -> tuple[str, ...] | None:
        """None in a file that imports no new name."""
        names = self._new_names(test.path) if test.path in self._tests else set()
        return _with_names_blanked(test, names) if names else None

    def _old_form(self, test: TestLocation) -> tuple[str, ...]:
        return _with_names_blanked(test, self._gone_names(test.path))

    def _gone_names(self, path: str) -> set[str]:
        return {each.local for each in self._gone.get(path, ())}

    @cached_property
    def _old_forms(self) -> set[tuple[str, ...]]:
        forms = set()
        for path in self._gone:
            source = read_source(path, self._tests[path][0])
            for each in source.declarations():
                text = "\n".join(source.lines[each.lines.start - 1 : each.lines.stop - 1])
                forms.add(self._old_form(TestLocation(path, text=text, name=each.name)))
        return forms

    def _imports(self, path: str, side: int) -> list[ImportedName]:
        """From the changed modules."""
        imported = language_of(path).imported_names(self._tests[path][side])
        return [each for each in imported if each.module in self._modules]

    def _is_gone(self, imported: ImportedName) -> bool:
        old, new = self._modules[imported.module]
        return imported.name in self._lost and imported.name in old and imported.name not in new

    def _find_new_names(self, path: str) -> set[str]:
        had = {(each.module, each.name) for each in self._imports(path, 0)}
        return {each.local for each in self._imports(path, 1) if (each.module, each.name) not in had}


def _with_names_blanked(test: TestLocation, names: set[str]) -> tuple[str, ...]:
    """A name goes with its attributes, since a method may have become a function."""
    text = _REFERENCE.sub(lambda it: "_" if it[1] in names or it[1] == test.name else it[0], dedent(test.text))
    source = read_source(test.path, text)
    return squeeze(source.without_comments), *(
        text[start:end] for start, end, is_comment in source.spans if not is_comment
    )
