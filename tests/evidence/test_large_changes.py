"""A large change is read in bulk, and reads as it does file by file. benchmarks/scaling.py has the times."""

import json

import pytest

from cockpit.evidence.tree_text import text_of
from cockpit.evidence.verification import verify_checkout
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from tests.support import Repo


def git_processes(monkeypatch, repo, count):
    def files(value):
        sources = {f"src/part_{n}.py": f"def price():\n    return {n} + {value}\n" for n in range(count)}
        return sources | {f"tests/test_{n}.py": f"def test_a():\n    assert a({n}) == {value}\n" for n in range(count)}

    repo.commit(files(1) | {"cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": "tests", "run": "true"}]})})
    repo.write(files(2))
    started, attempt = [], Git.attempt
    with monkeypatch.context() as patch:
        patch.setattr(Git, "attempt", lambda *args, **options: started.append(args) or attempt(*args, **options))
        assert verify_checkout(repo.project).judgement.verdict == "held"
    return len(started)


@pytest.mark.slow
def test_more_files_take_hardly_more_git_processes(monkeypatch, tmp_path):
    few, many = (git_processes(monkeypatch, Repo(tmp_path / str(count)), count) for count in (25, 75))
    assert many < few + 20


def test_bulk_reading_gives_each_file_its_own_text_and_lines(repo):
    old = {f"{n:03}.txt": f"{n}\nb\nc\n" for n in range(110)} | {"moved": "m\n" * 9, "large": "l\n" * 50_000}
    new = {name: f"{text}index 1..2\n".replace("b\n", "") for name, text in old.items()}
    base = repo.commit(old | {".gitattributes": "001.txt binary\n", "picture": b"\0\0\0\0a"})
    new["折扣"] = new.pop("moved")
    change = Change(Git(repo.root), base, repo.commit(new | {"moved": None, "picture": b"\0\0\0\0b"}))
    read = {file.path: (file.new.text, set(file.removed_lines), set(file.added_lines)) for file in change.files}
    lines = {"折扣": (set(), {10}), "large": (set(), {50_001})}
    expected = {name: (text, *lines.get(name, ({2}, {3}))) for name, text in new.items()}
    assert read == expected | {"picture": (None, set(), set())}
    assert {name: text_of(change.git, base, f"./{name}") for name in (*old, "gone")} == {**old, "gone": ""}
