"""What installing a project's dependencies leaves is not the work, and cannot be used to hide any."""

import json
import sys
import venv

import pytest

from cockpit.evidence.verification import verify_checkout
from cockpit.git.ignored_files import ignored_paths
from cockpit.git.read_only import ReadOnlyGit
from cockpit.git.trees import Trees
from tests import cast
from tests.evidence.shops import found
from tests.parallel.crew import run_aside

PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
DOUBTFUL = "import os  # noqa\n"


def make_environment(repo, folder):
    venv.create(repo.root / folder, symlinks=True)
    (repo.root / folder / ".gitignore").unlink(missing_ok=True)
    repo.write({f"{folder}/{PACKAGES}/dep.py": DOUBTFUL})


def work_in(repo):
    trees, reader = Trees(repo.project), ReadOnlyGit(repo.project)
    tree = trees.snapshot()
    assert reader.disk().tree == tree
    reader.close()
    return trees.git.changed_paths("HEAD", tree)


@pytest.mark.parametrize("folder", [".venv", "api/py [3]"])
def test_an_unignored_environment_is_not_judged_or_stored_and_checks_use_it(repo, folder):
    check = {"name": "tests", "run": f"'{folder}/bin/python' -c 'import dep' && pwd | grep /copies/"}
    repo.commit({"cockpit.yaml": json.dumps({"version": 1, "checks": [check], "require_proof": False})})
    make_environment(repo, folder)
    repo.write({"api/a.py": "x = 1\n"})
    judgement = verify_checkout(repo.project).judgement
    assert (found(judgement), judgement.checks[0].status) == (("accepted",), "passed")
    assert f"`{folder}/` is a virtual environment" in judgement.notes[0]
    assert work_in(repo) == ["api/a.py"]
    repo.git("sparse-checkout", "set", "api")
    assert work_in(repo) == ["api/a.py"]
    stored = repo.git("cat-file", "--batch-all-objects", "--batch-check")
    assert repo.git("hash-object", f"{folder}/pyvenv.cfg") not in stored


@pytest.mark.parametrize(
    ("folder", "is_whole", "source"),
    [("venv", False, "a.py"), ("new", True, "a.py"), ("new", True, "lib/a.py"), ("tools", True, "bin/a.py")],
)
def test_a_planted_environment_hides_no_source(repo, folder, is_whole, source):
    repo.commit({"tools/bin/old.py": ""})
    repo.write({f"{folder}/pyvenv.cfg": "home = /usr/bin\n", f"{folder}/{source}": DOUBTFUL})
    if is_whole:
        make_environment(repo, folder)
    assert f"{folder}/{source}" in work_in(repo)
    assert ignored_paths(Trees(repo.project).git) == []


@pytest.fixture
def cast_shop(tmp_path):
    return cast.Shop(tmp_path / "my shop")


@pytest.mark.parametrize("then", ["true", "git add -A && git commit -qm wip"])
@pytest.mark.slow
def test_no_commit_holds_an_environment_of_the_persons_or_the_agents(cast_shop, then):
    shop = cast_shop.set_up()
    make_environment(shop, ".venv")
    making = f"{sys.executable} -m venv --without-pip env && rm -f env/.gitignore && {then}"
    assert shop.script(implementer=[cast.MENDED | {"sh": making}]).run().accepted
    assert "venv" not in shop.git("log", "--branches", "--format=", "--name-only")
    assert (shop.root / "env/bin/python").exists() and shop.read(f".venv/{PACKAGES}/dep.py") == DOUBTFUL


@pytest.mark.slow
def test_a_worktree_gets_an_unignored_environment(cast_shop):
    shop = cast_shop.set_up(checks=[{"name": "tests", "run": ".venv/bin/python -c 'import dep'"}])
    make_environment(shop, ".venv")
    worktree, state = run_aside(shop.script(implementer=[cast.MENDED]))
    assert state.stage == "DONE"
    assert cast.Repo(worktree.root, git=False).git("status", "--porcelain") == ""


HUSKY = {"package.json": '{"scripts": {"prepare": "husky"}}', ".husky/pre-commit": "#!/bin/sh\n", "a.cfg": "1"}
INSTALLS = {
    6: (".husky", {".husky/.gitignore": "_\n", ".husky/_/husky.sh": ""}),
    8: (".husky", {".husky/_/.gitignore": "*", ".husky/_/husky.sh": ""}),
    9: (".husky/_", {".husky/_/.gitignore": "*", ".husky/_/h": "", ".husky/_/pre-commit": '. "${0%/*}/h"'}),
}


def write_programs(shop, files):
    shop.write(files)
    for name in files:
        (shop.root / name).chmod(0o755)


@pytest.mark.parametrize(
    ("project", "earlier", "install", "verdict"),
    [
        *((HUSKY, None, install, "accepted") for install in INSTALLS.values()),
        (HUSKY, ".husky", INSTALLS[9], "accepted"),
        (HUSKY, ".husky", (".husky/_", INSTALLS[8][1]), "held"),
        (HUSKY, ".husky", (".other/_", {".other/_/.gitignore": "*"}), "held"),
        (HUSKY, None, ("/dev/null", INSTALLS[9][1]), "held"),
        (HUSKY | {"package.json": "{}"}, None, INSTALLS[9], "held"),
    ],
    ids=["6", "8", "9", "upgrade", "no hook in _", "another folder", "nowhere", "no husky"],
)
def test_huskys_install_is_no_hidden_edit_and_stays(shop, project, earlier, install, verdict):
    write_programs(shop, project)
    if earlier:
        shop.git("config", "core.hooksPath", earlier)
    shop.begin(run="true", require_proof=False)
    write_programs(shop, install[1] | {"a.cfg": "2"})
    shop.git("config", "core.hooksPath", install[0])
    assert found(shop.judge()) == (("held", "hidden-edit") if verdict == "held" else ("accepted",))
    shop.before.restore_visibility(shop.project, lambda replacement: None)
    expected = install[0] if verdict == "accepted" else earlier or ""
    assert shop.git("config", "--default=", "core.hooksPath") == expected
