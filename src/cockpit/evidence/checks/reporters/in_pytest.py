"""A plug-in for pytest. Its names for tests are those of pytest's JUnit report."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from .results import Results, is_wanted


def attach(module: Any) -> None:
    """`PYTEST_PLUGINS` would end any pytest that is started with another `PYTHONPATH`."""
    create = module.PytestPluginManager.__init__

    def create_and_register(manager: Any, *more: object, **named: object) -> None:
        create(manager, *more, **named)
        if is_wanted():
            manager.register(_Plugin())

    module.PytestPluginManager.__init__ = create_and_register


class _Plugin:
    def __init__(self) -> None:
        self._results: Results | None = None
        self._status: dict[str, str] = {}
        self._stopped_early = False

    def pytest_configure(self) -> None:
        self._results = Results() if is_wanted() else None

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report.nodeid, report.outcome, unloaded=report.failed, **_described(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """Also before each rerun, so that the last one counts."""
        self._add(nodeid, "running")

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self._add(report.nodeid, "running")
        elif report.failed or (not is_subtest and (report.when == "call" or report.skipped)):
            if is_subtest and self._results:
                group, name = _names(report.nodeid)
                label = report.head_line.partition(" ")[2]
                self._results.add(group, f"{name}[{label}]", "failed", parent=name, **_described(report))
            if self._status.get(report.nodeid) != "failed":
                self._add(report.nodeid, report.outcome, **_described(report))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._status.get(nodeid) == "running":  # set up only, as with `--setup-only`
            self._add(nodeid, "skipped")

    def pytest_sessionfinish(self, session: Any) -> None:
        ran = sum("::" in nodeid for nodeid in self._status)
        was_stopped = bool(getattr(session, "shouldfail", False) or session.shouldstop)
        self._stopped_early = ran < session.testscollected or (was_stopped and not ran)

    def pytest_unconfigure(self) -> None:
        if self._results:
            self._results.end(stopped_early=self._stopped_early)

    def _add(self, nodeid: str, status: str, **more: object) -> None:
        self._status[nodeid] = status
        if self._results:
            group, name = _names(nodeid)
            self._results.add(group, name, status, nodeid, **more)


def _names(nodeid: str) -> tuple[str, str]:
    address, bracket, parameters = nodeid.partition("[")
    file, *inner = address.split("::")
    *groups, name = [re.sub(r"\.py$", "", file.replace("/", ".")), *inner]
    return ".".join(groups), name + bracket + parameters


def _described(report: Any) -> dict[str, str]:
    if isinstance(report.longrepr, tuple):
        return {"message": str(report.longrepr[2])}
    message = ""
    with suppress(AttributeError):
        message = report.longrepr.reprcrash.message
    return {"message": message, "detail": str(report.longrepr or "")}
