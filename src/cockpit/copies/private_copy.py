"""A copy of the checkout in which anything may run: all of it works there, and no write reaches a real file."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from cockpit.base.errors import CockpitError
from cockpit.base.files import file_clock
from cockpit.base.messages import tr, translatable
from cockpit.copies.environments import Environments, find_environments, install_probe, with_probe
from cockpit.copies.ignored_kinds import with_whole_environments
from cockpit.copies.mirror import MANIFEST, Mirror, looking_for_writes, remove
from cockpit.copies.origin import command_for, origin_of, variables_for
from cockpit.copies.relocation import Relocation
from cockpit.copies.repository import make_git_folder
from cockpit.copies.scanning import scan
from cockpit.copies.slots import cache_folder, free_slot
from cockpit.copies.survey import Owner, Survey
from cockpit.git.gateway import ABSENT, LINK, SUBMODULE, Git, GitError, TreeItem
from cockpit.git.ignored_files import ignored_paths
from cockpit.git.private_index import NO_HOOKS
from cockpit.git.trees import Trees
from cockpit.project.find_checkout import to_top
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

PROBE_FOLDER = "cockpit-probe"


class PrivateCopy:
    def __init__(self, project: Project, settings: Settings, slot: Path) -> None:
        self._project, self._slot, self._max_mb = project, slot, settings.copies.max_mb
        self._inherited = variables_for(project)
        # Every real path lies under `files`, so a relative link to the outside leads to the same thing in the copy.
        files = str(slot / "files")
        self.top, self.root = Path(files + str(project.top)), Path(files + str(project.root))
        """The copy holds the whole checkout, since a project may need its neighbours and what is installed above it."""
        self.relocation, self._environments = with_environments(project, settings, self.top, files)
        never = (str(cache_folder()), str(slot), str(project.repository_dir))
        self._survey = Survey(project, self.relocation, settings.copies, never)
        self._probe, self._ready_ns = slot / PROBE_FOLDER, 0

    @property
    def left_out(self) -> list[str]:
        """What was too large, or could not be read."""
        return [*self._survey.too_large, *self._survey.unreadable]

    @property
    def variables(self) -> dict[str, str]:
        """The variables to set for whatever runs in the copy."""
        moved = self.relocation.variables(self._inherited) | self._environments.variables
        moved["PYTHONPATH"] = with_probe(self._probe, (self._inherited | moved).get("PYTHONPATH"))
        moved["COCKPIT_COMPILED"] = str(self._slot / "compiled")  # for reporters/node_compiled.cjs
        if "CARGO_TARGET_DIR" in self._inherited:
            moved["CARGO_TARGET_DIR"] = str(self._slot / "cargo")
        return moved

    def command(self, text: str) -> str:
        return self.relocation.text(command_for(self._project, text))

    def code_from(self) -> Literal["elsewhere", "replica", "unknown"]:
        """Whose version of the differing files Python has run since the copy was filled."""
        if (self._probe / "elsewhere").exists():
            return "elsewhere"
        if (self._probe / "copy").exists():  # a tool that starts the tests may use a release of the same package
            return "replica"
        return "elsewhere" if (self._probe / "installed").exists() else "unknown"

    def remove(self, paths: Iterable[str]) -> None:
        """Remove files, and any folder that this leaves empty. A path that leads through a link is left alone."""
        for file in (self.top / to_top(self._project.folder, path) for path in paths):
            if file.parent.resolve() == file.parent:
                remove(str(file))
                with suppress(OSError):  # at the first one that is not empty
                    for folder in file.parents[: len(file.parts) - len(self.top.parts) - 1]:
                        folder.rmdir()
        self.root.mkdir(parents=True, exist_ok=True)  # checks start there, even in a tree from before the project

    def write(self, path: str, content: bytes) -> None:
        self._clear_way(path)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content)

    def changed_files(self, tree: str) -> list[str]:
        """Those of `tree` that whatever ran in the copy has rewritten or deleted there."""
        changed = []
        for place, folder in self._survey.folders.items():
            if folder.owner is Owner.PROJECT and Path(place).is_relative_to(self.top):
                there = scan(place) if os.path.isdir(place) else {}
                touched = (name for name in folder.entries if name not in there or there[name][3] >= self._ready_ns)
                changed += [self._survey.name_of(f"{folder.source}/{name}") for name in touched]
        listing = ("ls-tree", "-r", "-z", "--name-only", tree)
        in_tree = set(changed).intersection(Git(self._project.root).paths(*listing)) if changed else ()
        return sorted(filter(self._differs, in_tree))

    def survey(self) -> None:
        project, survey = self._project, self._survey
        if project.git_dir:
            ignored = with_whole_environments(project.root, ignored_paths(Git(project.root)))
        else:  # anything may be bulk
            ignored = [each.name + ("/" if each.is_dir() else "") for each in project.root.iterdir()]
        survey.add_checkout(ignored)
        survey.add_ignored(ignored)
        survey.add_environments(list(self._environments.places))
        survey.follow_links()

    def fill(self, tree: str | None) -> None:
        """Copy the checkout, and then set the files that git does not ignore to their content in `tree`."""
        project, staged = self._project, self._slot / "repository"
        remove(str(staged))
        earlier = Trees(project).snapshot() if tree and project.is_for_turns else None
        with looking_for_writes(self._slot / MANIFEST) as untouched, ThreadPoolExecutor(1) as pool:
            git_folder = (
                pool.submit(make_git_folder, project, staged, self.relocation, tree) if project.git_dir else None
            )
            self.survey()
            if self._survey.too_large and not project.git_dir:
                message = translatable("too big to copy (over {size:g} MB); run `git init` and ignore the bulk")
                raise CockpitError(tr(message, size=self._max_mb), project.root)
            mirror = Mirror(self._survey, built_before=(self._slot / "cargo").exists())
            mirror.update(self._slot / MANIFEST, untouched())
        if git_folder:
            git_folder.result()
            (staged / ".git").rename(self.top / ".git")
        self._environments.write_files()
        make_inner_git_folders(self._survey)
        differing = self._turn_into(tree, earlier, is_settled=mirror.is_settled) if tree else []
        origin = origin_of(project)
        tops = [str(project.top_of(root)) for root in (str(project.root), *([origin.root] if origin else []))]
        install_probe(self._probe, self.top, tops, (to_top(project.folder, path) for path in differing))
        self._ready_ns = file_clock(self._slot)

    def _turn_into(self, tree: str, earlier: str | None, *, is_settled: bool) -> list[str]:
        """Set the copied files to `tree`, and give those that differed. It reuses a snapshot only if still current.

        `earlier` is a snapshot from before the copying, where an agent may be changing the files meanwhile.
        """
        trees = Trees(self._project)
        disk = (is_settled and not earlier and trees.snapshot_after(self._survey.changed_ns)) or trees.snapshot()
        differences = trees.git.compare(earlier or disk, tree) | trees.git.compare(disk, tree)
        wanted = {path: item for path, (_, item) in differences.items()}
        self.remove(path for path, item in wanted.items() if item.mode == ABSENT)
        files = {path: item for path, item in wanted.items() if item.mode not in (ABSENT, SUBMODULE)}
        for path in files:
            self._clear_way(path)
        if files:
            trees.export(files, self.top)
        for path, item in wanted.items():
            self._finish(path, item)
        return list(wanted)

    def _clear_way(self, path: str) -> None:
        for folder in reversed(Path(path).parents[:-1]):
            if (self.root / folder).is_symlink() or (self.root / folder).is_file():
                (self.root / folder).unlink()
        remove(str(self.root / path))

    def _finish(self, path: str, item: TreeItem) -> None:
        """Point the links and paths in a file that came from git at the copy, as for a file that was copied."""
        file = self.root / path
        if item.mode == SUBMODULE:
            switch_submodule(file, item.id)
        elif item.mode == LINK and file.is_symlink():
            text = self._survey.link_text(
                str(self._project.file(path)), str(self._project.top), set(), os.readlink(file)
            )
            file.unlink()
            file.symlink_to(text)
        elif item.mode != ABSENT and self._survey.root_is_distinct:
            data = file.read_bytes()
            if (moved := self.relocation.content(data)) != data:
                file.write_bytes(moved)

    def _differs(self, path: str) -> bool:
        real, own = self._project.root / path, self.root / path
        if real.is_symlink() or not real.is_file():
            return False
        data = real.read_bytes()
        return not own.is_file() or own.read_bytes() not in (data, self.relocation.content(data))


@contextmanager
def private_copy(
    project: Project, settings: Settings, tree: str | None = None, *, without: Collection[str] = ()
) -> Iterator[PrivateCopy]:
    """With the files of `tree`, or else as the checkout is. `without` holds ignored files to leave behind."""
    with free_slot(project.top) as slot:
        copy = PrivateCopy(project, settings, slot)
        try:
            copy.fill(tree)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            remove(str(slot))
            message = tr("no room for a private copy; free some, or list large folders under `copies.shared`")
            raise CockpitError(message, slot.parent) from None
        copy.remove(without)
        yield copy


def with_environments(project: Project, settings: Settings, top: Path, outside: str) -> tuple[Relocation, Environments]:
    """For a copy at `top`, which keeps what lies outside the checkout under `outside`."""
    places = {str(project.top): str(top)}
    folders = [".", *(check.cwd for check in settings.checks)]
    commands = [command_for(project, check.run) for check in settings.checks]
    found = find_environments(project, Relocation(places, outside), folders, commands, variables_for(project))
    return Relocation(places | found.places, outside), found


def make_inner_git_folders(survey: Survey) -> None:
    """Give a `.git` to each submodule of the copy, and to each clone among its ignored files."""
    for folder in survey.repositories:
        real, place = Project.find(Path(folder)), Path(survey.relocation.path(folder))
        if str(real.top) == folder and real.git_dir and place.is_dir() and not os.path.lexists(place / ".git"):
            with suppress(GitError):  # a damaged one stops nothing
                make_git_folder(real, place, survey.relocation)


def switch_submodule(folder: Path, commit: str) -> None:
    """A submodule that is not checked out stays empty, as in a fresh clone."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / ".git").is_dir() and Git(folder).head() != commit:
        Git(folder).attempt(*NO_HOOKS, "checkout", "--quiet", "--force", "--detach", commit)
