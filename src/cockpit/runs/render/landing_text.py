"""Everything that will land, for the person's confirmation: commits, code, and cockpit's own files."""

from cockpit.base.markdown import verbatim
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import at_most
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.archive import history_file
from cockpit.project.paths import Project
from cockpit.runs.branch_history import fork_point
from cockpit.runs.commit_message import usual_form
from cockpit.runs.landing_contents import changed_files, completes_its_target, done_task_file
from cockpit.runs.model.state import RunState
from cockpit.runs.obstacles import obstacles
from cockpit.runs.pull_requests import dropped_refusal, remote_of
from cockpit.runs.render.artifacts import archive_folder
from cockpit.runs.render.commit_words import own_message, whole_message
from cockpit.runs.render.record import record_names
from cockpit.runs.render.summary import obstacle_lines

_MOST_LISTED = 500
_MOST_EARLIER = 20


def landing_sections(project: Project, state: RunState) -> dict[str, list[str]]:
    """By heading, its lines."""
    git, kinds = Git(project.root), FileKinds(state.settings)
    planned = {} if state.closed or not (state.head and git.resolve(state.head)) else _closing_files(git, state)
    blocked = obstacles(project, state.head or "", planned)
    closing = _closing_change(project, state, {path: why for path, why in planned.items() if path not in blocked})
    code, outside, own = [], [], {}
    for file in changed_files(git, state):
        line = f"{file.letter} {one_line(file.path, 500)} (+{file.added} -{file.removed})"
        if kinds.of(file.path) is FileKind.BOOKKEEPING or file.path == state.agreement.plan_path:
            own[file.path] = line
        elif kinds.of(file.path) is FileKind.OUTSIDE:
            outside.append(line)
        else:
            code.append(line)
    for path, why in closing.items():
        own[path] = f"{own.get(path, f'+ {one_line(path, 500)}')}: {why}" if why else f"D {one_line(path, 500)}"
    sections = {tr("Commits"): [] if state.in_place else _commits(git, state, closes=bool(closing))}
    sections |= {
        tr("Outside this project"): outside,
        tr("Code"): code,
        tr("cockpit's own files"): list(own.values()),
        tr("Left out"): obstacle_lines(blocked),
    }
    listed = {f"{title} ({len(lines)})": at_most(lines, _MOST_LISTED) for title, lines in sections.items() if lines}
    return listed | ({tr("Other ways to land"): _other_ways(git, state)} if state.can_merge else {})


def landing_markdown(project: Project, state: RunState) -> str:
    sections = landing_sections(project, state).items()
    return "\n\n".join(f"{title}\n{verbatim(chr(10).join(lines))}" for title, lines in sections)


def _closing_change(project: Project, state: RunState, planned: dict[str, str]) -> dict[str, str]:
    """Each path in which the tree differs once those files are written, and why. One that goes has no reason."""
    reasons = {real: why for path, why in planned.items() if (real := project.behind_links(path))}
    if not (reasons and state.head):
        return {}
    trees = Trees(project)
    # Their text is known only after the approval.
    differing = trees.git.compare(state.head, trees.with_files(state.head, dict.fromkeys(reasons, b"\0")))
    changes = {path: reasons.get(path, "") for path in (*reasons, *differing) if path in differing}
    moved = project.behind_links(state.target.path) if state.target.path and done_task_file(state) in planned else None
    is_removed = moved and moved not in changes and trees.git.read(state.head, moved) is not None
    return changes | ({moved: ""} if moved and is_removed else {})


def _closing_files(git: Git, state: RunState) -> dict[str, str]:
    """What is written once the change is approved."""
    files = {f"{archive_folder(state)}/{name}": tr("the record") for name in record_names(state)}
    if files:
        files[history_file(state.settings.archive_folder)] = tr("a line of history")
    plan = state.agreement.plan_path
    if completes_its_target(state) and plan and git.read(state.head or "", plan) is not None:
        files[plan] = tr("marked complete")
    if completes_its_target(state) and state.target.kind == "task":
        files[done_task_file(state)] = tr("the task, moved here")
    return files


def _commits(git: Git, state: RunState, *, closes: bool) -> list[str]:
    start = [f"^{tip}" for tip in (state.base, git.tip(state.opened.start_branch)) if tip]
    listed = git.answer("log", "--reverse", "--format=%h %s", state.head, *start, "--") if state.head else ""
    last = ["+ " + usual_form(own_message(state, "complete"), state.wording).subject] if closes else []
    return [one_line(line, 500) for line in (*listed.split("\n"), *last) if line]


def _other_ways(git: Git, state: RunState) -> list[str]:
    subject = usual_form(whole_message(git, state), state.wording).subject
    lines = [tr("Squashed: {subject}", subject=subject)]
    if places := [each.place for each in state.standing_edits if each.kind == "discard" and each.story is None]:
        kept = tr("What you discarded stays in its story's commit: {places}", places=one_line(", ".join(places), 500))
        lines += [kept, tr("`--merge` and `--pr` take that commit along; `--squash` keeps it out.")]
    if (remote := remote_of(git, state)) and state.base:
        lines += [refusal] if (refusal := dropped_refusal(git, state)) else _pushed(git, state, remote)
    return lines


def _pushed(git: Git, state: RunState, remote: str) -> list[str]:
    lines = [tr("A pull request pushes {branch} to {remote}.", branch=state.branch, remote=remote)]
    there = git.resolve(f"refs/remotes/{remote}/{state.opened.start_branch}")
    known = [f"^{there}"] if there else ["--not", f"--remotes={remote}"]
    if unpushed := git.fields("log", "-z", "--format=%h %s", fork_point(git, state), *known, "--"):
        lines.append(trn("{count} earlier commit goes with it.", "{count} earlier commits go with it.", len(unpushed)))
        lines += at_most([f"  {one_line(each, 500)}" for each in unpushed], _MOST_EARLIER)
    return lines
