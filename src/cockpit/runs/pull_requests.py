"""What a pull request needs: `gh`, a login and a remote; and a body that GitHub takes and does not act on."""

import os
import re
import shutil
import subprocess

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.runs.branch_history import dropped_commits
from cockpit.runs.model.state import RunState

MOST_CHARACTERS = 65_536
NO_PROMPTS = {"GH_PROMPT_DISABLED": "1", "GIT_TERMINAL_PROMPT": "0"}
_GH_SECONDS = 120


def remote_of(git: Git, state: RunState) -> str | None:
    """Where `git push` would send the starting branch."""
    known, start = git.run("remote").split(), state.opened.start_branch
    keys = (f"branch.{start}.pushRemote", "remote.pushDefault", f"branch.{start}.remote")
    names = [*(git.answer("config", "--get", key) for key in keys), "origin", *(known if len(known) == 1 else ())]
    return next((name for name in names if name in known), None)


def require_ready(project: Project, state: RunState) -> str:
    """The remote. It is asked before anything is recorded or pushed."""
    if (remote := remote_of(Git(project.root), state)) is None:
        raise CockpitError(tr("there is no remote to push to; add one with `git remote add origin URL`, and try again"))
    if refusal := dropped_refusal(Git(project.root), state):
        raise CockpitError(refusal)
    if not shutil.which("gh"):
        raise CockpitError(tr("`gh` is not installed; get it from https://cli.github.com, and try again"))
    # It also fails for a stale login to some other host, and then names the one that works.
    is_fine, said = gh(project, "auth", "status")
    if not is_fine and "Logged in to" not in said:
        raise CockpitError(tr("`gh` is not logged in; run `gh auth login`, and try again"))
    return remote


def dropped_refusal(git: Git, state: RunState) -> str | None:
    """A push would publish what the person has taken off the starting branch."""
    if not (dropped := dropped_commits(git, state)):
        return None
    text = translatable(
        "{start} no longer holds commits that a pull request would push: {commits}. "
        "Use `--merge` or `--squash`, which leave them out, or rebase {branch} onto {start} and push it yourself."
    )
    commits = mask(one_line("; ".join(dropped), 300))
    return tr(text, start=state.opened.start_branch, commits=commits, branch=state.branch)


def gh(project: Project, *arguments: str, body: str = "") -> tuple[bool, str]:
    """Whether it succeeded, and what it printed."""
    try:
        done = subprocess.run(
            ["gh", *arguments],
            cwd=project.root,
            input=body.encode(errors="replace"),
            capture_output=True,
            env=os.environ | NO_PROMPTS,
            timeout=_GH_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False, tr("it did not finish within {seconds:g} seconds", seconds=_GH_SECONDS)
    return not done.returncode, mask(printable((done.stderr + done.stdout).decode(errors="replace"))).strip()


def as_body(report: str) -> str:
    """It mentions nobody and closes no issue. What does not fit is cut off between two blocks."""
    from cockpit.runs.render.commit_words import CLOSES_AN_ISSUE  # here, since a decision does without it

    text = CLOSES_AN_ISSUE.sub(lambda word: f"{word[0][0]}\u200b{word[0][1:]}", re.sub(r"@(?=\w)", "@\u200b", report))
    if len(text.encode(errors="replace")) <= MOST_CHARACTERS:  # in bytes, however GitHub counts
        return text
    note = tr("The report is cut here, at GitHub's size limit. `cockpit report` gives all of it.")
    kept, size, end, fence, depth = text.split("\n"), len(note.encode()) + 3, 0, "", 0
    for index, line in enumerate(kept):
        if (size := size + len(line.encode(errors="replace")) + 1) > MOST_CHARACTERS:
            break
        if fence:
            fence = "" if line.strip() == fence else fence
        else:
            fence = found[1] if (found := re.match(r"\s*(`{3,})", line)) else ""
            depth += line.startswith("<details>") - line.startswith("</details>")
        end = end if fence or depth else index + 1
    return "\n".join(kept[:end]).rstrip() + f"\n\n{note}\n"
