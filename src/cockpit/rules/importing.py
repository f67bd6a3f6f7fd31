"""Make candidates of the rules in instruction files. `prepare` writes nothing, so its result is the preview."""

import hashlib
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import LANGUAGES, catalogue, tr, translatable, trn
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.base.short_lists import name_list
from cockpit.project.paths import Project
from cockpit.rules.editing import Editor, RuleEdit
from cockpit.rules.injection import HEADING
from cockpit.rules.instruction_files import InstructionFiles, declared_scope, imported_names
from cockpit.rules.instruction_text import MAX_CHARS, Passage, passages
from cockpit.rules.library import Library
from cockpit.rules.rule import RETIRED, Fields, Rule
from cockpit.rules.scopes import covers, overlap
from cockpit.rules.similarity import stems

_MAX_BYTES = 1 << 20
_SHOWN_LINES = 12
_MOST_COMPARED = 100
_INJECTED = re.compile(r"(?:^|: )\[r_\w+\]")
_SIGNS = re.compile(r"[^\w\s.,:;'\"`()，。：；、（）“”’—–-]")
_CAUSES = {
    "no rule": translatable("not read as a rule"),
    "too long": translatable("too long for a prompt"),
    "own": translatable("written by cockpit"),
    "repeated": translatable("said in another place too"),
    "exists": translatable("a rule or a candidate already"),
    "retired": translatable("rejected or retired before"),
    "same file": translatable("the same file as {other}"),
    "outside": translatable("outside the project; name it to import it"),
    "unreadable": "{other}",
}


class Skipped(NamedTuple):
    file: str
    line: int | None
    """None for the whole file."""
    cause: str
    text: str = ""
    other: str = ""
    """The rule, the place or the error that the cause speaks of."""


class Document(NamedTuple):
    name: str
    scope: tuple[str, ...]
    passages: list[Passage]


@dataclass
class Found:
    file: str
    line: int
    action: str
    scope: tuple[str, ...]
    digest: str

    def fields(self) -> Fields:
        source = {"source_file": f"{self.file}:{self.line}", "source_digest": self.digest}
        return {"action": self.action, "scope": list(self.scope), **source}


@dataclass
class RuleImport:
    files: list[str] = field(default_factory=list)
    found: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        """File by file: the candidates under their scopes, then what was skipped and why."""
        found: dict[str, dict[tuple[str, ...], list[Found]]] = defaultdict(lambda: defaultdict(list))
        skipped: dict[str, dict[str, list[Skipped]]] = defaultdict(lambda: defaultdict(list))
        for each in self.found:
            found[each.file][each.scope].append(each)
        for skip in self.skipped:
            skipped[skip.file][skip.cause].append(skip)
        for file in dict.fromkeys([*self.files, *skipped]):
            yield one_line(file)
            for scope, rules in found[file].items():
                yield f"  {tr('Scope')}: {printable(', '.join(scope)) or tr('the whole project')}"
                yield from (f"  ○ {printable(each.action)}" for each in rules)
            for cause, skips in skipped[file].items():
                why = tr(_CAUSES[cause], other=one_line(skips[0].other))
                numbers = list(dict.fromkeys(str(skip.line) for skip in skips if skip.line))
                names = name_list(numbers, _SHOWN_LINES)
                where = trn("line {names}: {why}", "lines {names}: {why}", len(numbers), names=names, why=why)
                yield f"  - {where if numbers else why}"
            yield ""

    def question(self) -> str:
        return trn("Make {count} candidate?", "Make {count} candidates?", len(self.found))

    def nothing_text(self) -> str:
        if self.files or self.skipped:
            return tr("Nothing new to import.")
        return tr("No instruction file was found in the usual places. `cockpit rules import FILE` reads any other.")


def prepare(project: Project, paths: Sequence[Path] = ()) -> RuleImport:
    """With no `paths`, every instruction file of the project is read."""
    result, known = RuleImport(), _known(Editor(project).library)
    by_digest: dict[str, list[Found]] = defaultdict(list)
    own = {HEADING, *(catalogue(name).get(HEADING, HEADING) for name in LANGUAGES if name != "en")}
    own_leads = tuple(heading.rstrip(":：") for heading in own)
    for name, scope, read in _documents(project, paths, result.skipped):
        result.files.append(name)
        for passage in read:
            text = mask(passage.text)
            action = f"{mask(passage.heading)}: {text}" if passage.heading else text
            new, other = Found(name, passage.line, action.rstrip(":："), scope, _digest(text)), ""
            if text.startswith(own_leads) or _INJECTED.search(text):
                cause = "own"
            elif not passage.is_rule:
                cause = "no rule"
            elif len(text) > MAX_CHARS:
                cause = "too long"
            elif rule := _existing(known, new):
                cause, other = "retired" if rule.status == RETIRED else "exists", rule.rule_id
            elif first := next((each for each in by_digest[new.digest][:_MOST_COMPARED] if _repeats(new, each)), None):
                cause, other = "repeated", f"{first.file}:{first.line}"
                first.scope = _widened(first.scope, scope)
            else:
                by_digest[new.digest].append(new)
                result.found.append(new)
                continue
            result.skipped.append(Skipped(name, passage.line, cause, text, other))
    return result


