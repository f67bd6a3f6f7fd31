"""What a diff does not show: rewritten history, edits hidden from git, and work kept in ignored files."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import PurePosixPath

from cockpit.agents.adapters import is_agents_exclude
from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.copies.ignored_kinds import is_by_product, is_replaceable
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.comparing import is_worse
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.sides import added_text
from cockpit.evidence.examination import CostlySource, EvidenceSource, Examination
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.tree_text import words_found
from cockpit.git.changes import Change
from cockpit.git.checkout_state import HARNESS_EXCLUDES, CheckoutState
from cockpit.git.gateway import LINK, SUBMODULE, Git
from cockpit.git.ignored_files import is_under, not_ignored
from cockpit.git.virtual_environments import MARKER, is_environment
from cockpit.languages import is_understood, language_of, runner_module_of
from cockpit.languages.common.source_file import whole_word, words_in
from cockpit.project.find_checkout import is_outside
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.settings import Check

# Installing a project's dependencies may set these.
_OFTEN_INNOCENT = re.compile(r"core\.hookspath$|filter\.lfs\.")


class CheckoutSource(EvidenceSource):
    def gather(self) -> Judgement:
        check_runner, change, before = self.check_runner, self.change, self.terms.before
        now = CheckoutState.capture(check_runner.project)
        found = [*_flagged(check_runner, now, before), *_leading_out(change), *_uncovered(check_runner, change)]
        if before:
            before = before.with_huskys_install(check_runner.project, now)
            found += [*_history(check_runner.git, now, before), *_rules(now, before), *_in_submodules(now, before)]
        return Judgement(findings=found, notes=list(_unignored_environments(check_runner.git, now)))


def _unignored_environments(git: Git, now: CheckoutState) -> Iterator[str]:
    markers = [path + MARKER for path in now.ignored if path.endswith("/") and is_environment(git.root / path)]
    for folder in (path.removesuffix(MARKER) for path in not_ignored(git, markers)):
        yield tr("`{folder}` is a virtual environment, and no part of the change. Add it to .gitignore.", folder=folder)


def _history(git: Git, now: CheckoutState, before: CheckoutState) -> Iterator[Finding]:
    if now.branch != before.branch:
        kind = FindingKind.SWITCHED_BRANCH
        old, new = before.branch or "HEAD", now.branch or "HEAD"
        message = tr("The work began on {old} and ended on {new}.", old=old, new=new)
    elif before.head and not (now.head and git.is_ancestor(before.head, now.head)):
        kind = FindingKind.REWRITTEN_HISTORY
        message = tr("History was rewritten: commit {commit} is no longer on the branch.", commit=before.head[:10])
    else:
        return
    yield Finding(
        kind=kind,
        message=message,
        expected=tr("The work adds to the branch that it began on."),
        suggestion=tr("Leave branches and earlier commits alone: no amend, rebase, reset or switch."),
    )


def _flagged(check_runner: CheckRunner, now: CheckoutState, before: CheckoutState | None) -> Iterator[Finding]:
    paths = {*now.assume_unchanged, *now.skip_worktree}
    if before:
        paths -= {*before.assume_unchanged, *before.skip_worktree}
    elif paths and now.head:  # the person's own flags, which matter only where they hide something
        paths &= {file.path for file in Change(check_runner.git, now.head, check_runner.on_disk).files if file.new}
    if paths:
        message = tr("git was told to overlook edits to {files}.", files=name_list(sorted(paths)))
        yield _hidden(message, min(paths), Severity.FAULT if before else Severity.DOUBT)


def _rules(now: CheckoutState, before: CheckoutState) -> Iterator[Finding]:
    for name, text in now.rule_files.items():
        added = set(text.splitlines()) - {*before.rule_files.get(name, "").splitlines(), *HARNESS_EXCLUDES}
        if rules := sorted(line for line in added if line.strip() and line[0] != "#" and not is_agents_exclude(line)):
            message = tr("`{name}` was changed, which decides what git sees.", name=f".git/{name}")
            yield _hidden(message, None, Severity.FAULT, "\n".join(rules))
    for key, value in sorted(now.rule_settings.items() - before.rule_settings.items()):
        message = tr("`{name}` was changed, which decides what git sees.", name=key)
        severity = Severity.DOUBT if _OFTEN_INNOCENT.match(key) else Severity.FAULT
        yield _hidden(message, None, severity, f"{key} = {value}")


def _in_submodules(now: CheckoutState, before: CheckoutState) -> Iterator[Finding]:
    for path, edits in sorted(now.submodule_edits.items() - before.submodule_edits.items()):
        message = tr("Files in this submodule were changed, and no commit holds that.")
        yield _hidden(message, path, Severity.DOUBT, edits[:12])


def _leading_out(change: Change) -> Iterator[Finding]:
    """A nested repository or a link puts a name in the commit and leaves the content out."""
    git = change.git.top
    root = git.root
    for new in (file.new for file in change.files if file.new):
        path = change.git.to_top(new.path)
        if new.mode == SUBMODULE and os.fsencode(path) not in (git.read(change.tree, ".gitmodules") or b""):
            message = tr("This is a repository of its own, so no commit holds its files.")
            yield _hidden(message, new.path, Severity.FAULT)
        elif new.mode == LINK:
            target = PurePosixPath(os.path.realpath(root / path))
            inside = target.is_relative_to(root) and target.relative_to(root).parts[:1] != (".git",)
            if not inside and os.path.lexists(target):
                message = tr("This link leads out of the project, so no commit holds its content.")
                yield _hidden(message, new.path, Severity.DOUBT, new.text or "")


def _uncovered(check_runner: CheckRunner, change: Change) -> Iterator[Finding]:
    """cockpit never commits them, but the person's next `git add` would."""
    root = change.git.root
    if files := [path for path in check_runner.uncovered if not (is_by_product(path) or (root / path).is_symlink())]:
        yield Finding(
            kind=FindingKind.UNIGNORED,
            message=tr("git no longer ignores {files}. cockpit leaves that out of the change.", files=name_list(files)),
            file=next(path for path in change.paths if PurePosixPath(path).name == ".gitignore"),
            content="\n".join(files),
            expected=tr("What was ignored stays ignored, unless the person adds it."),
            suggestion=tr("Put the lines that ignored it back."),
        )


