"""Read what `cargo test` prints, since stable Rust has no other form. The runner's own totals check the reading."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path, PurePosixPath

from .relay import relay
from .results import Results
from .trial import asked_trial

_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*m|\(B)")
_TARGET = re.compile(
    r"(?m)(?:^|(?<=\.\.\. ))"  # a test that ends its process leaves its line open
    r" {3,5}(?:Running (?:unittests )?(.+) \((.+)\)|Running `.*?(\S+/deps/[^\s`]+).*|Doc-tests .+)$"
)
_START = re.compile(r"(?m)^running (\d+) tests?$")
_TEST = re.compile(
    r"test (\S+|[^\n]+? - [^\n]*?\(line \d+\))(?: - (?:should panic|compile fail|compile))?"
    r" \.\.\. (ok|FAILED|ignored.*)?"
)
_TOTALS = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_OUTPUT = re.compile(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- [^\n]+ stdout ----$|^failures:$)")
_ERROR = re.compile(r"(?m)^error(?:\[\w+\])?: .*\n\s*--> ([^\n:]+):\d+.*\n(?:.+\n)*")
_PROGRESS = re.compile(r" {2,}(?:Compiling|Finished|Running|Doc-tests|Downloading|Downloaded|Updating|Locking|Adding) ")
_CHOOSES_TARGETS = re.compile(r"--(?:lib|doc|all-targets|(?:bin|test|example)s?|bench(?:es)?|manifest-path)(?:=.*)?")


def run(arguments: list[str]) -> int | None:
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    command = next((word for word in own if not word.startswith(("-", "+"))), None)
    if command not in ("test", "t") or {"--no-run", "--list", "--help", "-h"} & set(arguments):
        return None
    # A quiet run names no test, so cargo is asked for the names, and they are left out here.
    loud = [word for word in own if word not in ("-q", "--quiet")]
    trial = asked_trial()
    results, lines = Results(), []

    def shown(line: str) -> str:
        lines.append(plain := _COLOUR.sub("", line))
        if loud == own:
            return line
        test = _TEST.fullmatch(plain.rstrip())
        return (
            {"o": ".", "F": "F", "i": "i"}[test[2][0]] if test and test[2] else "" if _PROGRESS.match(plain) else line
        )

    # Else cargo leaves the rest after a target that fails, and an old failure would hide every later one.
    bails = bool(trial and trial.bails)
    options = [word for word in loud if word != "--no-fail-fast"] + ([] if bails else ["--no-fail-fast"])
    for_tests = arguments[len(own) :]
    if trial and trial.only and all(group and not name.endswith("(doc)") for group, name in trial.only):
        if not any(map(_CHOOSES_TARGETS.fullmatch, own)):
            options += _targets_of({group for group, _ in trial.only})
        exact = [] if "--exact" in for_tests else ["--exact"]
        for_tests = ["--", *for_tests[1:], *exact, *sorted({name for _, name in trial.only})]
    code = relay(["cargo", *options, *for_tests], shown)
    text = "".join(lines)
    reading = _Reading(results, text)
    results.end(stopped_early=not reading.is_whole or (bails and code != 0))
    if not reading.adds_up:
        Path(results.path).unlink(missing_ok=True)
    return code


def _targets_of(groups: set[str]) -> list[str]:
    """The options that build only the programs with these roots, since linking takes most of the time."""
    with suppress(OSError, ValueError, KeyError):
        command = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
        told = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        targets = {target["src_path"]: target for package in told["packages"] for target in package["targets"]}
        chosen = (targets[str(Path(told["workspace_root"], group))] for group in groups)
        kinds = ((each["kind"][0], each["name"]) for each in chosen)
        named = ("bin", "test", "example", "bench")
        return sorted({f"--{kind}={name}" if kind in named else "--lib" for kind, name in kinds})
    return ["--tests"]


class _Reading:
    def __init__(self, results: Results, text: str) -> None:
        self._results, self.is_whole, self.adds_up = results, True, True
        targets = list(_TARGET.finditer(text))
        for target, end in zip(targets, [*(each.start() for each in targets[1:]), len(text)], strict=False):
            said, binary = text[target.end() : end], target[2] or target[3]
            starts = list(_START.finditer(said))[: 1 if binary else None]  # doc tests come in several runs
            sources = _sources_of(binary) or [target[1] or Path(binary).name.rpartition("-")[0]] if binary else []
            for start, stop in zip(starts, [*(each.start() for each in starts[1:]), len(said)], strict=False):
                self._read_run(said[start.end() : stop], int(start[1]), sources)
        if not targets and "error: could not compile" in text:
            self.is_whole = False
            for error in reversed(list(_ERROR.finditer(text))):  # a file's first error is the one that stays
                results.add("", error[1], "failed", path=_in_workspace(error[1]), detail=error[0], unloaded=True)

    def _read_run(self, said: str, count: int, sources: list[str]) -> None:
        progress = re.split(r"(?m)^(?:failures|successes):$", said)[0]
        marks = {test[1]: test[2] or "" for test in _TEST.finditer(progress)}
        if len(marks) > count and sources:  # trybuild prints such a line for each of its files
            marks = {name: mark for name, mark in marks.items() if re.fullmatch(r"[\w:#]+", name)}
        totals, outputs = _TOTALS.findall(said), dict(_OUTPUT.findall(said))
        # A test's own output can come between its name and its result, but not into the list of failures.
        listed = said.rpartition("\nfailures:\n")[2].partition("\n\n")[0] if totals else ""
        failed = {name for name in marks if marks[name] == "FAILED" or f"    {name}\n" in f"{listed}\n"}
        if totals:
            self.adds_up &= len(marks) == count == sum(map(int, totals[-1])) and len(failed) == int(totals[-1][1])
        else:
            self.is_whole = False
            if sources and all(marks.values()):  # with several threads, the test that crashed is not named
                self._results.add("", sources[0], "running", detail=said[-2000:], unloaded=True)
        for name, mark in marks.items():
            status = "failed" if name in failed else "skipped" if mark.startswith("ignored") else "passed"
            status = status if totals or mark else "running"
            group, title, file = _place_of(name, sources)
            detail = outputs.get(name, mark) if status != "running" else said[-2000:]
            self._results.add(group, title, status, (group, name), path=_in_workspace(file), detail=detail)


def _place_of(name: str, sources: list[str]) -> tuple[str, str, str]:
    """The group, the name and the file. A doc test's line is left out of its name, since it moves."""
    if doc := re.fullmatch(r"(.+?) - (.*?) ?\(line \d+\)", name):
        return doc[1], f"{doc[2]} (doc)".lstrip(), doc[1]
    root, modules = next(iter(sources), ""), name.split("::")[:-1]
    stems = (PurePosixPath(root).parent.joinpath(*modules[:end]) for end in range(len(modules), 0, -1))
    files = (file for stem in stems for file in (f"{stem}.rs", f"{stem}/mod.rs") if file in sources)
    return root, name, next(files, root)


def _sources_of(binary: str) -> list[str]:
    """The compiler lists them, the crate's root first, and from the top of the workspace, which tells crates apart."""
    with suppress(OSError):
        listed = Path(f"{binary}.d").read_text(errors="replace").partition("\n")[0].partition(": ")[2]
        return [each.replace("\\ ", " ") for each in re.split(r"(?<!\\) ", listed) if each]
    return []


def _in_workspace(file: str) -> str:
    here = Path.cwd()
    return next((str(folder / file) for folder in (here, *here.parents) if (folder / file).is_file()), "")
