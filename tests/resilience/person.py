"""A person who goes on working in the checkout of a run, and who knows what they did."""

import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass

from cockpit.runs import runner
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Topic
from cockpit.runs.opening import opening_for
from cockpit.runs.worktrees.pruning import leftovers
from tests.support import plain_git_environment

ACTS = ("edit", "add", "commit", "switch", "note", "task", "commit on main")
OWN_FILE = "src/own.py"


@dataclass(frozen=True)
class Writing:
    act: str
    path: str
    line: str
    in_attempt: bool
    """An agent was writing too, so nobody can know whose it is."""


class Person:
    """Acts once at every `stride`th step, a step being a kind of journal entry or of check in a stage.

    The acts go round from `seed`, so that the seeds 0 to 6 between them do each act at each step.
    """

    def __init__(self, shop, seed, stride=1):
        self.shop, self.seed, self.stride = shop, seed, stride
        self.steps, self.writings, self.commits = [], [], []
        self._random, self._state = random.Random(seed), None
        self._in_attempt, self._left = False, None

    def see_through(self, target, flow, *, abort_after=None):
        """Answers each question as one who wants to keep their work. Gives the last state."""
        shop, opened = self.shop, opening_for(self.shop.project, target, flow)
        for _ in range(60):
            attendance = runner.RunOptions(on_entry=self._at_entry, on_progress=self._at_step)
            state, opened = runner.run(shop.project, opened, attendance).state, None
            self.assert_nothing_lost()
            if state.closed:
                break
            if abort_after is not None and len(self.steps) >= abort_after:
                shop.person.halt("abort")
            else:
                self._answer(state)
        assert state.closed, state.question
        for each in leftovers(shop.project, 0):
            each.remove()
        shop.git("-c", "gc.reflogExpire=now", "-c", "gc.reflogExpireUnreachable=now", "gc", "-q", "--prune=now")
        self.assert_nothing_lost()
        return state

    def assert_nothing_lost(self):
        shop = self.shop
        branches = shop.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        held = {branch: set(shop.git("rev-list", branch).split()) for branch in branches}
        # A merged run's branch is removed, and main then has its commits.
        assert [each for each in self.commits if each[1] not in held.get(each[0], held["main"])] == []
        committed = self._git("grep", "-h", "^MINE_", *branches).stdout.split("\n")
        for each in self.writings:
            file = shop.root / each.path
            if not (file.exists() and each.line in file.read_text()):
                assert each.act not in ("note", "task"), each
                assert each.line in committed or (each.in_attempt and self._comes_back(each)), each
            assert each.act not in ("note", "task") or each.line not in committed, each

    def _comes_back(self, writing):
        told = (each for each in self.shop.state.replaced if writing.path in each.files)
        return any(writing.line in self.shop.git("show", f"{each.saved}:{writing.path}") for each in told)

    def _answer(self, state):
        shop, question = self.shop, state.question
        if left := re.match(r"The checkout has left (\S+)\. ", question.summary):
            shop.git("switch", "-q", left[1])
            self._left = None
        elif self._left:
            shop.git("switch", "-q", self._left)
            self._left = None
        elif question.topic is Topic.EDITED and question.summary.startswith("Commit, stash or undo"):
            self._commit(*{each.path for each in self.writings if each.act in ("edit", "add")} & self._dirty())
            shop.person.retry()
        elif question.topic in (Topic.CONFIRM, Topic.PLAN, Topic.REVIEW):
            if not shop.person.look_again():
                shop.person.approve(merge=question.topic is Topic.REVIEW)
        else:
            assert question.topic is Topic.EDITED, question
            shop.person.retry()

    def _at_entry(self, entry):
        if isinstance(entry, e.Started | e.Worked):
            self._in_attempt = isinstance(entry, e.Started)
        if isinstance(entry, e.Committing | e.Committed):  # a hook may be what writes
            self._in_attempt = isinstance(entry, e.Committing)
        self._at_step(f"{type(entry).__name__} {getattr(entry, 'role', '')}")

    def _at_step(self, name):
        state = self.shop.state
        step = (state.stage, name, Counter(story.status for story in state.stories.values())["accepted"])
        if step in self.steps or state.closed or not name or name.startswith(("Resumed", "Withdrawn")):
            return
        self.steps.append(step)
        turn, rest = divmod(len(self.steps) + self.seed, self.stride)
        if not rest and not self._left:
            self._act(ACTS[turn % len(ACTS)], state)

    def _act(self, act, state):
        shop, number = self.shop, len(self.writings)
        branch = shop.git("branch", "--show-current")
        path = {"edit": OWN_FILE, "note": f"NOTES-{number}.md", "task": f"todo/pending/step9{number}_idea.md"}.get(
            act, f"src/mine_{number}.py"
        )
        if act == "switch":
            shop.git("switch", "-qc", f"side-{number}")
            self._left = branch
        elif act == "commit on main" and branch != "main":
            self._commit_elsewhere(path, f"MINE_{number} = 1")
            return
        writing = Writing(act, path, f"MINE_{number} = {self._random.randrange(100)}", self._in_attempt)
        shop.write({path: (shop.read(path) if act == "edit" else "") + f"{writing.line}\n"})
        self.writings.append(writing)
        if act in ("commit", "switch", "commit on main"):
            self._commit(path)

    def _commit(self, *paths):
        self.shop.git("add", "--", *paths)
        self.shop.git("commit", "-qm", "Mine", "--", *paths)
        self.commits.append((self.shop.git("branch", "--show-current"), self.shop.git("rev-parse", "HEAD")))

    def _commit_elsewhere(self, path, line):
        """As a pull or another worktree would."""
        index = {"GIT_INDEX_FILE": str(self.shop.outside / "index")}
        blob = self._git("hash-object", "-w", "--stdin", input=f"{line}\n").stdout.strip()
        self._git("read-tree", "main", env=index)
        self._git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=index)
        commit = self.shop.git(
            "commit-tree", "-p", "main", "-m", "Mine", self._git("write-tree", env=index).stdout[:-1]
        )
        self.shop.git("branch", "-f", "main", commit)
        self.commits.append(("main", commit))
        self.writings.append(Writing("commit", path, line, False))

    def _dirty(self):
        return {line[3:] for line in self._git("status", "--porcelain", "-uall").stdout.splitlines()}

    def _git(self, *args, env=None, **options):
        env = plain_git_environment() | (env or {})
        return subprocess.run(["git", *args], cwd=self.shop.root, env=env, capture_output=True, text=True, **options)
