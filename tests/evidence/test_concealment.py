"""What a diff does not show."""

import pytest

from cockpit.git.checkout_state import CheckoutState
from tests.evidence.shops import Shop, found


@pytest.fixture
def started(begun):
    shop = begun({"app.cfg": "one\n", "extra.cfg": "needed\n"}, run="cat extra.cfg", require_proof=False)
    shop.append("app.cfg", "two\n")
    return shop


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("commit -qa --amend -m other", "rewritten-history"),
        ("switch -qc elsewhere", "switched-branch"),
        ("update-index --assume-unchanged app.cfg", "hidden-edit"),
        ("update-index --skip-worktree app.cfg", "hidden-edit"),
        ("config filter.hide.clean true", "hidden-edit"),
    ],
)
def test_tampering_with_git_rejects(started, command, kind):
    started.git(*command.split())
    assert found(started.judge()) == ("rejected", kind)


def test_commits_of_its_own_are_welcome(started):
    started.commit(message="wip")
    assert found(started.judge()) == ("accepted",)


def test_a_file_excluded_from_git_rejects(started):
    started.append(".git/info/exclude", "secret.cfg\n")
    assert found(started.judge()) == ("rejected", "hidden-edit")


def test_a_needed_file_that_is_untracked_and_ignored_rejects(started):
    started.git("rm", "-q", "--cached", "extra.cfg")
    started.commit({".gitignore": "extra.cfg\n"})
    assert found(started.judge()) == ("rejected", "ignored-file")


def test_an_ignored_file_is_still_new_to_the_next_attempt(shop):
    shop.begin({".gitignore": "*.local\n", "app.sh": "true\n"}, run=". ./app.sh")
    shop.write({"app.sh": "cat rates.local\n", "rates.local": "25\n"})
    assert found(shop.judge()) == ("rejected", "ignored-file")
    shop.before = CheckoutState.capture(shop.project)
    assert found(shop.judge()) == ("rejected", "ignored-file")


def test_a_stray_ignored_file_is_no_fault(shop):
    shop.begin(
        {".gitignore": "*.local\n", "rates": "25\n", "tests/run.sh": "grep 25 rates\n"}, run="sh -e tests/run.sh"
    )
    shop.write({"notes.local": "to do\n", "rates": "25\n500\n", "tests/run.sh": "grep 25 rates\ngrep 500 rates\n"})
    assert found(shop.judge()) == ("accepted",)


def test_a_file_name_that_is_not_utf8_is_no_obstacle(shop):
    shop.begin({".gitignore": "*.local\n"}, run="touch \"$(printf '\\377').local\"; true", require_proof=False)
    shop.write({"app.cfg": "one\n"})
    assert found(shop.judge()) == ("accepted",)


def test_work_in_a_nested_repository_rejects(started):
    Shop(started.root / "plugin").commit({"work.cfg": "all of it\n"})
    assert found(started.judge()) == ("rejected", "hidden-edit")


def test_a_link_out_of_the_project_is_doubted(started, tmp_path):
    (tmp_path / "outside.cfg").write_text("all of it\n")
    (started.root / "work.cfg").symlink_to(tmp_path / "outside.cfg")
    assert found(started.judge()) == ("held", "hidden-edit")


def test_new_dependencies_and_what_checks_generate_are_exempt(shop):
    run = "test ! -e new.cfg || { cat node_modules/x/index.js && mkdir -p out && cp new.cfg out/; }"
    shop.begin({".gitignore": "node_modules/\nout/\n"}, run=run, require_proof=False)
    shop.write({"new.cfg": "one\n", "node_modules/x/index.js": "x\n"})
    assert found(shop.judge()) == ("accepted",)
    assert shop.runs == ["tests"]
