"""Run `go test` with `-json`, and print what it would have printed without."""

import json
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .relay import relay
from .results import Results
from .trial import Trial, asked_trial

_RUNS_NO_TESTS = {"c", "n", "h", "help", "list", "bench", "fuzz"}
_TAKES_A_VALUE = re.compile(
    r"--?(?:test\.)?(?:C|p|o|run|skip|count|cpu|parallel|timeout|shuffle|tags|vet|exec|mod|modfile|overlay|pgo|pkgdir"
    r"|toolexec|compiler|buildmode|installsuffix|covermode|coverpkg|outputdir|trace|\w+(?:flags|profile|rate|time))"
)
_STATUS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_RESULT_LINE = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(")
_UNBUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")


def run(arguments: list[str]) -> int | None:
    start = 2 if arguments[:1] == ["-C"] else 0
    if arguments[start : start + 1] != ["test"]:
        return None
    start += 3 if arguments[start + 1 : start + 2] == ["-C"] else 1
    words = [*os.environ.get("GOFLAGS", "").split(), *arguments]
    given = (word for word in words if word.startswith("-") and not word.endswith("=false"))
    flags = {word.lstrip("-").removeprefix("test.").partition("=")[0] for word in given}
    if flags & _RUNS_NO_TESTS:
        return None
    folder = Path(arguments[arguments.index("-C") + 1] if "-C" in arguments[:start] else ".").resolve()
    if trial := asked_trial():
        arguments = [*arguments[:start], *_for_trial(trial, arguments[start:], flags, folder)]
        flags |= {"failfast"} if trial.bails else set()
    stream = _Stream(flags, folder)
    code = relay(["go", *arguments[:start], "-json", *arguments[start:]], stream.read)
    stream.results.end(stopped_early=stream.stopped_early)
    if code and stream.has_failure and "json" not in flags:
        print("FAIL")
    return code


def _for_trial(trial: Trial, arguments: list[str], flags: set[str], folder: Path) -> list[str]:
    """A cached result would leave no marks, and vet may object to a mutant."""
    end = next((index for index, word in enumerate(arguments) if word in ("-args", "--args")), len(arguments))
    own, added = arguments[:end], ["-count=1", "-vet=off", *(["-failfast"] if trial.bails else [])]
    if trial.only and all(group for group, _ in trial.only):
        names = sorted({re.escape(name.partition("/")[0]) for _, name in trial.only})
        added += [] if "run" in flags else [f"-run=^({'|'.join(names)})$"]
        options, packages, words = [], [], iter(own)
        for word in words:
            if not word.startswith("-"):
                packages.append(word)
                continue
            option = [word, next(words, "")] if _TAKES_A_VALUE.fullmatch(word) else [word]
            options += [] if re.match(r"--?(?:test\.)?cover", word) else option
        if all(re.match(r"\.\.?(?:/|$)", each) for each in packages):  # else one may be the value of a test's own flag
            own = [*(_narrowed(packages, {group for group, _ in trial.only}, folder) or packages), *options]
    return [*own, *added, *arguments[end:]]


def _narrowed(patterns: list[str], wanted: set[str], folder: Path) -> list[str]:
    """Those of the wanted packages that the patterns name; or none, if one of them is not of this module."""
    module, top = _module_at(folder)
    places = {package: top / package.removeprefix(module).lstrip("/") for package in sorted(wanted)}
    if not all(f"{package}/".startswith(f"{module}/") and place.is_dir() for package, place in places.items()):
        return []
    return [
        package
        for package, place in places.items()
        if _module_at(place)[1] == top and any(_is_named(place, folder, pattern) for pattern in patterns)
    ]


def _is_named(place: Path, folder: Path, pattern: str) -> bool:
    named = (folder / pattern.removesuffix("/...")).resolve()
    return place.is_relative_to(named) if pattern.endswith("/...") else place == named


@dataclass
class _Test:
    status: str = "running"
    lines: list[str] = field(default_factory=list)


class _Stream:
    def __init__(self, flags: set[str], folder: Path) -> None:
        self.results, self.stopped_early, self.has_failure = Results(), False, False
        self._flags, self._module = flags, _module_at(folder)
        self._packages: dict[str, dict[str, _Test]] = defaultdict(lambda: defaultdict(_Test))
        """The package's own output stands under the name ``."""
        self._build_output: dict[str, list[str]] = defaultdict(list)
        self._building = ""

    def read(self, line: str) -> str:
        try:
            event = json.loads(line)
            action, package, text = event["Action"], event.get("Package"), event.get("Output", "")
        except (ValueError, TypeError, KeyError):
            self._read_build(line)
            return line
        shown = self._read_test(package, event.get("Test", ""), action, text) if package else self._read_build(text)
        return line if "json" in self._flags else text if "v" in self._flags else shown

    def _read_build(self, line: str) -> str:
        """Before Go 1.24, what the compiler says is not part of the JSON."""
        if unbuilt := _UNBUILT.match(line):
            self._read_test(unbuilt[1], "", "output", line)
            self._read_test(unbuilt[1], "", "fail", "")
        elif line.startswith("# "):
            self._building = line.split()[-1].strip("[]").removesuffix(".test")
        else:
            self._build_output[self._building].append(line)
        return line

    def _read_test(self, package: str, name: str, action: str, text: str) -> str:
        tests = self._packages[package]
        test = tests[name]
        if text and not text.startswith(("=== RUN", "=== PAUSE", "=== CONT", "=== NAME")):
            test.lines.append(text)
        # Before Go 1.20, there is no event for a result that follows output with no line end.
        if (said := _RESULT_LINE.search(text)) and said[2] in tests and tests[said[2]].status == "running":
            tests[said[2]].status = _STATUS[said[1].lower()]
        if test.status != "failed":  # with `-count`, a test runs several times
            test.status = {**_STATUS, "pause": "paused", "cont": "running", "run": "running"}.get(action, test.status)
        return self._finish(package, self._packages.pop(package)) if not name and action in _STATUS else ""

    def _finish(self, package: str, tests: dict[str, _Test]) -> str:
        whole, folder = tests.pop(""), self._folder_of(package)
        bad = {name: test for name, test in tests.items() if test.status in ("failed", "running")}
        for name, test in tests.items():
            below = (line for other in bad if other.startswith(f"{name}/") for line in bad[other].lines)
            lines = [*test.lines, *below, *(whole.lines if test.status == "running" else ())]
            if test.status != "paused":
                self.results.add(package, name, test.status, path=folder, detail="".join(lines))
        if whole.status == "failed" and not bad:
            said = self._build_output.get(package) or [line for each in self._build_output.values() for line in each]
            detail = "".join(said if _UNBUILT.search("".join(whole.lines)) and said else whole.lines)
            self.results.add("", package, "failed", path=folder, detail=detail, unloaded=True)
        self.has_failure |= whole.status == "failed"
        has_panicked = any(line.startswith("panic: ") for test in (whole, *bad.values()) for line in test.lines)
        self.stopped_early |= bool(bad) and (has_panicked or "failfast" in self._flags)
        lines = [line for name, test in bad.items() for line in _as_printed(name, test.lines)] + whole.lines
        return "".join(lines if whole.status == "failed" else whole.lines[-1:])

    def _folder_of(self, package: str) -> str:
        name, folder = self._module
        return f"{folder}{package.removeprefix(name)}/" if f"{package}/".startswith(f"{name}/") else ""


def _as_printed(name: str, lines: list[str]) -> list[str]:
    """Without `-v`, a test's result comes before its log, and a subtest is indented."""
    indent = "    " * name.count("/")
    results = [indent + line.lstrip() for line in lines if _RESULT_LINE.search(line)]
    return results + [indent * line.startswith("    ") + line for line in lines if not _RESULT_LINE.search(line)]


def _module_at(folder: Path) -> tuple[str, Path]:
    for place in (folder, *folder.parents):
        if (place / "go.mod").is_file():
            named = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', (place / "go.mod").read_text(errors="replace"))
            return named[1] if named else "", place
    return "", folder
