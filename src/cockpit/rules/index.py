"""A cache of the events and the rules files, brought up to date from where it stopped. Deleting it loses nothing."""

import json
import marshal
import os
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from cockpit import __version__
from cockpit.base.messages import language
from cockpit.base.side_files import json_object
from cockpit.project.paths import Project
from cockpit.rules.library import Library, RulesFile, read_files
from cockpit.rules.mistakes import Mistake, mistake_in
from cockpit.rules.rule import IN_FORCE, SUGGEST, Rule, seconds_of
from cockpit.rules.scopes import stem, within

T = TypeVar("T")
Probe = tuple[str, str, tuple[str, ...]]
"""What a rule looks for in mistakes: a tag, a pattern (one of the two is empty) and a scope. Rules may share one."""
Probes = dict[Probe, tuple[int, int]]
"""Each one's number, and the last mistake that it was tried on."""

_FILE = "rules-index-1.sqlite"
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS mistakes (
    id INTEGER PRIMARY KEY, ref UNIQUE, ts, session, tag, files, text, code, rewritten, rule_id);
CREATE TABLE IF NOT EXISTS hits (probe, ts, mistake);
CREATE INDEX IF NOT EXISTS hits_by_probe ON hits (probe, ts, mistake);
CREATE TABLE IF NOT EXISTS given (rule_id, ts);
"""


class IndexedRules(NamedTuple):
    rules: list[Rule]
    problems: list[str]
    rivals: dict[str, tuple[str, ...]]
    hits: dict[str, tuple[int, float]]
    """For each rule, the hits that its line does not count yet, and the time of the last."""


def consult(project: Project, question: "Callable[[Index], T]") -> T:
    """Update the index and ask it."""
    return _with_database(project, lambda database: question(Index(project, database)))


def derived(project: Project, name: str, derive: Callable[[IndexedRules], T]) -> T:
    """What `derive` gives, in plain values. It is kept until a rule changes or a mistake is made, or the hour ends.

    Rules age by the day, so an hour does not matter. While it is kept, the rules need not be loaded.
    """
    return _with_database(project, lambda database: _IndexWriter(project, database).derived(name, derive))


def latest_mistakes(project: Project, most: int) -> list[Mistake]:
    """Oldest first. It loads no rule."""

    def read(database: sqlite3.Connection) -> list[Mistake]:
        mistakes = _IndexWriter(project, database).mistakes(most)
        database.execute("COMMIT")
        return mistakes

    return _with_database(project, read)


def _with_database(project: Project, work: Callable[[sqlite3.Connection], T]) -> T:
    """It is saved only where cockpit has records already, so a look writes nothing."""
    path = project.state_dir / _FILE
    for _ in range(2 if project.state_dir.is_dir() else 0):
        try:
            with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as database:
                return work(database)
        except sqlite3.DatabaseError:  # damaged, or in a folder that cannot be written
            with suppress(OSError):
                path.unlink()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        return work(database)


def sources_and_times(project: Project, probes: Probes, rule: Rule) -> tuple[list[Mistake], list[float]]:
    """A rule's `sources` and `times` as of the last `consult`, which gave `probes`. It never waits for a writer."""
    address = f"{(project.state_dir / _FILE).as_uri()}?mode=ro"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, timeout=0.02, uri=True)) as database:
        records = IndexReader(database, probes)
        return records.sources(rule), records.times(rule)
    return [], []


class IndexReader:
    """Reads the index without updating it."""

    def __init__(self, database: sqlite3.Connection, probes: Probes | None = None) -> None:
        self._db, self._probes = database, probes

    def mistakes(self, most: int) -> list[Mistake]:
        """The latest ones, oldest first."""
        return self._select("ORDER BY id DESC LIMIT ?", most)[::-1]

    def sources(self, rule: Rule) -> list[Mistake]:
        """What the rule was drawn from."""
        refs = json.dumps(rule.source_events)
        return self._select("WHERE ref IN (SELECT value FROM json_each(?)) ORDER BY ts", refs)

    def times(self, rule: Rule) -> list[float]:
        """When the rule's mistake was made, oldest first."""
        query = f"SELECT DISTINCT ts, mistake FROM hits WHERE probe IN ({self._numbers(rule)}) ORDER BY ts"
        return [ts for ts, _ in self._db.execute(query)]

    def injections(self) -> dict[str, tuple[int, float]]:
        """For each rule, how many prompts have held it, and when the first did."""
        rows = self._db.execute("SELECT rule_id, count(*), min(ts) FROM given GROUP BY rule_id")
        return {rule_id: (count, first) for rule_id, count, first in rows}

    def probes(self) -> Probes:
        if self._probes is None:
            self._probes = self._note("probes", {})
        return self._probes

    def _numbers(self, rule: Rule) -> str:
        known = self.probes()
        return ", ".join(str(known[probe][0]) for probe in _probes_of(rule) if probe in known)

    def _select(self, clause: str, value: object) -> list[Mistake]:
        rows = self._db.execute(f"SELECT {', '.join(Mistake._fields)} FROM mistakes {clause}", [value])
        return [Mistake._make((*row[:4], tuple(json.loads(row[4])), *row[5:])) for row in rows]

    def _note(self, name: str, default: Any) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        try:
            return marshal.loads(row[0]) if row else default
        except (ValueError, TypeError, EOFError):
            raise sqlite3.DatabaseError("written by another Python") from None


