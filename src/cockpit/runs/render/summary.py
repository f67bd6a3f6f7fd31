"""How a run came out, and what to do next."""

import shlex
from pathlib import Path

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask_credentials
from cockpit.evidence.line_report import MOST_NAMED, quoted_lines
from cockpit.evidence.report import line_marks, marks_line
from cockpit.git.gateway import Git
from cockpit.project.archive import is_archived
from cockpit.project.find_checkout import to_top
from cockpit.project.paths import Project
from cockpit.runs.model.role_use import RoleUse, use_by_role
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES, archive_folder
from cockpit.runs.render.audit_text import spared_lines
from cockpit.runs.render.ledger_text import open_block
from cockpit.runs.render.phrases import cost, duration, stage_label, status_word
from cockpit.runs.render.run_proof import proof_of_run
from cockpit.runs.render.run_words import role_name

_LISTED_FILES = 20
_LISTED_REPLACEMENTS = 4


def summary_text(project: Project, state: RunState) -> str:
    head = f"{stage_label(state.stage)}: {one_line(state.target.title)} ({duration(state.seconds)})"
    outcome, steps = [head, *outcome_lines(project, state)], [*next_steps(state), *_what_stays(project, state)]
    blocks = (outcome, open_block(state), left_out_lines(state), replacement_lines(state), steps)
    return mask_credentials("\n\n".join("\n".join(block) for block in blocks if block))


def left_out_lines(state: RunState) -> list[str]:
    text = translatable("What cockpit would write in {file} fails `{check}`, so it is left out.")
    failing = [tr(text, file=one_line(path), check=check) for path, check in state.landing.left_out.items()]
    return [*failing, *obstacle_lines(state.landing.obstacles)]


def obstacle_lines(obstacles: dict[str, str]) -> list[str]:
    text = translatable("{obstacle} stands in the way of {file}, so that is left out.")
    return [tr(text, obstacle=one_line(obstacle), file=one_line(path)) for path, obstacle in obstacles.items()]


def _what_stays(project: Project, state: RunState) -> list[str]:
    if not (state.landing.merged_head and state.opened.worktree):
        return []
    if (project.top_of(state.opened.root) / ".git").exists():
        text = translatable("Its worktree stays, since it is in use or holds work of yours: {folder}")
        return [tr(text, folder=state.opened.root)]
    return [tr("The evidence: cockpit report --run {run}", run=state.id)]


def replacement_lines(state: RunState) -> list[str]:
    """The last few things that left the disk, each with the command that brings it back."""
    lines = [line for each in state.replaced[-_LISTED_REPLACEMENTS:] for line in each.lines]
    if len(state.replaced) > _LISTED_REPLACEMENTS:
        lines.append(tr("`cockpit attempts` lists what was replaced before that."))
    return lines


def outcome_lines(project: Project, state: RunState, *, with_files: bool = True) -> list[str]:
    lines = []
    for story in state.stories.values():
        facts = status_word(state, story)
        if story.attempts:
            tries = trn("{count} attempt", "{count} attempts", len(story.attempts))
            facts += f", {tries}: {', '.join(attempt.agent for attempt in story.attempts)}"
        proof = story.last.judged.judgement.proof if story.last and story.last.judged else None
        if counts := ", ".join(label for _, label in line_marks(proof)):
            facts += f"; {counts}"
        lines.append(f"- {one_line(f'{story.id} {story.story.title}')} ({facts})")
    if len(state.accepted) > 1 and (marks := line_marks(proof_of_run(Git(project.root), state))):
        lines.append("- " + tr("In all: {marks}", marks=marks_line(marks)))
    for agent, spent in state.spending.items():
        calls = trn("{count} call", "{count} calls", spent.calls)
        lines.append(f"- {agent}: {', '.join(filter(None, (calls, cost([spent]))))}")
    if roles := ", ".join(role_text(role, used) for role, used in use_by_role(state).items()):
        lines.append("- " + tr("Calls by role: {roles}", roles=roles))
    lines += [f"- {line}" for line in spared_lines(state)]
    if with_files and (files := changed_files(project, state)):
        more = f" (+{len(files) - _LISTED_FILES})" if len(files) > _LISTED_FILES else ""
        lines.append("- " + tr("Files: {files}", files=", ".join(files[:_LISTED_FILES]) + more))
    return lines


def role_text(role: str, used: RoleUse) -> str:
    """Tokens that no program reported are never shown as zero."""
    if used.tokens is None:
        return f"{role_name(role)} {used.calls}"
    count = tr("at least {amount}", amount=f"{used.tokens:,}") if used.uncounted else f"{used.tokens:,}"
    return f"{role_name(role)} {used.calls} ({tr('{count} tokens', count=count)})"


def unproven_lines(project: Project, state: RunState) -> list[str]:
    proof = proof_of_run(Git(project.root), state)
    return quoted_lines(proof.lines, MOST_NAMED).split("\n") if proof and proof.unproven else []


def changed_files(project: Project, state: RunState) -> list[str]:
    if not (state.base and state.head):
        return []
    git = Git(project.root)
    listed = git.attempt("diff-tree", "-r", "-z", "--name-only", state.base, state.head).stdout
    paths = map(git.from_top, filter(None, listed.decode(errors="replace").split("\0")))
    return [path for path in paths if not is_archived(path, state.settings.archive_folder)]


def how_to_read(state: RunState) -> str:
    """What the run made. In place it has no branch, and a plain `git diff` would leave out its new files."""
    if state.flow is Flow.REVIEW:
        file = f"{archive_folder(state)}/{FILES[Stage.ANALYZE]}"
        if state.settings.archive == "none":
            return tr("Read the analysis: cockpit report --full")
        if state.in_place or state.merged_into:
            return tr("The analysis is in {file}", file=file)
        return tr(
            "Read the analysis: git show {file}",
            file=shlex.quote(f"{state.branch}:{to_top(state.opened.folder, file)}"),
        )
    base = (state.base or "")[:10]
    if state.in_place:
        return tr("Read it: git diff {range}", range=f"{base} {(state.head or '')[:10]}")
    return tr("Read it: git diff {range}", range=shlex.quote(f"{state.opened.start_branch or base}...{state.branch}"))


def next_steps(state: RunState) -> list[str]:
    start = state.opened.start_branch
    analysis = [how_to_read(state)] if state.flow is Flow.REVIEW and state.stage is Stage.DONE else []
    if state.in_place and state.closed:
        return analysis or ([tr("The work is in your files, uncommitted.")] if state.head else [])
    if state.stage is Stage.ABORT:
        kept = tr("Accepted stories are on {branch}.", branch=state.branch) if state.accepted else ""
        saved = tr("All other work is saved under refs/cockpit/{run}/.", run=state.id) if state.head else ""
        return [text for text in (kept, saved) if text]
    if state.stage is not Stage.DONE:
        return []
    if state.merged_into:
        return [tr("Merged into {branch}.", branch=state.merged_into), *analysis]
    if state.landing.pr_url and state.landing.pr_head == state.head:
        return [tr("Pull request: {url}", url=state.landing.pr_url), *analysis]
    steps = [] if state.reviewed else [tr("Unreviewed: no person has read this change.")]
    steps.append(how_to_read(state))
    top = Path(state.opened.root.removesuffix(state.opened.folder))
    command = f"cockpit --run {shlex.quote(top.name)}" if state.opened.worktree else "cockpit"
    ways = [
        tr("Merge it: {command} approve --merge", command=command),
        tr("`--squash` lands one commit, and `--pr` opens a pull request."),
    ]
    return [*steps, *ways] if start else steps
