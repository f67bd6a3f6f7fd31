"""Where checks run, in the checkout or in a private copy, and which results need not be got twice."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path

from cockpit.base.errors import Stopped
from cockpit.base.messages import tr, translatable
from cockpit.base.records import digest
from cockpit.copies.origin import command_for
from cockpit.copies.private_copy import PrivateCopy, private_copy
from cockpit.evidence.checks import written_text
from cockpit.evidence.checks.ignored_state import IgnoredFiles
from cockpit.evidence.checks.one_check import Outcome, run_check
from cockpit.evidence.checks.result_cache import CachedOutcome, ResultCache
from cockpit.evidence.checks.snapshot_files import is_snapshot_file
from cockpit.evidence.checks.surroundings import environment, files_outside_the_tree
from cockpit.evidence.checks.written_text import Written
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import mask_env_values
from cockpit.git.private_index import NO_HOOKS
from cockpit.git.replacements import Replacement
from cockpit.git.trees import Trees
from cockpit.languages import all_languages
from cockpit.project.paths import Project
from cockpit.project.settings import Check, Settings
from cockpit.rules.event_log import record_event

_BOOKKEEPING_ROOTS = ("cockpit.yaml", "progress.txt", "prd.json", ".agent/", "docs/", "todo/", "tasks/")
_LEAVE_NO_CACHES = {name: value for each in all_languages() for name, value in each.no_cache_environment.items()}
_NOT_CODE = b"\0 not code ) ] }\n"


@dataclass
class Writing:
    """What checks wrote in a copy."""

    files: Written = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    """Those that wrote."""
    failed: list[Check] = field(default_factory=list)


@dataclass
class CheckRunner:
    project: Project
    settings: Settings
    folder: Path
    session: str
    plan_path: str | None
    on_progress: Callable[[str], None]
    should_stop: Callable[[], bool]
    on_replace: Callable[[Replacement], None]
    on_disk: str = ""
    """The tree of the checkout."""
    is_ahead: bool = False
    """The tree that is judged has regenerated files, and the checkout has not."""
    kept_out_of_copies: frozenset[str] = frozenset()
    """Ignored files that came with the change, and so belong in no copy."""
    uncovered: Sequence[str] = ()
    """Files that were ignored until the change."""
    left_out: list[str] = field(default_factory=list)
    """What the last copy had to do without."""
    unfaithful: set[str] = field(default_factory=set)
    """The checks that were seen to fail in a copy where they pass in the checkout."""
    on_failure: Callable[[], None] = lambda: None
    """For a turn: called when a check has failed, before it is known whether that is a fault."""
    _contents: dict[str, str] = field(default_factory=dict)
    _ignored: IgnoredFiles | None = None

    def __post_init__(self) -> None:
        self.trees = Trees(self.project, self.on_replace)
        self.git = self.trees.git
        self.kinds = FileKinds(self.settings)
        self._roots = (*_BOOKKEEPING_ROOTS, f"{self.settings.archive_folder}/")
        self.cache = ResultCache(self.project)
        mask_env_values(self.project)

    def elsewhere(self, project: Project) -> "CheckRunner":
        """For another checkout of the repository, with the same settings and logs."""
        return replace(self, project=project, _contents={}, _ignored=None, kept_out_of_copies=frozenset())

    def begin_round(self, on_disk: str) -> None:
        self.on_disk, self.kept_out_of_copies, self._ignored = on_disk, frozenset(), None
        self.uncovered, self.left_out, self.unfaithful = (), [], set()

    @property
    def ignored(self) -> IgnoredFiles:
        """Listing them walks the whole checkout, so the list is kept until the next check has run."""
        self._ignored = self._ignored or IgnoredFiles(self.project.root, self.uncovered)
        return self._ignored

    def is_bookkeeping(self, path: str) -> bool:
        # The prefix test is only for speed: matching the patterns is slow in a large tree.
        is_usual = path.startswith(self._roots) and self.kinds.of(path) is FileKind.BOOKKEEPING
        return is_usual or path == self.plan_path

    def in_checkout(self, check: Check, *, no_caches: bool = False) -> Outcome:
        """Outside a run, `no_caches` keeps the check from writing into the person's environment."""
        assert not self.project.is_for_turns
        doing = translatable("running {name} in the checkout too") if no_caches else translatable("running {name}")
        self.on_progress(tr(doing, name=check.name))
        moved = check.model_copy(update={"run": command_for(self.project, check.run)})
        return self._timed(check, self._run(moved, self.project.root, _LEAVE_NO_CACHES if no_caches else {}))

    def try_in_copy(self, check: Check, tree: str) -> tuple[Outcome, Written]:
        """In place of a run in the checkout. Also the files of `tree` that it rewrites, and the snapshots it adds."""
        self.on_progress(tr("running {name}", name=check.name))
        with self.copy(tree) as copy:
            outcome = self._after_builds(copy, check)
            listed = Git(copy.root).attempt("ls-files", "-z", "--others", "--exclude-standard").stdout
            added = (path for path in os.fsdecode(listed).split("\0") if is_snapshot_file(self.kinds, path))
            left = written_text.in_copy(copy, (*copy.changed_files(tree), *added))
        written = {path: text for path, text in left.items() if text != written_text.in_tree(self.git, tree, path)}
        outcome = outcome.model_copy(update={"code_from": "replica", "rewrote": tuple(written)})
        self._keep(self._copy_key(check, tree), outcome, self.surroundings(tree))
        return self._timed(check, outcome), written

    def writing(
        self, checks: Sequence[Check], tree: str, paths: Collection[str], until: Written | None = None
    ) -> Writing:
        """What the checks, one after another, write into `paths` in a copy. It ends early if those read as `until`."""
        self.on_progress(tr("finding out what the checks write"))
        found, steps = Writing(), [step for check in checks for step in (*self.builds_before(check), check)]
        with self.copy(tree) as copy:
            before = now = written_text.in_copy(copy, paths)
            for check in (step for index, step in enumerate(steps) if step not in steps[:index]):
                passed, earlier, now = self.run_inside(copy, check).passed, now, written_text.in_copy(copy, paths)
                if now != earlier:
                    found.checks.append(check)
                if not passed:
                    found.failed.append(check)
                if now == until:
                    break
        found.files = {path: text for path, text in now.items() if text != before[path]}
        return found

    def in_copy(
        self,
        check: Check,
        tree: str,
        purpose: str,
        *,
        omit: Collection[str] = (),
        wreck: Collection[str] = (),
        clean: Collection[str] = (),
        reuse: bool = True,
        seconds: float = inf,
    ) -> Outcome:
        """Run on `tree`, without the files in `omit` and with those in `wreck` made unusable.

        The submodules in `clean` lose their uncommitted edits. `seconds` may lower the check's time limit.
        """
        key = self._copy_key(check, tree, omit, wreck, clean)
        kept = self.cache.result(key)
        if reuse and kept and kept.surroundings == self.surroundings(tree) and self._is_trusted(kept):
            return kept.outcome
        self.on_progress(f"{check.name}: {purpose}")
        with self.copy(tree) as copy:
            copy.remove(omit)
            for path in wreck:
                copy.write(path, _NOT_CODE)
            for folder in (copy.root / path for path in clean):
                if folder.resolve().is_relative_to(copy.top.resolve()) and (folder / ".git").is_dir():  # not shared
                    Git(folder).attempt(*NO_HOOKS, "--work-tree=.", "checkout", "--force", "HEAD", "--", ".")
            outcome = self._after_builds(copy, check, seconds)
        if outcome.ending != "timeout" or seconds >= self.settings.limits.check_seconds:
            self._keep(key, outcome, self.surroundings(tree))
        return outcome

    @contextmanager
    def copy(self, tree: str) -> Iterator[PrivateCopy]:
        with private_copy(self.project, self.settings, tree, without=self.kept_out_of_copies) as copy:
            self.left_out = copy.left_out
            yield copy

    def run_inside(self, copy: PrivateCopy, check: Check, seconds: float = inf) -> Outcome:
        moved = check.model_copy(update={"run": copy.command(check.run)})
        outcome = self._run(moved, copy.root, copy.variables, seconds)
        return outcome.model_copy(update={"code_from": copy.code_from()})

    def _after_builds(self, copy: PrivateCopy, check: Check, seconds: float = inf) -> Outcome:
        for build in self.builds_before(check):
            self.run_inside(copy, build)
        return self.run_inside(copy, check, seconds)

    def _timed(self, check: Check, outcome: Outcome) -> Outcome:
        if outcome.ending == "exited" and check in self.settings.checks:
            self.cache.learn(seconds=self.cache.observed.seconds | {check.name: outcome.seconds})
        return outcome

    def _keep(self, key: str, outcome: Outcome, surroundings: str | None) -> None:
        known = {"surroundings": surroundings, "session": self.session, "environment": environment(self.settings)}
        self.cache.keep(key, CachedOutcome(outcome=outcome, **known))

    def _copy_key(self, check: Check, tree: str, *altered: Collection[str]) -> str:
        paths = [(index, sorted(each)) for index, each in enumerate(altered) if each]
        return self._key(check, tree, "copy", paths, sorted(self.kept_out_of_copies))

    def remembered_pass(self, check: Check, tree: str) -> Outcome | None:
        """Only a pass can stand for a run, and only while all that the check could see is what it was."""
        kept = self.cache.result(self._key(check, tree))
        return kept.outcome if kept and kept.outcome.passed and kept.surroundings == self.surroundings(tree) else None

    def remembered_baseline(self, check: Check, tree: str) -> Outcome | None:
        """What the checkout gave when it was at `tree`, to compare with."""
        kept = self.cache.result(self._key(check, tree))
        return kept.outcome if kept and self._is_trusted(kept) else None

    def remember(self, check: Check, tree: str, outcome: Outcome, surroundings: str | None) -> None:
        """With no `surroundings`, the outcome serves as a baseline and never stands for a run."""
        self._keep(self._key(check, tree), outcome, surroundings)

    def carry_over(self, check: Check, base: str, tree: str) -> None:
        """A check that was not due keeps its baseline, which never counts as a pass of the new tree."""
        kept = self.cache.result(self._key(check, base))
        if kept and not self.remembered_baseline(check, tree):
            self.cache.keep(self._key(check, tree), kept.model_copy(update={"surroundings": None}))

    def ran_own_code(self, check: Check, tree: str, outcome: Outcome, whole: Outcome | None = None) -> bool:
        """Where the probe cannot tell, make the copy's source unusable: a run that used it then ends differently.

        `whole` is a run of all the tests, where `outcome` is one of only some.
        """
        if outcome.code_from != "unknown":
            return outcome.code_from != "elsewhere"
        return self.depends_on(FileKind.SOURCE, check, tree, whole or outcome)

    def depends_on(self, kind: FileKind, check: Check, tree: str, outcome: Outcome) -> bool:
        """Whether the check ends differently once the files of that kind are unusable. True if there are none."""
        commands = " ".join(each.run for each in self.settings.checks)
        files = (path for head, path in self._listed(tree, "-r") if head.startswith("100"))
        wreck = [path for path in files if self.kinds.of(path) is kind and path not in commands]
        if not wreck:
            return True
        return _gist(self.in_copy(check, tree, tr("finding out which code runs"), wreck=wreck)) != _gist(outcome)

    def same_content(self, one: str, other: str) -> bool:
        return self._content(one) == self._content(other)

    def surroundings(self, tree: str) -> str:
        """A hash of all that a check on `tree` can see. A linter may read the plan too, so no file is left out."""
        builds = [(check.run, check.cwd) for check in self.settings.checks if check.layer == "build"]
        outside = files_outside_the_tree(self.git, self.ignored)
        return digest(self.git.tree_of(tree), outside, environment(self.settings), builds)

    def _is_trusted(self, kept: CachedOutcome) -> bool:
        """A failure may have been the machine's at the time, so it is believed only in the session that saw it."""
        if kept.session == self.session:
            return kept.outcome.ending == "exited"
        return kept.outcome.passed and kept.environment == environment(self.settings)

    def builds_before(self, check: Check) -> list[Check]:
        checks = self.settings.checks
        earlier = checks[: checks.index(check)] if check in checks else checks
        return [other for other in earlier if other.layer == "build"]

    def _key(self, check: Check, tree: str, *more: object) -> str:
        return digest(check.run, check.cwd, check.report, self._content(tree), *more)

    def _content(self, tree: str) -> str:
        """A hash of the tree without its bookkeeping, so that an accepted tree is the baseline of its commit."""
        if tree not in self._contents:
            # Only folders that may hold some are listed file by file.
            mixed = sorted({path.partition("/")[0] for path in (*self._roots, self.plan_path) if path})
            entries = [each for each in self._listed(tree) if each[1] not in mixed]
            entries += [each for each in self._listed(tree, "-r", "--", *mixed) if not self.is_bookkeeping(each[1])]
            self._contents[tree] = digest([*entries, *self._around(tree)])
        return self._contents[tree]

    def _around(self, tree: str) -> list[tuple[str, str]]:
        """The rest of the checkout, which a project's checks may use: what lies beside each folder above it."""
        levels = range(1, len(Path(self.project.folder).parts) + 1)
        listed = (each for level in levels for each in self._listed(tree, "--", "../" * level))
        return [(head, path) for head, path in listed if path.strip("./")]

    def _listed(self, tree: str, *options: str) -> list[tuple[str, str]]:
        listed = os.fsdecode(self.git.about([tree], "--literal-pathspecs", "ls-tree", "-z", tree, *options))
        return [entry.partition("\t")[::2] for entry in listed.split("\0") if entry]

    def _run(self, check: Check, root: Path, env: dict[str, str], seconds: float = inf) -> Outcome:
        if self.should_stop():
            raise Stopped
        if root == self.project.root:
            self._ignored = None
        self.folder.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"\W+", "-", check.name)[:40]
        log = self.folder / f"{len(list(self.folder.glob('*.log'))) + 1:03}-{name}.log"
        limit = min(seconds, self.settings.limits.check_seconds)
        outcome = run_check(check, root, self.project, log, limit, self.should_stop, env)
        payload = {
            "name": check.name,
            "command": check.run,
            "where": "checkout" if root == self.project.root else "replica",
            "passed": outcome.passed,
            "exit_code": outcome.exit_code,
            "seconds": round(outcome.seconds, 3),
            "failed_tests": [case.id for case in outcome.having("failed")][:20],
            "output": "" if outcome.passed else outcome.tail,
        }
        record_event(self.project, self.session, "check", payload)
        return outcome


def _gist(outcome: Outcome) -> object:
    tests = [(case.id, case.status, re.sub(r"\d+", "", case.cause)) for case in outcome.cases]
    return outcome.exit_code, sorted(tests) or re.sub(r"[\d.]+", "", outcome.tail)
