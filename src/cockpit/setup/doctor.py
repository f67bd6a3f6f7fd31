"""What a project and a machine lack, and how to fix each thing. Runs git, and nothing of the project's."""

import re
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cockpit.agents.access import Access
from cockpit.agents.adapters import adapter_for, all_hooks
from cockpit.agents.launch import describe, missing
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.copies.private_copy import PrivateCopy
from cockpit.copies.slots import cache_folder, folder_for, size_of
from cockpit.git.gateway import OLDEST_GIT, Git
from cockpit.git.read_only import ReadOnlyGit
from cockpit.hooks.status_files import fired_mark, last_fault
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import Agent, Check, Settings, load_settings
from cockpit.runs.checkout import generated_by_checks, is_process_file
from cockpit.runs.model.entries import Target
from cockpit.runs.store import current_run
from cockpit.setup.hook_settings import HookEntry, installed_hooks

Status = Literal["ok", "warning", "problem"]

UNCOMMITTED = "uncommitted"

_LABELS = {
    "repository": translatable("repository"),
    "commit": translatable("commit"),
    UNCOMMITTED: translatable("uncommitted"),
    "identity": translatable("identity"),
    "settings": translatable("settings"),
    "agent": translatable("agent"),
    "check": translatable("check"),
    "checks": translatable("checks"),
    "try": translatable("tried"),
    "login": translatable("login"),
    "copies": translatable("private copies"),
    "hooks": translatable("hooks"),
    "hook-fault": translatable("hooks"),
}
# Where only the shell can tell what will run: its own words, and expansions.
_SHELLS_OWN = re.compile(
    r"cd|\.|:|!|source|export|set|test|true|false|exit|echo|printf|if|for|while|case|exec|eval|command|.*[$`~(\[{;&|].*"
)
_INSTALLERS = {
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "pdm": "pipx install pdm",
    "pipenv": "pipx install pipenv",
    "pnpm": "npm install -g pnpm",
    "yarn": "npm install -g yarn",
    "gotestsum": "go install gotest.tools/gotestsum@latest",
}


@dataclass(frozen=True)
class Diagnosis:
    name: str
    """Stable, and never translated: `git`, `settings`, `agent:NAME`, `check:NAME` and so on."""
    status: Status
    """A problem stops a run; a warning does not."""
    detail: str
    fix: str = ""

    @property
    def label(self) -> str:
        kind, _, which = self.name.partition(":")
        return f"{tr(_LABELS.get(kind, kind))} {which}".rstrip()


def examine(project: Project) -> list[Diagnosis]:
    items = list(_repository(project))
    try:
        settings = load_settings(project)
    except CockpitError as error:
        items.append(Diagnosis("settings", "problem", str(error), tr("correct {file}", file=SETTINGS_FILE)))
    else:
        items.append(_settings(project))
        items += (_agent(project, settings, name, agent) for name, agent in settings.agents.items())
        items += _checks(project, settings)
        with suppress(CockpitError):  # git cannot read the repository, which is listed already
            items += [_copies(project, settings)] if project.git_dir else []
    return [*items, _tmux(), *examine_hooks(project)]


def _install(program: str) -> str:
    manager = "brew install" if sys.platform == "darwin" else "sudo apt install"
    return tr("install it, for example with `{command}`", command=f"{manager} {program}")


def _run(command: str) -> str:
    return tr("run `{command}`", command=command)


def _repository(project: Project) -> Iterator[Diagnosis]:
    if not shutil.which("git"):
        yield Diagnosis("git", "problem", tr("git is not installed"), _install("git"))
        return
    git = Git(project.root)
    yield _git_version(git.run("--version"))
    if project.git_dir is None:
        yield Diagnosis("repository", "problem", tr("this folder is not in a git repository"), _run("git init"))
    elif (refusal := git.attempt("rev-parse", "--git-dir")).returncode:
        cause = refusal.stderr.decode(errors="replace").strip()
        yield Diagnosis("repository", "problem", cause, tr("make `git status` work here"))
    elif head := git.head():
        yield Diagnosis("commit", "ok", f"{git.branch() or 'HEAD'} {head[:7]}")
        with suppress(CockpitError):  # a damaged journal or index, of which `run` says more
            yield from _uncommitted(project)
    else:
        fix = _run('git add -A && git commit --allow-empty -m "Start"')
        yield Diagnosis("commit", "problem", tr("the repository has no commit yet"), fix)
    identities = [git.attempt("var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER")]
    if any(identity.returncode for identity in identities):
        fix = _run('git config --global user.name "Your Name" && git config --global user.email you@example.com')
        yield Diagnosis("identity", "problem", tr("git does not know whose name goes on a commit"), fix)
    else:
        yield Diagnosis("identity", "ok", identities[0].stdout.decode(errors="replace").rsplit(" ", 2)[0])


