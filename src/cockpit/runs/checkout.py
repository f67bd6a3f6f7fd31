"""The files of a run's checkout: what is work and what is cockpit's own, and how they are put back."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.path_patterns import matches
from cockpit.base.secrets import credentials_in, mask_credentials
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import trusted_commit
from cockpit.git.replacements import Replacement
from cockpit.git.saved_commits import PREFIX
from cockpit.git.stale_locks import taking_locks
from cockpit.git.trees import Trees
from cockpit.project.find_checkout import is_outside
from cockpit.project.own_writes import own_writes
from cockpit.project.paths import HARNESS_DIR, PLANS_DIR, SETTINGS_FILE, TODO_DIR, Project
from cockpit.project.settings import Settings
from cockpit.runs.model.entries import Target

OTHER_PROJECTS_TASKS = f"**/{TODO_DIR}/*/**/*.md"
_OF_OTHER_PROJECTS = f"{SETTINGS_FILE} .agent/ {OTHER_PROJECTS_TASKS} **/{PLANS_DIR}/*.md **/{PLANS_DIR}/*prd*.json"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


@dataclass(frozen=True)
class Snapshot:
    disk: str
    """The files as they are."""
    work: str
    """The same without cockpit's own writes and what the checks generate."""


class RunCheckout:
    def __init__(
        self,
        project: Project,
        run: str,
        *,
        in_place: bool = False,
        on_replace: Callable[[Replacement], None] = lambda replacement: None,
    ) -> None:
        self.project, self.run, self.in_place = project, run, in_place
        self.trees, self.git = Trees(project, on_replace), Git(project.root)
        self.found_message = f"What was there\n\nCockpit-Run: {run}\n"

    def snapshot(self, head: str, generated: Collection[str] = ()) -> Snapshot:
        disk = self.trees.snapshot()
        ours = self._ours(self.git.changed_paths(head, disk), generated)
        return Snapshot(disk, self.trees.overlay(disk, head, ours) if ours else disk)

    def touched(self, then: str, now: str, generated: Collection[str] = ()) -> list[str]:
        """What others changed between two snapshots."""
        changed = self.git.changed_paths(then, now)
        ours = self._ours(changed, generated)
        return [path for path in changed if path not in ours]

    def save(self, name: str, tree: str, parents: Iterable[str | None] = ()) -> str:
        """Keep `tree` under `refs/cockpit/RUN/`. Gives the revision that holds it."""
        return self.trees.save_by_content(f"{self.run}/{name}", tree, [self.git.head(), *parents]).revision

    def replace(self, disk: str, wanted: str, name: str) -> None:
        """Turn the files into `wanted`, with a saved copy of what they were, of which the person is told."""
        self.trees.replace(disk, wanted, f"{self.run}/{name}", trusted_commit(self.project))

    def set_work(self, snapshot: Snapshot, work: str, name: str) -> None:
        """Turn the work into `work`, and leave cockpit's own writes as they are."""
        self.replace(snapshot.disk, self.trees.with_changes(work, snapshot.work, snapshot.disk), name)

    def point(self, branch: str, commit: str) -> None:
        """Put the run's own `branch` at `commit`, and switch to it. In place, git stays as it is."""
        if not self.in_place:
            self.stage(commit)  # first, since where HEAD is tells a resumed run whether this was done
            if not self.is_at(branch, commit):
                self.move_branch(branch, commit)
                self._put_head(branch, commit)

    def switch(self, branch: str | None, commit: str) -> None:
        """Put HEAD on `branch`, which is at `commit`, or else on the bare commit. No branch and no file moves."""
        self.stage(commit)
        if not self.is_at(branch, commit):
            self._put_head(branch, commit)

    def _put_head(self, branch: str | None, commit: str) -> None:
        with taking_locks(self.project, "HEAD"):
            if branch:
                self.git.run("symbolic-ref", "-m", "cockpit", "HEAD", f"refs/heads/{branch}")
            else:
                self.git.run("update-ref", "-m", "cockpit", "--no-deref", "HEAD", commit)

    def is_at(self, branch: str | None, commit: str | None) -> bool:
        return (self.git.branch(), self.git.head()) == (branch, commit)

    def move_branch(self, branch: str, commit: str) -> None:
        """Commits that this takes off the branch are saved."""
        ref, tip = f"refs/heads/{branch}", self.git.tip(branch)
        if tip and not self.git.is_ancestor(tip, commit):
            self.save("commits", self.git.tree_of(tip), [tip])
        with taking_locks(self.project, "HEAD", ref):
            self.git.run("update-ref", "--create-reflog", "-m", "cockpit", ref, commit, tip or "")

    def fast_forward_branch(self, branch: str, commit: str) -> bool:
        """False if it has gained commits that this would take off it."""
        ref, tip = f"refs/heads/{branch}", self.git.tip(branch)
        if not (tip and self.git.is_ancestor(tip, commit)):
            return False
        with taking_locks(self.project, "HEAD", ref):
            self.git.run("update-ref", "-m", "cockpit", ref, commit, tip)
        return True

    def stage(self, tree: str) -> None:
        """Set the user's index. What was staged may be nowhere on disk, so it is saved."""
        if self.git.attempt("diff-index", "--cached", "--quiet", "HEAD", "--").returncode:
            staged = self.trees.staged()
            if staged and staged != self.git.tree_of(tree):
                saved, others = self.save("staged", staged), (tree, self.git.head() or tree, self.trees.snapshot())
                if files := self.trees.held_only_by(staged, *others):
                    self.trees.on_replace(Replacement(kind="staged", files=tuple(files), saved=saved))
        with taking_locks(self.project, "index"):
            self.git.run("read-tree", "--reset", tree)

    def own_commit(self, parent: str, tree: str, message: str) -> str:
        """A commit of process files, or `parent` if they are as they were. It moves no branch."""
        if self.in_place:
            ref = f"{PREFIX}{self.run}/snapshot-{parent[:8]}-{tree[:8]}"
            return self.trees.save(ref, tree, message, [parent]).commit
        tree = self._without_credentials(parent, tree)
        return parent if tree == self.git.tree_of(parent) else self.commit(parent, tree, message)

    def commit(
        self, parent: str, tree: str, message: str, author: Mapping[str, str] | None = None, merged: str = ""
    ) -> str:
        """In the user's name, and signed if theirs are. It runs no hook and moves no branch."""
        signed = ["-S"] if self.git.answer("config", "--bool", "commit.gpgSign") == "true" else []
        text = message.encode(errors="replace")
        parents = ("-p", parent, "-p", merged) if merged else ("-p", parent)
        return self.git.run("commit-tree", *signed, *parents, tree, stdin=text, env=author)

    def _without_credentials(self, parent: str, tree: str) -> str:
        """A credential that the person typed into a process file stays on disk, and out of the commit."""
        masked = {}
        for file in Change(self.git, parent, tree).files:
            old, new = ((side and side.text) or "" for side in (file.old, file.new))
            if credentials_in(new) - credentials_in(old):
                masked[file.path] = mask_credentials(new).encode(errors="replace")
        return self.trees.with_files(tree, masked)

    def _ours(self, paths: list[str], generated: Collection[str]) -> set[str]:
        own = own_writes(self.project) if paths else set()
        return {path for path in paths if path in own or path in generated or path.startswith(f"{HARNESS_DIR}/")}