def save(project: Project, previewed: RuleImport) -> RuleEdit:
    """Saves what the person read, but for any rule that another import has made since."""
    with locked(project.state_dir / "import.lock"):
        editor = Editor(project)
        known = _known(editor.library)
        fresh = [each for each in previewed.found if not _existing(known, each)]
        edit = RuleEdit([editor.propose(each.fields()).drafts[0] for each in fresh])
        editor.save(edit)
    return edit


def _documents(project: Project, paths: Sequence[Path], skipped: list[Skipped]) -> Iterator[Document]:
    """Each file once for each scope, and after them the files that they import."""
    finder, root = InstructionFiles(project), project.root
    given = [_located(path) for path in paths]
    named = [each for path in given for each in _files_in(project, finder, path)]
    # A link comes after the file that it leads to, which is the one that people know.
    pending = deque((path, tuple[str, ...]()) for path in sorted(named or finder.below(root), key=Path.is_symlink))
    seen: dict[tuple[str, tuple[str, ...]], str] = {}
    tried = set()
    while pending:
        path, inherited = entry = pending.popleft()
        folder, real = finder.folder_of(path), os.path.realpath(path)
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        if entry in tried:
            continue
        tried.add(entry)
        if path not in given and not Path(real).is_relative_to(root):
            skipped.append(Skipped(name, None, "outside"))
            continue
        try:
            text = decode(read_bytes(path, name, _MAX_BYTES), name).text
            read = passages(text, name)
        except CockpitError as error:
            if path in given:
                raise
            skipped.append(Skipped(name, None, "unreadable", other=str(error)))
            continue
        scope = declared_scope(text, folder or "")
        if scope is None:
            scope = inherited if folder is None else (folder,) if folder else ()
        if first := seen.get((real, scope)):
            skipped += [Skipped(name, None, "same file", other=first)] if first != name else []
            continue
        seen[real, scope] = name
        yield Document(name, scope, read)
        for imported in imported_names(text):
            places = [_located(base / imported.replace("~/", f"{Path.home()}/", 1)) for base in (path.parent, root)]
            pending.append((next((place for place in places if os.path.lexists(place)), places[0]), scope))


def _located(path: Path) -> Path:
    """Absolute. A link keeps its own place, which is what gives its scope."""
    return Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))


def _files_in(project: Project, finder: InstructionFiles, path: Path) -> list[Path]:
    """A folder stands for the instruction files in it."""
    if not path.is_dir():
        return [path]
    project.relative(path)  # refuses a folder outside the project
    if inside := [each for each in finder.below(project.root) if each.is_relative_to(path.resolve())]:
        return inside
    raise CockpitError(tr("holds no instruction file; name the files to read"), path)


def _digest(text: str) -> str:
    """The same for texts that differ only in case, punctuation, word endings and words such as "the"."""
    return hashlib.sha256(" ".join([*stems(text), *_SIGNS.findall(text)]).encode()).hexdigest()[:16]


def _known(library: Library) -> dict[str, list[tuple[Rule, tuple[str, ...]]]]:
    """Each rule as it is today, with a scope that it had, by every wording that it had."""
    known = defaultdict(list)
    for versions in library.versions.values():
        for rule, fields, _ in versions:
            texts = {rule.action, rule.sentence(), rule.sentence(reason=False), f"{rule.action} {rule.condition}"}
            for digest in {*map(_digest, texts), str(fields.get("source_digest"))}:
                known[digest].append((versions[-1].rule, rule.scope))
    return known


def _existing(known: dict[str, list[tuple[Rule, tuple[str, ...]]]], new: Found) -> Rule | None:
    return next((rule for rule, scope in known.get(new.digest, ()) if overlap(scope, new.scope)), None)


def _repeats(new: Found, first: Found) -> bool:
    """Under two headings of one file, such as "Python" and "Go", the same words are two rules."""
    is_alike = new.action.endswith(first.action) or first.action.endswith(new.action)
    return is_alike or (new.file != first.file and _widened(first.scope, new.scope) == first.scope)


def _widened(scope: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    if not (scope and more):
        return ()
    return (*scope, *(entry for entry in more if not any(covers(each, entry) for each in scope)))