def _git_version(said: str) -> Diagnosis:
    detail = tr("{version} (cockpit needs {oldest} or later)", version=said, oldest=".".join(map(str, OLDEST_GIT)))
    number = re.search(r"(\d+)\.(\d+)", said)
    if number and (int(number[1]), int(number[2])) < OLDEST_GIT:
        return Diagnosis("git", "problem", detail, tr("upgrade git"))
    return Diagnosis("git", "ok", detail)


def _uncommitted(project: Project) -> Iterator[Diagnosis]:
    """Only a warning, since a run beside or in a worktree can start. An open run's work is no such change."""
    if (journal := current_run(project)) and not journal.state.closed:
        return
    reader, sentence = ReadOnlyGit(project), Target(kind="sentence", title="", text="")
    changed = reader.git.paths("diff-tree", "-r", "-z", "--name-only", "HEAD", reader.disk().tree, "--")
    generated = generated_by_checks(project, load_settings(project))
    if files := [path for path in changed if not (is_process_file(path, sentence) or path in generated)]:
        detail = tr("`cockpit run` needs a clean tree: {files}", files=one_line(", ".join(files)))
        yield Diagnosis(UNCOMMITTED, "warning", detail, tr("commit, stash or ignore them, or add --worktree"))


def _settings(project: Project) -> Diagnosis:
    if not (project.root / SETTINGS_FILE).exists():
        detail = tr("no {file}; the defaults apply", file=SETTINGS_FILE)
        return Diagnosis("settings", "warning", detail, _run("cockpit init"))
    return Diagnosis("settings", "ok", SETTINGS_FILE)


def _agent(project: Project, settings: Settings, name: str, agent: Agent) -> Diagnosis:
    label = f"agent:{name}"
    if outage := missing(project, agent):
        in_use = name in {rung.agent for rung in settings.rungs} | {holder for _, holder in settings.roles}
        detail, fix = outage.detail, tr("correct `agents.{name}` in {file}", name=name, file=SETTINGS_FILE)
        if not agent.command and not agent.wrapper:
            adapter = adapter_for(agent.kind)
            detail = tr("`{program}` is not installed, or not on the PATH", program=adapter.program)
            fix = tr("run `{command}`, or name another agent in {file}", command=adapter.install, file=SETTINGS_FILE)
        return Diagnosis(label, "problem" if in_use else "warning", detail, fix)
    if key := describe(agent, Access.WRITE).billed_key:
        detail = tr("{key} is set, so the key is billed, not a subscription", key=key)
        return Diagnosis(label, "warning", detail, tr("if that is not what you want, run `unset {key}`", key=key))
    if not adapter_for(agent.kind).has_login:
        return Diagnosis(label, "ok", shlex.join(agent.command))
    return Diagnosis(label, "ok", tr("installed; `cockpit doctor --try` tests its login"))


def _checks(project: Project, settings: Settings) -> Iterator[Diagnosis]:
    if not settings.checks:
        fix = tr("add your test command under `checks` in {file}", file=SETTINGS_FILE)
        if settings.agent_for("reviewer"):
            yield Diagnosis("checks", "warning", tr("no checks: only the reviewer can reject work"), fix)
        else:
            yield Diagnosis("checks", "problem", tr("no checks and no reviewer: nothing could reject work"), fix)
    for check in settings.checks:
        label = f"check:{check.name}"
        if lack := _lack(project.root, check):
            yield Diagnosis(label, "problem", *lack)
        else:
            yield Diagnosis(label, "ok", check.run)


