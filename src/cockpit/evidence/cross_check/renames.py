"""The renames that a change made in the product, and old files as they would read with those renames alone.

Only a name that the product defines can be renamed, and a string only where it refers to a module or a symbol. So a
changed value, message or exception is never taken for a rename.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.tree_text import occurrences, text_of
from cockpit.git.changes import Change, FileChange, FileVersion
from cockpit.languages import is_understood, read_source
from cockpit.languages.common.source_file import SourceFile, Span, is_inside, whole_word, words_in

_WORD = re.compile(r"\w+")
_DECLARED = re.compile(r"\b(?:class|struct|enum|trait|type|interface|record|package) +(\w+)")
_ASSIGNED = re.compile(
    r"(?m)\b(?:const|let(?: mut)?|var|static|for) +(\w+)|^[ \t]*(?:\w+[ .])*?(\w+)(?: ?:[^=\n]{0,80})? :?= "
    r"|^[ \t]+(?:pub )?(\w+):? +[\w*\[&][^(\n]{0,80}$"
)
_PACKAGE_NAME = re.compile(r"""(?m)^(?:module +|name *= *"|  "name": *")([\w@./-]+)""")
_NAMES_A_SYMBOL = re.compile(r"""\b(?:[gs]et|has|del)attr\(|\bimport_module\(|["']-m["']""")
_CODE_IN_STRING = re.compile(r"(?m)\{[^{}\n]*\}|^ *(?:>>>|\.\.\.) [^\"'\n]*")
_REFERENCE = re.compile(r"[\w@./:-]+")
_MOST_NAMES = 50


class _Definition(NamedTuple):
    is_variable: bool
    name: str
    shape: str
    """Its line, without the name."""


class _Piece(NamedTuple):
    """A word, or what stands between two."""

    text: str
    is_name: bool
    in_reference: bool
    """It is part of an import, or of a module's path."""


class Renames:
    def __init__(self, change: Change, kinds: FileKinds) -> None:
        self._change, self._git, self._kinds = change, change.git, kinds
        product = [file for file in change.files if any(kinds.of(path) is FileKind.SOURCE for path in file.paths)]
        self.pairs = _paired([file for file in product if is_understood(file.path)])
        """Each file of the product that is there before and after the change, under one path or two."""
        moves = {old.path: new.path for old, new in self.pairs if old.path != new.path}
        self._packages = dict(_renamed_packages(change.files))
        modules = _one_to_one(_renamed_parts(moves | {f"{old}.": f"{new}." for old, new in self._packages.items()}))
        imported = set(filter(self._is_still_imported, islice(modules, _MOST_NAMES)))
        self._modules = {old: new for old, new in modules.items() if old not in imported}
        self._moves = {old: new for old, new in moves.items() if not (_parts(old) - _parts(new)) & imported}
        self._moved_parts = {
            part for old, new in (self._moves | self._packages).items() for part in _parts(old) ^ _parts(new)
        }
        symbols = _one_to_one(pair for old, new in self.pairs for pair in _renamed_symbols(old, new))
        tried = islice(symbols.items(), _MOST_NAMES)
        self.names = self._modules | {old: new for old, new in tried if not self._is_still_used(old)}
        """The new name of each package, module and symbol."""
        if self._packages:  # the package of a Go module's outside tests
            self.names |= {f"{old}_test": f"{new}_test" for old, new in self.names.items()}

    def __bool__(self) -> bool:
        return bool(self.names or self._moves or self._packages)

    def path_of(self, old: str) -> str:
        """Where a file of the base belongs after the renames."""
        if old in self._moves:
            return self._moves[old]
        *folders, name = old.split("/")
        for end in range(len(folders), 0, -1):
            if moved := self._folders.get("/".join(folders[:end])):
                return "/".join([moved, *folders[end:], name])
        return old

    def in_words(self, text: str) -> str:
        for old, new in self._packages.items():
            text = re.sub(whole_word(old), new, text)
        return _WORD.sub(lambda word: self.names.get(word[0], word[0]), text)

    def applied(self, path: str, old: str, new: str) -> str:
        """`old` with the renames. `new` is the file after the change, which shows where a name only looks the same."""
        if not (words_in(old) & self.names.keys() or words_in(old + new) & self._moved_parts):
            return old
        after = read_source(path, new)
        renamed = {self._key(line): text for line, text in zip(self._lines(after), after.lines, strict=True)}
        before, kept, lines = read_source(path, old), set(after.lines), []
        for line, text in zip(self._lines(before), before.lines, strict=True):
            replaced = "".join(self.names.get(piece, piece) if is_name else piece for piece, is_name, _ in line)
            lines.append(text if text in kept else renamed.get(self._key(line), replaced))
        return "\n".join(lines)

    def _key(self, line: list[_Piece]) -> tuple[str, ...]:
        """Equal for two lines that differ by renames alone, or by where a moved module is imported from."""
        return tuple(
            self.names.get(piece, piece) if is_name else piece
            for piece, is_name, in_reference in line
            if not (in_reference and (piece in self._moved_parts or not _WORD.match(piece)))
        )

    def _lines(self, source: SourceFile) -> list[list[_Piece]]:
        references = sorted([*source.imports, *filter(lambda span: self._is_module(source, span), source.spans)])
        texts = [span for span in source.spans if not span.is_comment and not self._names_symbols(source, span)]
        code = [
            Span(*found.span(), False) for s in texts for found in _CODE_IN_STRING.finditer(source.text, s.start, s.end)
        ]
        lines: list[list[_Piece]] = [[]]
        for piece in re.finditer(r"\w+|\n|[^\w\n]+", source.text):
            at = piece.start()
            if piece[0] == "\n":
                lines.append([])
            elif is_understood(source.path):
                in_reference = is_inside(references, at)
                is_name = in_reference or not is_inside(texts, at) or is_inside(code, at)
                lines[-1].append(_Piece(piece[0], is_name, in_reference))
            else:  # settings name packages anywhere
                lines[-1].append(_Piece(piece[0], piece[0] in self._modules, False))
        return lines

    def _is_module(self, source: SourceFile, string: Span) -> bool:
        """Such as "shop.cart.total" and "../cart.js", but not "cart.csv"."""
        text = source.text[string.start : string.end].strip("\"'`")
        if string.is_comment or not _REFERENCE.fullmatch(text):
            return False
        words = _WORD.findall(text)
        return bool(self._neighbours.intersection(pairwise([".", *words] if text.startswith(".") else words)))

    def _names_symbols(self, source: SourceFile, string: Span) -> bool:
        """As in `patch.object(cart, "total")`, or in a list of exports."""
        line, exports = source.lines[source.line_at(string.start) - 1][:1000], source.value_of("__all__")
        before = line[: string.start - source.offset_of(source.line_at(string.start))]
        call = re.search(f"{source.assertions.stand_in}|{_NAMES_A_SYMBOL.pattern}", before)
        is_first_string = call is not None and not re.search("[\"'`]", before[call.end() :])
        return is_first_string or bool(exports and exports.start <= string.start < exports.end)

    @cached_property
    def _neighbours(self) -> set[tuple[str, str]]:
        """Pairs of words that follow each other in the path of a changed module, or of one of its symbols."""
        found: set[tuple[str, str]] = set()
        for version in (version for pair in self.pairs for version in pair):
            words, stem = _WORD.findall(version.path), PurePosixPath(version.path).stem
            symbols = words_in(version.text or "") & {*self.names, *self.names.values()}
            found |= {*pairwise(words), *((".", word) for word in words[:-1]), *((stem, name) for name in symbols)}
        return found

    @cached_property
    def _folders(self) -> dict[str, str]:
        """Those that the change emptied by moving their files."""
        files = self._git.files(self._change.tree) if self._moves else []
        staying = {str(folder) for path in files for folder in PurePosixPath(path).parents}
        found = {}
        for paths in self._moves.items():
            old, new = (PurePosixPath(path).parent for path in paths)
            while str(old) not in staying and new.name:
                found[str(old)] = str(new)
                old, new = (old.parent, new.parent) if old.name == new.name else (PurePosixPath(), new)
        return found

    def _is_still_used(self, name: str) -> bool:
        """A file that has no definition of its own for the old name was left behind by the rename."""
        users = (source for source in self._mentioning(name) if name in words_in(source.code))
        return any(all(each.name != name for each in _definitions(source)) for source in users)

    def _is_still_imported(self, module: str) -> bool:
        imports = (source.text[span.start : span.end] for source in self._mentioning(module) for span in source.imports)
        is_named = any(re.search(rf"""(?:[\s"'(]\.*|[./:]){module}(?![\w-])""", text) for text in imports)
        return is_named and not any(module in _parts(path) for path in self._git.files(self._change.tree))

    def _mentioning(self, name: str) -> Iterator[SourceFile]:
        for path in occurrences(self._git, self._change.tree, name, as_word=True):
            if is_understood(path) and self._kinds.of(path) is FileKind.SOURCE:
                yield read_source(path, text_of(self._git, self._change.tree, path))


def _paired(files: list[FileChange]) -> list[tuple[FileVersion, FileVersion]]:
    """git sees no rename in a short file that also changed, so the rest are paired by name, or as the only two."""
    pairs = [(file.old, file.new) for file in files if file.old and file.new and (file.old.text or "").strip()]
    gone = [file.old for file in files if file.old and not file.new]
    came = [file.new for file in files if file.new and not file.old]
    if len(gone) == len(came) == 1:
        return [*pairs, (gone[0], came[0])]
    namesakes = defaultdict(list)
    for version in came:
        namesakes[PurePosixPath(version.path).name].append(version)
    for version in gone:
        if others := namesakes[PurePosixPath(version.path).name]:
            pairs.append((version, others.pop(0)))
    return pairs


def _parts(path: str) -> set[str]:
    return set(_WORD.findall(path))


def _renamed_parts(moves: dict[str, str]) -> Iterator[tuple[str, str]]:
    for paths in moves.items():
        old, new = (_WORD.findall(path.rpartition(".")[0]) for path in paths)
        if len(old) == len(new):
            yield from ((was, now) for was, now in zip(old, new, strict=True) if was not in new and now not in old)


def _renamed_packages(files: Iterable[FileChange]) -> Iterator[tuple[str, str]]:
    """A crate, a Go module and an npm package have their names from a manifest."""
    for file in files:
        if file.old and file.new and PurePosixPath(file.path).name in ("Cargo.toml", "go.mod", "package.json"):
            old, new = (_PACKAGE_NAME.search(side.text or "") for side in (file.old, file.new))
            if old and new and old[1] != new[1]:
                dash = "_" if file.path.endswith(".toml") else "-"
                yield old[1].replace("-", dash), new[1].replace("-", dash)


def _renamed_symbols(old: FileVersion, new: FileVersion) -> Iterator[tuple[str, str]]:
    """A definition gave way to one whose name is new to the file: on a line of the same shape, or as the only one."""
    before, after = (read_source(side.path, side.text or "") for side in (old, new))
    if old.blob == new.blob:
        return
    defined, former = _definitions(after), _definitions(before)
    used = {*re.findall(r"(?<![\w.])\w+", before.code), *(each.name for each in former)}
    staying = {(each.is_variable, each.name) for each in defined}
    gone = [each for each in former if (each.is_variable, each.name) not in staying]
    came = [each for each in defined if each.name not in used]
    changed = {each.name for each in (*gone, *came)}

    def shape(each: _Definition) -> tuple[bool, str]:
        return each.is_variable, _WORD.sub(lambda word: "" if word[0] in changed else word[0], each.shape)

    waiting = defaultdict(list)
    for each in came:
        waiting[shape(each)].append(each.name)
    only = [[each.name for each in side if not each.is_variable] for side in (gone, came)]
    for each in gone:
        if others := waiting[shape(each)]:
            yield each.name, others.pop(0)
        elif only[0] == [each.name] and len(only[1]) == 1:
            yield each.name, only[1][0]


def _definitions(source: SourceFile) -> list[_Definition]:
    found = [(function.line, False, function.name) for function in source.functions]
    found += [(function.line, True, name) for function in source.functions for name in function.parameters]
    for pattern in (_DECLARED, _ASSIGNED):
        for match in pattern.finditer(source.code):
            group = match.lastindex or 0
            found.append((source.line_at(match.start(group)), pattern is _ASSIGNED, match[group]))
    found += [(source.line_at(name.start), True, name.text) for name in source.enum_members]
    found.sort(key=lambda each: each[0])
    return [_Definition(is_variable, name, source.lines[line - 1][:200]) for line, is_variable, name in found]


def _one_to_one(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Without a name that became two, and without two that became one."""
    onto, back = defaultdict(set), defaultdict(set)
    for old, new in pairs:
        onto[old].add(new)
        back[new].add(old)
    return {old: new for old, (new, *others) in onto.items() if not others and len(back[new]) == 1}
