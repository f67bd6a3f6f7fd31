"""Collect the tests once, and fork for each mutant. The fork's functions get the code that is now on disk."""

from __future__ import annotations

import gc
import json
import os
import select
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType

from .results import Results
from .trial import CAN_SERVE, REPLIES, REQUESTS, Trial

_CANNOT = 113


def serve(trial: Trial, results: Results) -> bool:
    """False where no serving is asked for. Else it returns only in forks, which run the trial's tests and exit."""
    if not trial.serves:
        with open(os.path.join(trial.folder, CAN_SERVE), "a") as offer:
            offer.write("yes\n" if threading.active_count() == 1 else "no\n")  # a fork has no other threads
        return False
    loaded = _LoadedCode(trial.files)
    gc.freeze()
    requests, replies = (os.open(os.path.join(trial.folder, name), os.O_RDWR) for name in (REQUESTS, REPLIES))
    os.write(replies, b"ready\n")
    for line in os.fdopen(requests, "rb", closefd=False):
        with open(line[:-1], "rb") as file:
            request = json.load(file)
        ended, held_open = os.pipe()
        child = os.fork()
        if not child:
            os.setpgid(0, 0)
            if request["at_load"] or not all(map(loaded.refresh, request["changed"])):
                os._exit(_CANNOT)
            trial.take(request)
            results.begin_in(request["results"])
            return True
        os.close(held_open)
        os.write(replies, _wait_for(child, ended, request["seconds"]))
    os._exit(0)


def _wait_for(child: int, ended: int, seconds: float) -> bytes:
    waiting = select.poll()
    waiting.register(ended)
    has_ended = bool(waiting.poll(seconds * 1000))
    os.close(ended)
    if has_ended and hasattr(os, "waitid"):
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    with suppress(OSError):  # with all that it has started
        os.killpg(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    return b"timeout\n" if not has_ended else b"cannot\n" if status >> 8 == _CANNOT else b"done\n"


class _LoadedCode:
    def __init__(self, files: list[str]) -> None:
        by_name: dict[str, list[FunctionType]] = defaultdict(list)
        for each in gc.get_objects():
            if type(each) is FunctionType:
                by_name[each.__code__.co_filename].append(each)
        self._functions: dict[str, list[FunctionType]] = defaultdict(list)
        for name, functions in by_name.items():
            self._functions[os.path.realpath(name)] += functions
        self._codes = {path: _codes_in(path) for path in files if path in self._functions}

    def refresh(self, path: str) -> bool:
        """False if a function cannot take its new code, as when an import hook has rewritten it."""
        if path not in self._codes:
            return True
        try:
            old, new = self._codes[path], _codes_in(path)
            replacements = {code: new[key] for key, code in old.items() if new.get(key, code) != code}
            places = {(code.co_firstlineno, code.co_name) for code in replacements}
            known = set(old.values())
            for function in self._functions[path]:
                code = function.__code__
                if (code.co_firstlineno, code.co_name) in places and code not in known:
                    return False
                function.__code__ = replacements.get(code, code)
        except (SyntaxError, ValueError):
            return False
        return True


def _codes_in(path: str) -> dict[tuple[int, str, int], CodeType]:
    """By line and name, and by order among those that share both."""
    with open(path, "rb") as file:
        module = compile(file.read(), path, "exec", dont_inherit=True)
    seen: Counter[tuple[int, str]] = Counter()
    found = {}
    for code in _inside(module):
        seen[code.co_firstlineno, code.co_name] += 1
        found[code.co_firstlineno, code.co_name, seen[code.co_firstlineno, code.co_name]] = code
    return found


def _inside(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _inside(each)
