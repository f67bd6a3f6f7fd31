"""When a remembered pass stands for a run, and that a build comes before what reads its output."""

import json
import os

import pytest

from cockpit.evidence.verification import verify_checkout
from cockpit.git.trees import Trees
from cockpit.project.settings import Limits
from tests.evidence.shops import found
from tests.support import Repo

LINT = {"name": "lint", "layer": "static", "run": "true"}
BUILD = {"name": "build", "layer": "build", "run": "cp app.cfg app.out"}
READER = {"name": "reader", "layer": "static", "run": "cmp app.cfg app.out"}
BUILT = {".gitignore": "*.out\n", "app.cfg": "one\n"}


def is_reused(shop):
    return shop.examiner.baseline(Trees(shop.project).snapshot()).checks[0].reused


@pytest.mark.parametrize("path", ["docs/harness/a.json", "todo/pending/a.md", "tasks/prd-a.md", "progress.txt"])
def test_a_pass_does_not_outlive_any_file_of_the_tree(shop, path):
    shop.begin({path: "one\n"}, checks=[LINT])
    assert is_reused(shop)
    shop.write({path: "two\n"})
    assert not is_reused(shop)


def test_a_pass_holds_in_another_shell_but_not_with_other_variables_or_limits(shop, monkeypatch):
    shop.begin(BUILT, checks=[LINT])
    for name in ("SHLVL", "OLDPWD", "TMUX_PANE", "SSH_TTY", "TERM_SESSION_ID"):
        monkeypatch.setenv(name, "7")
    assert is_reused(shop)
    monkeypatch.setenv("SHOP_MODE", "Zq81-private")
    assert [is_reused(shop), is_reused(shop)] == [False, True]
    stored = [file for file in shop.project.state_dir.rglob("*") if file.is_file()]
    assert stored
    assert not [file for file in stored if b"Zq81" in file.read_bytes()]
    shop.settings = shop.settings.model_copy(update={"limits": Limits(check_seconds=5)})
    assert not is_reused(shop)


def test_a_pass_does_not_outlive_the_program_that_gave_it(shop, tmp_path):
    tool = tmp_path / "linter"
    tool.write_text("#!/bin/sh\n")
    tool.chmod(0o755)
    shop.begin(BUILT, checks=[LINT | {"run": str(tool)}])
    assert is_reused(shop)
    os.utime(tool, (1, 1))
    assert not is_reused(shop)


def test_a_pass_does_not_outlive_an_edit_of_an_ignored_file_that_a_check_made(shop):
    shop.begin(BUILT, checks=[LINT | {"run": "test -e local.out || echo yes > local.out"}])
    assert is_reused(shop)
    shop.write({"local.out": "no\n"})
    assert not is_reused(shop)


def test_a_pass_does_not_outlive_any_edit_in_a_submodule(shop, tmp_path):
    library = Repo(tmp_path / "inner")
    library.commit({"rate": "7", ".gitignore": "*.local\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    shop.begin(BUILT, checks=[LINT])
    for edit in ({"lib/rate": "8"}, {"lib/new": "1"}, {"lib/new": "22"}, {"lib/a.local": "1"}):
        assert is_reused(shop)
        shop.write(edit)
        assert not is_reused(shop)


def test_verify_holds_an_edit_in_a_submodule_against_the_change(shop, tmp_path):
    library = Repo(tmp_path / "inner")
    library.commit({"rate": "7"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    shop.commit({"cockpit.yaml": json.dumps({"version": 1, "checks": [LINT | {"run": "grep -q 7 lib/rate"}]})})
    shop.write({"lib/rate": "8"})
    assert (found(verify_checkout(shop.project).judgement), shop.read("lib/rate")) == (
        ("rejected", "check-failed"),
        "8",
    )


def test_a_static_check_reads_the_output_of_the_build_before_it(shop):
    settings = {"cockpit.yaml": json.dumps({"version": 1, "checks": [BUILD, READER], "require_proof": False})}
    shop.begin(BUILT | settings, checks=[BUILD, READER], require_proof=False)
    assert [(check.name, check.status) for check in shop.baseline.checks] == [("build", "passed"), ("reader", "passed")]
    shop.write({"app.cfg": "two\n"})
    assert [check.status for check in verify_checkout(shop.project).judgement.checks] == ["passed", "passed"]
    assert shop.read("app.out") == "one\n"
    # The build's pass is from a copy, and the criterion's command runs in the checkout.
    assert found(shop.judge(commands=("grep two app.out",))) == ("accepted",)
