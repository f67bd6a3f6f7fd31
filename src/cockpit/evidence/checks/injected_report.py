"""Get each test's result from a command that asks for no report: lead its runners to `reporters/`, and read them."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.records import Record
from cockpit.evidence.checks.junit import ReportedTest, Status, explained, numbered, read_report, without_root
from cockpit.evidence.checks.reporters.results import FOLDER_VARIABLE

_REPORTERS = Path(__file__).with_name("reporters")
_WRAPPED = ("go", "cargo", "ctest")
_QUOTED_OR_ASSIGNED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<![^\s;&|(])(PYTHONPATH|NODE_OPTIONS)=(?=\S)""")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")


def with_reporters(command: str, variables: Mapping[str, str], folder: Path) -> tuple[str, dict[str, str]]:
    """The command, and what to change of its `variables`, so that its runners leave their results in `folder`."""
    preload = json.dumps(str(_REPORTERS / "node.cjs"), ensure_ascii=False)
    first = {"PYTHONPATH": f"{_REPORTERS / 'python'}:", "NODE_OPTIONS": f"--require {preload} "}
    changed = {name: text + variables[name] if variables.get(name) else text[:-1] for name, text in first.items()}
    path = variables.get("PATH", os.defpath)
    wrappers = [str(_REPORTERS / "bin" / name) for name in _WRAPPED if shutil.which(name, path=path)]
    changed |= {"PATH": ":".join([*wrappers, path]), "COCKPIT_PYTHON": sys.executable, FOLDER_VARIABLE: str(folder)}
    # `PYTHONPATH=src python -m unittest` would otherwise lose them.
    return _QUOTED_OR_ASSIGNED.sub(lambda it: it[0] + shlex.quote(first[it[1]]) if it[1] else it[0], command), changed


class _Line(Record):
    key: str = ""
    group: str = ""
    name: str = ""
    status: Status | Literal["running", "withdrawn"] = "withdrawn"
    message: str = ""
    detail: str = ""
    path: str = ""
    parent: str = ""
    unloaded: bool = False
    stopped_early: bool | None = None
    """Only in the last line, which a runner that crashes does not write."""
    keeps_files_apart: bool = False


@dataclass(frozen=True)
class InjectedReport:
    runs: int = 0
    """How often a runner started."""
    cases: tuple[ReportedTest, ...] = ()
    stopped_early: bool = False
    keeps_files_apart: bool = False


def read_injected(folder: Path, root: Path, *, succeeded: bool) -> InjectedReport:
    """A report that cannot be read counts as none, since nobody promised it."""
    with suppress(ValueError, OSError, CockpitError):
        runs = [_read_run(file, root) for file in sorted(folder.glob("*.jsonl"))]
        cases: list[ReportedTest] = []
        for run in runs:
            # A command that succeeds may have tried its runner again.
            retried = {case.id for case in run.cases if succeeded and case.status == "passed"}
            cases = [c for c in cases if c.status != "failed" or (c.parent or c.id) not in retried] + list(run.cases)
        are_apart = bool(runs) and all(run.keeps_files_apart for run in runs)
        return InjectedReport(len(runs), numbered(cases), any(run.stopped_early for run in runs), are_apart)
    return InjectedReport()


def _read_run(file: Path, root: Path) -> InjectedReport:
    lines = [_Line.model_validate(json.loads(text)) for text in file.read_bytes().split(b"\n")[:-1]]
    ends = [line.stopped_early for line in lines if line.stopped_early is not None]
    last = [line for line in {line.key: line for line in lines}.values() if line.status != "withdrawn"]
    stopped_early = not ends or ends[-1] or any(line.status == "running" for line in last)
    if (junit := Path(f"{file}.xml")).exists():
        return InjectedReport(1, read_report([junit], root), stopped_early)
    are_apart = any(line.keeps_files_apart for line in lines)
    return InjectedReport(1, tuple(_case(line, root) for line in last), stopped_early, are_apart)


def _case(line: _Line, root: Path) -> ReportedTest:
    def clean(text: str) -> str:
        return without_root(printable(text.encode(errors="replace").decode()), root)

    group, name, parent = (_ADDRESS.sub("0x", clean(text)) for text in (line.group, line.name, line.parent))
    case = ReportedTest(
        id=" > ".join(filter(None, (group, name))),
        name=name,
        group=group,
        status=line.status if line.status in ("passed", "skipped") else "failed",
        path=clean(line.path) or ("./" if line.path else ""),
        parent=parent and f"{group} > {parent}",
        did_not_load=line.unloaded,
    )
    message = tr("the runner ended before this had a result") if line.status == "running" else clean(line.message)
    return explained(case, message, clean(line.detail))
