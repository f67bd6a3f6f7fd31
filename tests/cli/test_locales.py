"""Under an ASCII locale, cockpit reads and writes what it does under UTF-8."""

import pytest


@pytest.fixture(autouse=True)
def _ascii_locale(own_world, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)


def test_arguments_file_names_and_errors_keep_their_letters(repo):
    repo.commit({"cockpit.yaml": "version: 1\nlanguage: zh\n"})
    assert repo.cockpit("todo", "add", "折扣", fresh=True).returncode == 0
    assert repo.read("todo/pending/step01_折扣.md").startswith("# 折扣")
    assert "无.md: 文件不存在" in repo.cockpit("prd", "show", "无.md", fresh=True).stderr


@pytest.mark.slow
def test_a_change_to_such_a_file_is_judged_and_the_checks_keep_the_locale(shop):
    shop.set_up({"货/车.txt": "1"}, checks=[{"name": "tests", "run": 'test "$PYTHONUTF8" = 0 && grep 1 货/车.txt'}])
    shop.write({"货/车.txt": "2"})
    done = shop.cockpit("verify", fresh=True)
    assert (done.returncode, "货/车.txt" in done.stdout) == (1, True)