class _IndexWriter(IndexReader):
    """Opening it begins a transaction, and takes in the new events."""

    def __init__(self, project: Project, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._project = project
        database.executescript(f"{_SCHEMA} BEGIN IMMEDIATE;")
        self._read_events()

    @cached_property
    def _files(self) -> list[RulesFile]:
        return read_files(self._project)

    @cached_property
    def _stamp(self) -> list[object]:
        return [
            __version__,
            language(),
            *((len(each.data), zlib.crc32(each.data), each.problem) for each in self._files),
        ]

    def derived(self, name: str, derive: Callable[[IndexedRules], T]) -> T:
        name = f"{name} {str(self._project.root)!r}"
        stamp = [*self._stamp, self._last("mistakes"), time.time() // 3600]
        kept_for, kept = self._note(name, (None, None))
        if kept_for != stamp:
            self._keep(name, (stamp, kept := derive(self._index_rules())))
        self._db.execute("COMMIT")
        return cast(T, kept)

    def _read_events(self) -> None:
        folder = self._project.state_dir / "events"
        logs = [entry for entry in os.scandir(folder) if entry.name.endswith(".jsonl")] if folder.is_dir() else []
        sizes = {entry.name: entry.stat().st_size for entry in logs if entry.is_file()}
        read: dict[str, int] = self._note("read", {})
        if any(sizes.get(name, -1) < offset for name, offset in read.items()):  # a log was cut or removed
            read = {}
            for table in ("notes", "mistakes", "hits", "given"):
                self._db.execute(f"DELETE FROM {table}")
        grown = sorted(name for name, size in sizes.items() if size > read.get(name, 0))
        for name in grown:
            with (folder / name).open("rb") as file:
                read[name] = self._take(file, file.seek(read.get(name, 0)))
        if grown:
            self._keep("read", read)

    def _take(self, lines: Iterable[bytes], offset: int) -> int:
        mistakes, given = [], []
        for line in lines:
            if not line.endswith(b"\n"):
                break  # its writer is not done
            offset += len(line)
            if b'"check"' not in line and b'"feedback"' not in line and b'"rules"' not in line:
                continue
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                event = json_object(line)
                if event["event"] == "intent":
                    given += [(str(rule_id), seconds_of(event["ts"])) for rule_id in event["payload"]["rules"]]
                elif mistake := mistake_in(event, f"e_{zlib.crc32(line):08x}{offset:x}"):
                    mistakes.append(mistake._replace(files=json.dumps(mistake.files)))  # type: ignore[arg-type]
        self._db.executemany("INSERT OR IGNORE INTO mistakes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", mistakes)
        self._db.executemany("INSERT INTO given VALUES (?, ?)", given)
        return offset

    def _index_rules(self) -> IndexedRules:
        """Each worktree has a rules file of its own, so the rules are cached for each worktree."""
        name, stamp = repr(str(self._project.root)), self._stamp
        counted_for, counted_to, last_hit, hits = self._note(f"hits {name}", (None, 0, 0, {}))
        if counted_for == stamp:
            rows, problems, rivals = self._note(f"rules {name}", None)
            rules = [tuple.__new__(Rule, row) for row in rows]
        else:
            from cockpit.rules.similarity import find_rivals  # a hook with a current index need not load it

            library, last_hit, hits = Library(self._files), 0, {}
            rules, problems = library.rules, library.problems
            rivals = find_rivals([rule for rule in rules if rule.status in (*IN_FORCE, SUGGEST)])
            self._keep(f"rules {name}", ([tuple(rule) for rule in rules], problems, rivals))
        newest = self._last("mistakes")
        if (counted_for, counted_to) != (stamp, newest):
            hits |= self._count(rules, newest, last_hit) if newest else {}
            self._keep(f"hits {name}", (stamp, newest, self._last("hits"), hits))
        return IndexedRules(rules, problems, rivals, hits)

    def _count(self, rules: list[Rule], newest: int, last_hit: int) -> dict[str, tuple[int, float]]:
        """Try the new mistakes on every probe, and count again for the rules that have a hit after row `last_hit`."""
        probes = self.probes()
        owners: dict[Probe, list[Rule]] = defaultdict(list)
        for rule in rules:
            for probe in _probes_of(rule):
                owners[probe].append(rule)
        behind: dict[int, list[Probe]] = defaultdict(list)
        for probe in owners:
            number, tried_to = probes.get(probe) or (len(probes), 0)
            probes[probe] = (number, newest)
            behind[tried_to].append(probe)
        for tried_to, group in behind.items():
            rows = self._db.execute("SELECT id, ts, tag, files, code, rule_id FROM mistakes WHERE id > ?", [tried_to])
            found = [(probes[probe][0], ts, mistake) for probe, ts, mistake in _hits(group, rows)]
            self._db.executemany("INSERT INTO hits VALUES (?, ?, ?)", sorted(found))
        self._keep("probes", probes)
        fresh = {row[0] for row in self._db.execute("SELECT probe FROM hits WHERE rowid > ?", [last_hit])}
        hit = {rule.rule_id: rule for probe, group in owners.items() if probes[probe][0] in fresh for rule in group}
        query = "SELECT count(DISTINCT mistake), coalesce(max(ts), 0) FROM hits WHERE probe IN ({}) AND ts > ?"
        return {
            rule_id: self._db.execute(query.format(self._numbers(rule)), [rule.last_hit or rule.created]).fetchone()
            for rule_id, rule in hit.items()
        }

    def _last(self, table: str) -> int:
        return int(self._db.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0])

    def _keep(self, name: str, value: Any) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", [name, marshal.dumps(value)])


class Index(_IndexWriter):
    """Opening it brings it up to date."""

    def __init__(self, project: Project, database: sqlite3.Connection) -> None:
        super().__init__(project, database)
        self.indexed = self._index_rules()
        database.execute("COMMIT")


def _probes_of(rule: Rule) -> Iterator[Probe]:
    yield rule.rule_id.lower(), "", ()  # its id is a tag that every rule has
    if rule.tag:
        yield rule.tag, "", rule.scope
    if rule.pattern:
        yield "", rule.pattern, rule.scope


def _hits(probes: Sequence[Probe], rows: Iterable[Any]) -> Iterator[tuple[Probe, float, int]]:
    by_tag: dict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        by_tag[probe[0]].append(probe)
    patterns = by_tag.pop("", [])
    tagged = _Tagged(by_tag)
    with_code: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for mistake, ts, tag, files, code, rule_id in rows:
        yield from ((probe, ts, mistake) for probe in (*tagged[tag, files], *by_tag.get(rule_id.lower(), ())))
        if code and patterns:
            with_code[files, code].append((ts, mistake))
    if with_code:
        from cockpit.rules.pattern_matching import Search, find_matches, passage_of

        owners = [(path, key) for key in with_code for path in json.loads(key[0]) or [None]]
        passages = [passage_of(path, code) for path, (_, code) in owners]
        for search, matches in find_matches([Search(*probe[1:]) for probe in patterns], passages).items():
            for key in {owners[match.passage][1] for match in matches or ()}:
                yield from ((("", *search), ts, mistake) for ts, mistake in with_code[key])


class _Tagged(dict[tuple[str, str], list[Probe]]):
    """Caches the probes that a mistake's tag and JSON list of files hit. With no file, the tag is enough."""

    def __init__(self, by_tag: dict[str, list[Probe]]) -> None:
        self._by_tag = by_tag
        self._by_stem: dict[str, dict[tuple[str, ...], list[Probe]]] = {}

    def __missing__(self, key: tuple[str, str]) -> list[Probe]:
        tag, files = key[0], json.loads(key[1])
        probes = self._by_tag.get(tag, [])
        if files and probes:
            probes = list({probe for path in files for probe in self._near(tag, path) if within(probe[2], path)})
        self[key] = probes
        return probes

    def _near(self, tag: str, path: str) -> Iterator[Probe]:
        if tag not in self._by_stem:
            self._by_stem[tag] = defaultdict(list)
            for probe in self._by_tag[tag]:
                for entry in probe[2] or [""]:
                    self._by_stem[tag][stem(entry)].append(probe)
        segments = tuple(path.split("/"))
        for depth in range(len(segments) + 1):
            yield from self._by_stem[tag].get(segments[:depth], ())