def _lack(root: Path, check: Check) -> tuple[str, str] | None:
    """What keeps the check's first command from starting, and the fix."""
    folder = root / check.cwd
    correct = tr("correct the check `{name}` in {file}", name=check.name, file=SETTINGS_FILE)
    if not folder.is_dir():
        return tr("the folder `{folder}` does not exist", folder=check.cwd), correct
    try:
        words = shlex.split(check.run, comments=True)
    except ValueError:
        return None  # a here-document, say: only the shell can tell
    program, *rest = [word for word in words if not re.match(r"\w+=|&&$", word)] or [":"]
    if _SHELLS_OWN.fullmatch(program) or any(w.startswith("PATH=") for w in words):
        return None
    if not shutil.which(str(folder / program) if "/" in program else program):
        fix = tr("install it, or {other}", other=correct)
        if "venv/bin/" in program:
            fix = tr("create the virtual environment and install the project into it")
        detail = tr("`{program}` is not installed, or not on the PATH", program=program)
        return detail, _run(_INSTALLERS[program]) if program in _INSTALLERS else fix
    if program in ("npm", "pnpm", "yarn", "bun") and _needs_node_modules(Project.find(root).top, folder):
        return tr("the packages that it needs are not installed"), _run(f"{program} install")
    if Path(program).name.startswith("python") and rest[:2] == ["-m", "pytest"] and not _has_pytest(folder, program):
        return tr("pytest is not installed for `{program}`", program=program), _run(f"{program} -m pip install pytest")
    return None


def _needs_node_modules(root: Path, folder: Path) -> bool:
    manifest = folder / "package.json"
    declares = manifest.is_file() and re.search(rb'"(devD|d)ependencies"\s*:\s*\{\s*"', manifest.read_bytes())
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
    return bool(declares) and not any((at / name).exists() for at in places for name in ("node_modules", ".pnp.cjs"))


def _has_pytest(folder: Path, python: str) -> bool:
    """Looks for pytest's script, beside a virtual environment's Python or else on the PATH."""
    scripts = (folder / python).parent if "/" in python else None
    return bool(shutil.which("pytest", path=scripts) or shutil.which("pytest-3", path=scripts))


def _copies(project: Project, settings: Settings) -> Diagnosis:
    size = sum(size_of(folder_for(checkout.top)) for checkout in project.checkouts())
    detail = tr("{size:.1f} MB in {folder}; `cockpit gc` prunes them", size=size / 1e6, folder=cache_folder())
    copy = PrivateCopy(project, settings, folder_for(project.top))
    copy.survey()
    if not copy.left_out:
        return Diagnosis("copies", "ok", detail)
    detail += tr(". Too large or unreadable, and left out: {files}", files=one_line(", ".join(copy.left_out)))
    fix = tr("if the checks need that, raise `copies.max_mb` or set `copies.shared`")
    return Diagnosis("copies", "warning", detail, fix)


def _tmux() -> Diagnosis:
    if path := shutil.which("tmux"):
        return Diagnosis("tmux", "ok", path)
    return Diagnosis("tmux", "warning", tr("tmux is not installed; cockpit also works without it"), _install("tmux"))


def examine_hooks(project: Project) -> Iterator[Diagnosis]:
    """Hooks are optional, so nothing here stops a run."""
    for agent in all_hooks():
        try:
            if hooks := installed_hooks(project, agent):
                yield _hooks(project, agent, hooks)
        except CockpitError as error:
            yield Diagnosis(f"hooks:{agent}", "warning", str(error), tr("correct {file}", file=error.file))
    if fault := last_fault(project):
        yield Diagnosis("hook-fault", "warning", fault, tr("once that is put right, clear it on the Run screen"))


def _hooks(project: Project, agent: str, hooks: list[HookEntry]) -> Diagnosis:
    dialect = all_hooks()[agent]
    name, again = f"hooks:{agent}", _run(f"cockpit init --hooks {agent}")
    if absent := [event for event in dialect.events if event not in {hook[0] for hook in hooks}]:
        return Diagnosis(name, "warning", tr("there is no hook for {events}", events=", ".join(absent)), again)
    if dialect.text_options and not any(hook[3] for hook in hooks):
        return Diagnosis(name, "warning", tr("as they are set up, the agent cuts a long brief"), again)
    with suppress(ValueError):
        program = shlex.split(hooks[0][2])[0]
        if not shutil.which(program) and program[0] not in "$~":
            detail = tr("`{program}` is not installed, or not on the PATH", program=program)
            return Diagnosis(name, "warning", detail, again)
    if (mark := fired_mark(project, agent)).exists():
        moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(mark.stat().st_mtime))
        return Diagnosis(name, "ok", tr("last fired at {time}", time=moment))
    fix = tr(dialect.trust) if dialect.trust else tr("start a new conversation in this project, and look again")
    return Diagnosis(name, "warning", tr("installed, but they have never fired"), fix)
