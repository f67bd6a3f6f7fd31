"""A plug-in for pytest. Its names for tests are those of pytest's JUnit report."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from .forking import serve
from .results import Results, is_wanted
from .trial import Trial, asked_trial


def attach(module: Any) -> None:
    """`PYTEST_PLUGINS` would end any pytest that is started with another `PYTHONPATH`."""
    create = module.PytestPluginManager.__init__

    def create_and_register(manager: Any, *more: object, **named: object) -> None:
        create(manager, *more, **named)
        if is_wanted():
            trial = asked_trial()
            manager.register(_TrialPlugin(trial) if trial else _Plugin())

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


def _hook(**options: bool) -> Callable[[Any], Any]:
    """As `pytest.hookimpl`, which cannot be imported yet."""

    def with_options(method: Any) -> Any:
        method.pytest_impl = options
        return method

    return with_options


class _TrialPlugin(_Plugin):
    """Runs only the tests that a trial asks for, in one process and without measuring coverage."""

    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self._trial = trial

    @_hook(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = []
        yield

    @_hook(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        vars(config.option).update(numprocesses=0, dist="no", tx=[], tbstyle="no", reruns=0, looponfail=False)
        yield

    def pytest_ignore_collect(self, collection_path: Any, config: Any) -> bool | None:
        if self._trial.only is None or collection_path.suffix != ".py" or collection_path.name == "__init__.py":
            return None
        module = _names(os.path.relpath(collection_path, config.rootpath))[1]
        return None if any(f"{group}.".startswith(f"{module}.") for group, _ in self._trial.only) else True

    @_hook(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        names = [_names(item.nodeid) for item in session.items]
        is_served = self._results is not None and serve(self._trial, self._results)
        try:
            self._run(session, [session.items[index] for index in self._trial.chosen(names)])
        finally:
            if is_served:
                self.pytest_unconfigure()
                os._exit(0)
        return True

    def pytest_sessionfinish(self, session: Any) -> None:
        """Else a command that starts pytest twice would end where nothing was chosen."""
        if session.exitstatus == 5 and self._trial.only is not None:
            session.exitstatus = 0

    def _run(self, session: Any, items: list[Any]) -> None:
        for item, following in zip(items, [*items[1:], None]):  # noqa: B905
            self._trial.announce(*_names(item.nodeid))
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldstop or (self._trial.bails and self._status.get(item.nodeid) == "failed"):
                self._stopped_early = following is not None
                with suppress(Exception):
                    session._setupstate.teardown_exact(None)
                break
        self._trial.announce("", "")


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
