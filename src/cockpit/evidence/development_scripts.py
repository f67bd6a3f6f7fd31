"""Files that build, release, measure or show a project, and are no part of its product."""

import re
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.tree_text import files_with_words, text_of
from cockpit.git.gateway import Git
from cockpit.languages import is_understood, language_of, read_source
from cockpit.languages.common.source_file import SourceFile, Span, blank, whole_word

TOOL_SETTINGS = "/*.config.* /*.conf.* /.*"
EXAMPLES_AND_BENCHMARKS = "/example/ /_example*/ /demo/ /demos/ /playground/ /benchmark/ /perf/ /performance/"
_SCRIPTS = f"""/script/ /scripts/ /*[-_]scripts/ /tools/ /devtools/ /dev/ /hack/ /*build*.* /release.* /tasks.py
    /[Gg]ulpfile.* /Gruntfile.* /fabfile.py /dodo.py /bench.* /benchmark.*
    /example.* setup.py {TOOL_SETTINGS} {EXAMPLES_AND_BENCHMARKS}"""
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|ico|ai|pdf)")
# Modules of Pygments' lexers. Code in a language that has no mutants is still the product's.
_NO_PROGRAM = ("configs", "css", "data", "diff", "html", "json5", "markup", "nix", "shell", "special", "textfmts")
_NO_LEXER = re.compile(rf"|\.(?:jsonc|conf|cff|in|csv|mdx|webp|mp4)|{_PICTURE.pattern}")
_CODE = (FileKind.SOURCE, FileKind.TEST)
_MOST_ASKED, _MOST_BESIDE = 200, 20
_MOST_READ = 100_000


class DevelopmentFiles:
    """Of one tree."""

    def __init__(self, git: Git, tree: str, kinds: FileKinds) -> None:
        self._git, self._tree, self._kinds = git, tree, kinds
        self._named: dict[str, set[str]] = {}
        self._code: dict[str, str] = {}

    def is_script(self, path: str) -> bool:
        """It stands where such scripts do, or no build takes it in, and no other code names it."""
        names = [(language_of(path).module_of(path) if is_understood(path) else PurePosixPath(path)).name]
        if matches(EXAMPLES_AND_BENCHMARKS, path):  # with names such as `index`, it takes the folder's name as well
            names.append(path.partition("/")[0])
        is_apart = matches(_SCRIPTS, path) or self._is_outside_builds(path)
        return is_apart and not all(self._is_named(name, _CODE, outside=path) for name in names)

    def is_beside_the_product(self, path: str, *, says_refactoring: bool) -> bool:
        """The product is under `src`. This is another folder of code, which has no tests and which no code names."""
        top, _, rest = path.partition("/")
        if not rest or top == "src" or not {"src", top} <= self._product_tops or top in self._tested_tops:
            return False
        if "src" in PurePosixPath(rest).parts or not is_understood(path):  # it may be a second product, or its demo
            return says_refactoring and not self._is_named(top, _CODE, outside=f"{top}/")
        names = (top, language_of(path).module_of(path).name)
        return not any(self._is_named(name, _CODE, outside=f"{top}/") for name in names)

    def is_unused_data(self, path: str) -> bool:
        """It is no program, lies apart from the product's code, and no code names it, nor a manifest its folder."""
        file = PurePosixPath(path)
        top = file.parts[0]
        if is_understood(path) or not self._product_tops or top in self._product_tops or _is_a_program(file):
            return False
        if top == path:
            return not self._is_named(file.name if _PICTURE.fullmatch(file.suffix) else file.stem, _CODE)
        # One template that the code names may bring in the others.
        beside = islice((each for each in self._files if each.startswith(f"{top}/")), _MOST_BESIDE)
        names = (PurePosixPath(each).name for each in (path, *beside))
        is_used = self._is_named(top, (*_CODE, FileKind.RUNNER_SETUP))
        return not (is_used or any(self._is_named(name, _CODE) for name in names))

    def _is_outside_builds(self, path: str) -> bool:
        header = language_of(path).outside_builds
        return bool(header and re.search(header, text_of(self._git, self._tree, path)[:_MOST_READ]))

    @cached_property
    def _files(self) -> list[str]:
        return self._git.files(self._tree)

    @cached_property
    def _tested_tops(self) -> set[str]:
        return {path.partition("/")[0] for path in self._kinds.test_code_among(self._files)}

    @cached_property
    def _product_tops(self) -> set[str]:
        return {path.partition("/")[0] for path in self._files if self._is_code(path, _CODE[:1])}

    def _is_named(self, name: str, kinds: tuple[FileKind, ...], outside: str = "/") -> bool:
        """Each name costs a search, so past some number of them every file counts as the product's."""
        if name not in self._named:
            if len(self._named) >= _MOST_ASKED:
                return True
            self._named[name] = files_with_words(self._git, self._tree, [name])
        users = (path for path in self._named[name] if not path.startswith(outside) and self._is_code(path, kinds))
        return any(re.search(whole_word(name), self._without_prose(path)) for path in users)

    def _without_prose(self, path: str) -> str:
        """A comment or a docstring that names a script, as the one that generated the file, does not use it."""
        if path not in self._code:
            text = text_of(self._git, self._tree, path)
            source = read_source(path, text[:_MOST_READ])
            prose = [span for span in source.spans if span.is_comment or _is_docstring(source, span)]
            self._code[path] = blank(source.text, prose) + text[_MOST_READ:]
        return self._code[path]

    def _is_code(self, path: str, kinds: tuple[FileKind, ...]) -> bool:
        kind = self._kinds.of(path)
        is_code = is_understood(path) and not matches(_SCRIPTS, path)
        return kind in kinds and (is_code or kind is FileKind.RUNNER_SETUP)


def _is_a_program(file: PurePosixPath) -> bool:
    from pygments.lexers import find_lexer_class_for_filename  # slow to import, and seldom needed

    lexer = find_lexer_class_for_filename(file.name)
    if lexer is None:
        return not _NO_LEXER.fullmatch(file.suffix)
    return lexer.__module__.rpartition(".")[2] not in _NO_PROGRAM


def _is_docstring(source: SourceFile, string: Span) -> bool:
    before = source.text[max(string.start - 200, 0) : string.start].rpartition("\n")[2]
    return not before.strip() and source.text.startswith(('"""', "'''"), string.start)
