"""Follow the outermost suite of unittest, whichever runner and result class it is given, Django's among them."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from .forking import serve
from .results import Results, is_wanted
from .trial import Trial, asked_trial

_FIXTURE = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.*)\)")
_EVENTS = ("startTest", "addSuccess", "addError", "addFailure", "addSkip", "addExpectedFailure", "addUnexpectedSuccess")
__unittest = True  # unittest then leaves these frames out of the tracebacks that it prints


def attach(module: Any) -> None:
    # A suite that has its own `run`, as Django's parallel one does, is still called.
    module.BaseTestSuite.__call__ = _followed(module.BaseTestSuite.__call__)
    module.TestSuite.run = _followed(module.TestSuite.run)


def _followed(run: Callable[..., object]) -> Callable[..., object]:
    def followed(suite: object, result: Any, *more: object, **named: object) -> object:
        if not is_wanted() or not hasattr(result, "__dict__"):
            return run(suite, result, *more, **named)
        trial = asked_trial()
        results, has_returned = Results(), False
        is_served = trial is not None and serve(trial, results)
        suite, how = _for_trial(trial, suite, result, run) if trial else (suite, run)
        listener = _Listener(suite, results, trial)
        events = (*_EVENTS, "addSubTest", "stopTest")
        own = {event: vars(result).get(event) for event in events if hasattr(result, event)}
        for event in own:
            setattr(result, event, listener.before(event, getattr(result, event)))
        try:
            returned, has_returned = how(suite, result, *more, **named), True
            return returned
        finally:
            for event, method in own.items():
                setattr(result, event, method) if method else delattr(result, event)
            listener.end(was_stopped=not has_returned or getattr(result, "shouldStop", False))
            if is_served:
                os._exit(0)

    return followed


def _for_trial(
    trial: Trial, suite: object, result: Any, run: Callable[..., object]
) -> tuple[object, Callable[..., object]]:
    """The tests that it asks for, in one process, and how to run them."""
    result.failfast = trial.bails
    if trial.only is None and not hasattr(suite, "subsuites"):
        return suite, run
    tests, plain = list(_tests_in(suite)), sys.modules["unittest.suite"].TestSuite
    return plain(tests[index] for index in trial.chosen([_names(test) for test in tests])), plain.run


class _Listener:
    """Its methods have the names of the events of a `TestResult`."""

    def __init__(self, suite: object, results: Results, trial: Trial | None) -> None:
        self._results, self._trial = results, trial
        self._unrun: set[tuple[str, str]] = set()
        with suppress(Exception):
            self._unrun.update(map(_names, _tests_in(suite)))
        self._runs: dict[tuple[str, str], int] = {}
        self._failed: set[object] = set()
        self._subtests = count(1)

    def before(self, event: str, method: Callable[..., object]) -> Callable[..., object]:
        def listen(*arguments: object, **named: object) -> object:
            with suppress(Exception):  # an odd test or error must not end the run
                getattr(self, event)(*arguments, **named)
            return method(*arguments, **named)

        return listen

    def end(self, *, was_stopped: bool) -> None:
        self._results.end(stopped_early=was_stopped and bool(self._unrun))

    def startTest(self, test: Any) -> None:
        self._runs[_names(test)] = self._runs.get(_names(test), 0) + 1
        self._add(test, "running")
        if self._trial:
            self._trial.announce(*_names(test))

    def stopTest(self, test: Any) -> None:
        if self._trial:
            self._trial.announce("", "")

    def addSuccess(self, test: Any) -> None:
        self._add(test, "passed")

    def addError(self, test: Any, err: Any) -> None:
        self._add(test, "failed", unloaded=not _names(test)[0], **_described(err))

    addFailure = addError

    def addSkip(self, test: Any, reason: object) -> None:
        fixture = _FIXTURE.fullmatch(test.id())
        if _is_subtest(test):  # after which its test gets no event of its own
            self._add(test.test_case, "passed")
        elif fixture:
            for group, name in [each for each in self._unrun if f"{each[0]}.".startswith(f"{fixture[2]}.")]:
                self._unrun.remove((group, name))
                self._results.add(group, name, "skipped", message=str(reason))
        else:
            self._add(test, "skipped", message=str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._add(test, "skipped", message="expected failure")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._add(test, "failed", message="unexpected success")

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is not None:
            group, name = _names(test)
            # The mark for "no message" becomes a message when Django sends a subtest between processes.
            label = re.sub(r"\[<object object at \w+>\]", "", subtest.id()[len(test.id()) :]).strip()
            label = re.sub(r"^[(\[]([^\]]*)[)\]]$", r"\1", label)
            self._results.add(group, f"{name}[{label}]", "failed", next(self._subtests), parent=name, **_described(err))
            self._add(test, "failed", **_described(err))

    def _add(self, test: Any, status: str, **more: object) -> None:
        """Of a failure and then an error in `tearDown`, the first says more."""
        names = _names(test)
        key = names, self._runs.get(names)
        self._unrun.discard(names)
        if key not in self._failed and not _is_subtest(test):
            self._results.add(names[0], names[1], status, key, **more)
        if status == "failed":
            self._failed.add(key)


def _is_subtest(test: object) -> bool:
    return type(test).__name__ == "_SubTest"


def _tests_in(suite: Any) -> Iterator[object]:
    """Without iterating over a suite, which may use it up."""
    members = getattr(suite, "subsuites", None) or getattr(suite, "_tests", None)
    if isinstance(members, list):
        for member in members:
            yield from _tests_in(member)
    elif hasattr(suite, "id"):
        yield suite


def _names(test: Any) -> tuple[str, str]:
    """The group and the name, as pytest would give them. What stands for a module or a class has no group."""
    kind, whole = type(test), str(test.id())
    group = f"{kind.__module__}.{kind.__qualname__}"
    fixture = _FIXTURE.fullmatch(whole)
    if fixture:
        return ("", fixture[2]) if fixture[1] == "setUp" else (fixture[2], whole.partition(" ")[0])
    if not whole.startswith(f"{group}."):  # a doctest, say
        return whole.rpartition(".")[0] or group, whole
    name = whole[len(group) + 1 :]
    if kind.__module__ == "unittest.loader":
        return "", name
    script = os.path.basename(getattr(sys.modules["__main__"], "__file__", None) or "__main__")
    return re.sub(r"^__main__\b", lambda _: os.path.splitext(script)[0], group), name


def _described(error: Any) -> dict[str, str]:
    report = traceback.TracebackException(*error)
    report.stack[:] = [frame for frame in report.stack if not re.search(r"/unittest/\w+\.py$", frame.filename)]
    message = "".join(report.format_exception_only())
    if message.startswith("ImportError: Failed to import test module"):  # the real error comes last
        message = message.strip().rpartition("\n")[2]
    return {"message": message, "detail": "".join(report.format())}
