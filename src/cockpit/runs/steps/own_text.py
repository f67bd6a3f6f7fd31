"""cockpit's own text is held to the project's checks too. What fails them is formatted, or else it does not land."""

import shlex
from collections.abc import Collection, Mapping, Sequence

from cockpit.base.messages import tr
from cockpit.evidence.checks.rounds import is_due
from cockpit.evidence.checks.written_text import with_written
from cockpit.git.changes import Change
from cockpit.plans.progress import without_own_entries
from cockpit.project.own_writes import own_writes, write_own
from cockpit.project.settings import Check
from cockpit.runs.model import entries as e
from cockpit.runs.obstacles import obstacles
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.message_hook import own_commit

_PRETTIER = "node_modules/.bin/prettier"


def passing_tree(
    context: StepContext, tree: str, bare: str, together: Sequence[Collection[str]] = (), only: Collection[str] = ()
) -> str:
    """`tree`, with as much of cockpit's text as passes the checks, or `only` those. `bare` has none of that text.

    The paths of each group in `together` stay or go as one.
    """
    runner = context.examiner.check_runner
    runner.begin_round(tree)
    for check in context.state.settings.checks:
        change = Change(context.git, bare, tree)
        if not (change.paths and is_due(check, change)) or (only and check.name not in only):
            continue

        def passes(candidate: str, check: Check = check, *, reuse: bool = True) -> bool:
            return runner.in_copy(check, candidate, tr("with cockpit's own files"), reuse=reuse).passed

        # Once more before anything goes, since the check may be flaky.
        if passes(tree) or not passes(bare) or passes(tree, reuse=False):
            continue
        if (tidy := formatted(context, tree, change.paths)) != tree and passes(tidy):
            tree = tidy
            continue
        grouped = {path for group in together for path in group}
        kept = context.git.tree_of(bare)
        for group in (*([path] for path in change.paths if path not in grouped), *together):
            if (more := context.trees.overlay(kept, tidy, group)) != kept and passes(more):
                kept = more
        context.record(e.LeftOut(files=tuple(context.git.compare(kept, tidy)), check=check.name))
        tree = kept
    return tree


def writable(context: StepContext, tree: str, paths: Collection[str]) -> list[str]:
    """Those that cockpit can write without replacing anything. The person is told of the others."""
    blocked = obstacles(context.project, tree, paths)
    for path, obstacle in blocked.items():
        if context.state.landing.obstacles.get(path) != obstacle:
            context.record(e.LeftOut(files=(path,), obstacle=obstacle))
    return [path for path in paths if path not in blocked]


def formatted(context: StepContext, tree: str, paths: Collection[str]) -> str:
    """`tree`, with those files as the project's own prettier writes them in a private copy, if it has one."""
    if not (context.project.root / _PRETTIER).exists():
        return tree
    present = [path for path in paths if context.git.read(tree, path) is not None]
    run = shlex.join([_PRETTIER, "--write", "--ignore-unknown", *(f"./{path}" for path in present)])
    written = (
        context.examiner.check_runner.writing([Check(name="prettier", run=run)], tree, present) if present else None
    )
    return with_written(context.trees, tree, written.files) if written else tree


def mend_progress_files(context: StepContext, verified: e.Verified) -> bool:
    """Where a final check fails only on the ticks or the log's entries, which no agent may change. True if it did."""
    git, state = context.git, context.state
    said = "\n".join(f"{each.file} {each.evidence}" for each in verified.judgement.findings)
    failed = [check.name for check in verified.judgement.checks if check.status == "failed"]
    named = [path for path in context.progress_files if path in said and git.read(context.head, path) is not None]
    if not (failed and named):
        return False
    bare = context.trees.with_files(context.head, _without_progress(context, named))
    tree = passing_tree(context, git.tree_of(context.head), bare, only=failed)
    if not (paths := git.changed_paths(context.head, tree)):
        return False
    commit = own_commit(context, context.head, tree, "tidy the records of")
    edited = own_writes(context.project) & git.compare(state.expected or tree, context.trees.snapshot()).keys()
    for path in set(paths) - edited:
        write_own(context.project, path, git.as_checked_out(tree, path))
    context.record_based(commit)
    return True


def _without_progress(context: StepContext, paths: Sequence[str]) -> Mapping[str, bytes]:
    git, contents = context.git, {}
    for path in paths:
        if path == context.progress_log:
            contents[path] = without_own_entries(
                git.read(context.head, path) or b"", git.read(context.state.base or "", path) or b""
            )
        else:  # as the person last approved it
            approved = git.answer(
                "rev-list", "-1", "--invert-grep", "--grep=^Cockpit-Story: ", context.head, "--", path
            )
            contents[path] = git.read(approved or context.head, path) or b""
    return contents
