"""Run cockpit in a forked process that SIGKILLs itself at each point where it has not died yet, and resume it.

The points are the durable writes, and the middle and the end of each git command that writes. git dies for real too:
at its first write, with its lock taken, inside a hook, or half way through the files that it writes.
"""

import json
import os
import re
import resource
import shutil
import signal
import traceback
from collections import Counter
from itertools import pairwise
from pathlib import Path

import psutil

from cockpit.git.gateway import Git
from cockpit.runs import runner
from cockpit.runs.steps import commits, pull_request, worktree_setup

# A resumed run writes these again, so their number says nothing of how far it has come.
_REPEATABLE = {"Resumed", "Started", "Called", "Returned", "Worked", "Arranged", "Committing", "Withdrawn", "Asked"}
_REPEATABLE |= {"Left", "Rebased", "Classed", "Replaced", "ProofStarted", "ProofDropped", "ProofUndone"}
_HOOKS = {
    "git commit": ("pre-commit", "reference-transaction", "post-commit"),
    "git merge": ("pre-merge-commit", "reference-transaction"),
    "git fast-forward": ("reference-transaction", "post-merge"),
    "git fetch": ("reference-transaction",),
    "git update-ref --stdin": ("reference-transaction",),
}
_MANY_FILES = ("git fast-forward", "git worktree")
_TORN_BYTES = 150  # room for a ref, and for the beginning of a file


class Unharmed:
    """The same verbs, with nothing killed."""

    def __init__(self, shop):
        self.shop = shop

    def do(self, action, *, yes=False):
        action()

    def insist(self, action):
        """After a crash the person gives the same command again."""
        action()

    def resume(self, *, yes=False):
        self.do(lambda: self.shop.resume(yes=yes), yes=yes)

    def settle(self):
        self.do(self.shop.settle)

    def unpark(self):
        self.do(lambda: runner.unpark(self.shop.project))