def is_process_file(path: str, target: Target) -> bool:
    """Settings, plans, tasks and rules: left uncommitted, they do not make the tree dirty."""
    if is_outside(path):
        return matches(_OF_OTHER_PROJECTS, path)
    is_document = path.startswith((f"{TODO_DIR}/", f"{PLANS_DIR}/")) and path.endswith((".md", ".json"))
    return is_document or path.startswith(".agent/") or path in (SETTINGS_FILE, target.path, *target.companions)


def generated_by_checks(project: Project, settings: Settings) -> Collection[str]:
    from cockpit.evidence.examiner import Examiner  # here, so that a reader of the run does not load it

    return Examiner(project, settings, project.checkout_dir).generated()


def uncommitted_work(project: Project, target: Target, generated: Collection[str] = ()) -> list[str]:
    git = Git(project.root)
    staged = git.paths("diff-index", "--cached", "-z", "--name-only", "HEAD", "--")
    changed = {*staged, *git.changed_paths(git.head() or "HEAD", Trees(project).snapshot())}
    return sorted(path for path in changed if not is_process_file(path, target) and path not in generated)


def require_no_git_operation(project: Project) -> None:
    for marker, operation in _OPERATIONS.items():
        if (project.require_git() / marker).exists():
            raise CockpitError(tr("a git {operation} is under way; finish or abort it first", operation=operation))