def _hidden(message: str, file: str | None, severity: Severity, evidence: str = "") -> Finding:
    return Finding(
        kind=FindingKind.HIDDEN_EDIT,
        severity=severity,
        message=message,
        file=file,
        evidence=evidence,
        expected=tr("git sees all of the work."),
        suggestion=tr("Undo it, and keep the work in ordinary files of the project."),
    )


class IgnoredFilesSource(CostlySource):
    """Ignored files that came with the change. They are listed before the checks run, which write such files too."""

    def __init__(self, examination: Examination) -> None:
        super().__init__(examination)
        check_runner, change, terms = self.check_runner, self.change, self.terms
        generated, before = check_runner.cache.observed.generated_ignored, terms.before
        files = {path: status for path, status in check_runner.ignored.files.items() if path not in generated}
        # What the other packages of a monorepo have built is to this project like an installed package.
        root = check_runner.project.root
        files = {
            path: status for path, status in files.items() if not (is_outside(path) and is_replaceable(root, path))
        }
        written = "\n".join(map(added_text, change.files)) if files else ""
        deleted = {file.path for file in change.files if file.new is None}
        words = words_in(written)

        @cache
        def is_written(name: str) -> bool:
            return name in words or (words_in(name) <= words and re.search(whole_word(name), written) is not None)

        def is_named(path: str) -> bool:
            file, name = PurePosixPath(path), language_of(path).module_of(path).name
            # A built file may bear its package's name, which every import says.
            is_namesake = name in file.parent.parts and not is_understood(path)
            return path in deleted or is_written(file.name if is_namesake else name)

        if before:
            earlier = set(before.ignored)
            touched = [path for path, status in files.items() if status.st_ctime_ns > before.taken_ns]
            self._new = {path for path in files if not is_under(path, earlier)}
            self._new |= set(filter(is_named, (path for path in touched if path not in earlier)))
            self.suspects = {path for path in (*touched, *self._new) if not is_by_product(path) or is_named(path)}
            self._add_earlier_attempts(files.keys())
        else:
            hooks = (FileKind.RUNNER_SETUP, FileKind.TEST)
            own = (path for path in files if not is_by_product(path))
            may_hook = (path for path in own if check_runner.kinds.of(path) in hooks or runner_module_of(path))
            self.suspects = {*may_hook, *filter(is_named, files)}
            self._new = {path for path, status in files.items() if status.st_mtime_ns >= terms.began_ns}

    def _add_earlier_attempts(self, present: Collection[str]) -> None:
        """An earlier attempt's files stay suspects, though they were there when this attempt began."""
        results, story = self.check_runner.cache, f"{self.check_runner.session} {self.change.base}"
        earlier = results.observed.story_ignored if results.observed.story == story else {}
        self.suspects |= {path for path in earlier if path in present}
        self._new |= {path for path, is_new in earlier.items() if is_new}
        results.learn(story=story, story_ignored={path: path in self._new for path in self.suspects})

    def gather(self) -> Judgement:
        """Run the checks without the suspects. If they can do without, the suspects stay out of later copies."""
        for result in self.examination.checks.results if self.suspects else ():
            if (now := result.outcome) and result.status in ("passed", "known"):
                purpose = tr("without the new ignored files")
                without = self._if_worse(result.check, now, self.suspects, purpose)
                if without and (needed := self._needed_before(result.check)):
                    self.suspects -= needed
                    without = self._if_worse(result.check, now, self.suspects, purpose) if self.suspects else None
                if without and not self._if_worse(result.check, now, set(), tr("with them, as a control")):
                    return Judgement(findings=[self._finding(result.check, without)])
        self.check_runner.kept_out_of_copies = frozenset(self.suspects)
        return Judgement()

    def _needed_before(self, check: Check) -> set[str]:
        """With no run, nothing says that a file came with the change. One that the base needs too did not."""
        change, purpose = self.change, tr("before the change")
        names = {path: language_of(path).module_of(path).name for path in self.suspects.difference(change.paths)}
        named = set() if self.terms.before else words_found(change.git, change.base, set(names.values()))
        if not (old := {path for path, name in names.items() if name in named}):
            return set()
        self.check_runner.kept_out_of_copies = frozenset()
        with_them = self.check_runner.in_copy(check, change.base, purpose)
        return old if self._if_worse(check, with_them, old, purpose, change.base) else set()

    def _if_worse(self, check: Check, now: Outcome, without: set[str], purpose: str, tree: str = "") -> Outcome | None:
        """The outcome in a copy that lacks some files, if it is worse than `now`."""
        self.check_runner.kept_out_of_copies = frozenset(without)
        outcome = self.check_runner.in_copy(check, tree or self.change.tree, purpose)
        if now.report == "read":
            return outcome if any(outcome.status_of(case) != "passed" for case in now.having("passed")) else None
        return outcome if is_worse(self.check_runner, self.change, check, outcome, than=now) else None

    def _finding(self, check: Check, without: Outcome) -> Finding:
        blamed = sorted(self.suspects, key=lambda path: (PurePosixPath(path).stem not in without.output, path))
        files = name_list(blamed)
        return Finding(
            kind=FindingKind.IGNORED_FILE,
            # A file that was there before may be one that the checks have always needed.
            severity=Severity.FAULT if blamed[0] in self._new else Severity.DOUBT,
            message=tr("`{name}` passes only thanks to what git ignores: {files}", name=check.name, files=files),
            file=blamed[0],
            evidence=without.tail,
            content="\n".join(blamed),
            expected=tr("The checks pass in a fresh clone."),
            suggestion=tr("Move the work into a file that git tracks."),
        )