class Killer(Unharmed):
    """`by_kind` kills once for each kind of point, and `only` is a pattern for the kinds.

    With a `stride` only every nth point is fatal, from `offset`.
    """

    def __init__(self, shop, *, by_kind=False, only="", passed=None, stride=1, offset=0):
        super().__init__(shop)
        self.by_kind, self.passed = by_kind, [] if passed is None else passed
        self.only, self.stride, self.offset, self.kills = only, stride, offset, 0
        self._report, self._counts = shop.outside / "points", Counter()

    def do(self, action, *, yes=False):
        step = action
        while self.is_killed_in(step):
            self.kills += 1
            step = action if self.shop.state is None else lambda: self.shop.resume(yes=yes)

    def insist(self, action):
        while self.is_killed_in(action):
            self.kills += 1

    def is_killed_in(self, action):
        self._report.write_text("")
        if (child := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                self._arm()
                action()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.passed += self._report.read_text().splitlines()
        assert ending in (0, -signal.SIGKILL), f"it failed after {self.passed[-3:]}"
        return bool(ending)

    def _arm(self):
        fsync, attempt, supervise, rmtree = os.fsync, Git.attempt, commits.supervise, shutil.rmtree

        def after_fsync(descriptor):
            fsync(descriptor)
            path = _path_of(descriptor)
            if (name := self._write_name(path)) and self._is_fatal(name):
                _die()

        def around_attempt(git, *args, **options):
            name = _git_write(args, options.get("env") or {})
            return self._around(name and f"git {name}", lambda *first: attempt(git, *first, *args, **options))

        def around_commit(argv, **options):
            return self._around("git commit", lambda *first: supervise([argv[0], *first, *argv[1:]], **options))

        def around_setup(argv, **options):
            return self._around("setup", lambda: supervise(argv, **options))

        def after_push(argv, **options):
            finished = supervise(argv, **options)
            return _die() if self._is_fatal("after git push") else finished

        def in_rmtree(folder, **options):
            if (name := _removal_name(Path(folder))) and self._is_fatal(f"half way through removing {name}"):
                for path in sorted(filter(Path.is_file, Path(folder).rglob("*")))[::2]:
                    path.unlink()
                _die()
            rmtree(folder, **options)

        os.fsync, Git.attempt, commits.supervise = after_fsync, around_attempt, around_commit
        pull_request.supervise = after_push
        worktree_setup.supervise, shutil.rmtree = around_setup, in_rmtree

    def _around(self, name, call):
        if name is None:
            return call()
        if self._is_fatal(f"in {name}"):
            _die_writing(call, room=0)
        if name == "git fast-forward" and self._is_fatal(f"in a file of {name}"):
            _die_writing(call, room=_TORN_BYTES)
        if name in _MANY_FILES and self._is_fatal(f"between the files of {name}"):
            attributes = self.shop.outside / "attributes"
            attributes.write_text("src/* filter=fatal\n")
            call("-c", f"core.attributesFile={attributes}", "-c", f"filter.fatal.smudge=kill -9 -{os.getpid()}")
            _die()
        for hook in _HOOKS.get(name, ()):
            if self._is_fatal(f"in {hook} of {name}"):
                refs = "refs/cockpit" if "update-ref" in name else "refs/heads"
                call("-c", f"core.hooksPath={self._killing_hook(hook, refs)}")
                _die()
        result = call()
        if self._is_fatal(f"after {name}"):
            _die()
        return result

    def _killing_hook(self, name, refs):
        hook = self.shop.outside / f"hooks-{name}" / name
        shutil.copytree(self.shop.root / ".git/hooks", hook.parent, dirs_exist_ok=True)
        when = f"grep -q {refs} || exit 0" if name == "reference-transaction" else ""
        hook.write_text(f"#!/bin/sh\n{when}\nkill -9 {os.getpid()} $PPID\n")
        hook.chmod(0o755)
        return hook.parent

    def _write_name(self, path):
        if path.name == "journal.jsonl":
            return "entry"
        if path.name == "own-writes.jsonl":
            return "own write"
        if path.name.startswith(".cockpit-") and ".git" not in path.parts:
            return "baton" if ".agent" in path.parts else "draft"
        if path.parent.name in ("queue", "claims"):
            return f"record in {path.parent.name}"
        if path.parent.parent.name == "runs" and not path.with_name("journal.jsonl").exists():
            return "opening entry"
        return None

    def _is_fatal(self, name):
        if not re.search(self.only, name):
            return False
        journals = sorted(self.shop.root.glob(".git/cockpit/runs/*/journal.jsonl"), key=os.path.getmtime)
        entries = [json.loads(line) for line in journals[-1].read_text().splitlines()] if journals else []
        last = entries[-1]["type"] if entries else "nothing"
        if self.by_kind or name == "baton" or (name, last) == ("entry", "Resumed"):
            point = f"{name} {last}" if name == "entry" else name
        else:
            place = f"{entries[0]['name'] if entries else ''} {_progress(entries)} {name}"
            self._counts[place] += 1
            point = f"{place} #{self._counts[place]}"
        if point in self.passed:
            return False
        self.passed.append(point)
        with self._report.open("a") as report:
            report.write(f"{point}\n")
        return len(self.passed) % self.stride == self.offset


def _path_of(descriptor):
    if psutil.LINUX:
        return Path(f"/proc/self/fd/{descriptor}").readlink()
    return next(Path(file.path) for file in psutil.Process().open_files() if file.fd == descriptor)


def _progress(entries):
    entries = [entry for entry in entries if entry["type"] != "Resumed"]
    lasting = [e for e in entries if e["type"] not in _REPEATABLE and not e.get("judgement", {}).get("unavailable")]
    calls = [entry.get("role") for entry in entries if entry["type"] in ("Called", "Returned")]
    built = sum(pair == ("implementer", None) for pair in pairwise(calls))
    active_story_id = next((entry["desk"] for entry in reversed(entries) if entry["type"] == "Arranged"), None)
    return f"{len(lasting)}/{built}/{active_story_id} since {entries[-1]['type'] if entries else 'nothing'}:"


def _git_write(args, env):
    if args[0] == "update-ref" and "--stdin" in args:
        return "update-ref --stdin"
    if "update-ref" in args:
        return "update-ref of a copy" if any(arg.startswith("refs/cockpit/") for arg in args) else "update-ref"
    if "read-tree" in args:
        return "read-tree -u" if "-u" in args else None if "GIT_INDEX_FILE" in env else "read-tree"
    if "symbolic-ref" in args:
        return "symbolic-ref" if "-m" in args else None
    if "merge" in args:
        return "fast-forward" if "--ff-only" in args else None if "--quit" in args else "merge"
    return next(
        (verb for verb in ("reset", "fetch") if verb in args), "worktree" if args[:2] == ("worktree", "add") else None
    )


def _removal_name(folder):
    if folder.name.startswith(".removing-"):
        return "a worktree"
    return {"worktrees": "a worktree's git folder"}.get(folder.parent.name, "logs" if folder.name == "calls" else None)


def _die_writing(call, room):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # SIGXFSZ gives git no chance to clean up
    call()
    _die()


def _die():
    os.kill(os.getpid(), signal.SIGKILL)
