"""Work as git trees: the files as they are on disk, whatever the user's index says."""

import os
import subprocess

import pytest

from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import ignored_paths
from cockpit.git.trees import Trees


def test_a_snapshot_sees_the_disk_and_leaves_the_index_alone(repo):
    repo.commit({"a.py": "1", "b.py": "1", "gone.py": "1", ".gitignore": "*.log\n"})
    repo.git("update-index", "--assume-unchanged", "a.py")
    repo.git("update-index", "--skip-worktree", "b.py")
    repo.write(
        {"a.py": "2", "b.py": "2", "gone.py": None, "折扣 x.py": "new", "x.log": "", ".agent/harness/_baton.md": ""}
    )
    repo.git("init", "-q", "nested")
    index = (repo.root / ".git/index").read_bytes()

    for _ in range(2):
        changed = Git(repo.root).compare("HEAD", Trees(repo.project).snapshot())
        assert sorted(changed) == ["a.py", "b.py", "gone.py", "折扣 x.py"]
    assert (repo.root / ".git/index").read_bytes() == index


KEPT = ".git/cockpit/checkout/index"
# Each is one step, with a snapshot after it.
DEEDS = {
    "same size and second": ["echo 2 > a.py", "echo 3 > a.py", "touch -r a.py t; echo 4 > a.py; touch -r t a.py; rm t"],
    "modes and kinds": [
        "chmod +x a.py",
        "rm a.py; ln -s lib a.py",
        "rm a.py; mkdir a.py; echo 1 > a.py/b",
        "rm -r a.py",
    ],
    "a folder becomes a link": ["mv lib old; ln -s old lib", "rm lib; mv old lib"],
    "ignored since": ["mkdir out; echo 1 > out/x", "echo '*' > out/.gitignore; echo 2 > a.py", "rm out/.gitignore"],
    "excluded since": ["echo 1 > new", "echo new >> .git/info/exclude"],
    "tracked though ignored": ["rm kept.log", "echo 2 > kept.log", "git rm -q --cached kept.log; git commit -qm out"],
    "committed": [
        "echo 1 > new",
        "git add -A; git commit -qm new",
        "echo 1 > x.log; git add -f x.log; git commit -qm x",
    ],
    "flags in the kept index": [
        f"GIT_INDEX_FILE={KEPT} git update-index --assume-unchanged a.py; echo 2 > a.py",
        f"GIT_INDEX_FILE={KEPT} git update-index --skip-worktree lib/b.py; echo 2 > lib/b.py",
    ],
    "a damaged kept index": [f"echo junk > {KEPT}; echo 2 > a.py", f"rm {KEPT}; echo 3 > a.py"],
}


@pytest.mark.parametrize("deeds", DEEDS.values(), ids=DEEDS)
def test_a_warm_snapshot_is_what_git_would_see_from_scratch(repo, tmp_path, deeds):
    repo.write({"a.py": "1\n", "lib/b.py": "1\n", "kept.log": "1\n", ".gitignore": "*.log\n"})
    repo.git("add", "--force", "kept.log")
    repo.commit()
    trees = Trees(repo.project)
    trees.snapshot()
    for number, deed in enumerate(deeds):
        subprocess.run(["sh", "-ec", deed], cwd=repo.root, check=True)
        cold = subprocess.check_output(
            ["sh", "-ec", "git read-tree HEAD; git add --all; git write-tree"],
            cwd=repo.root,
            env=os.environ | {"GIT_INDEX_FILE": str(tmp_path / f"index{number}")},
            text=True,
        )
        assert [trees.snapshot(), trees.snapshot()] == [cold.strip()] * 2, deed


def test_an_edit_right_after_restoring_is_seen(repo):
    old, new = repo.commit({"a.py": "1"}), repo.commit({"a.py": "2"})
    repo.git("reset", "-q", old)
    trees = Trees(repo.project)
    trees.restore(trees.snapshot(), old)
    assert (repo.read("a.py"), trees.snapshot()) == ("1", trees.git.tree_of(old))
    trees.restore(trees.snapshot(), new)
    repo.write({"a.py": "3"})
    assert trees.git.read(trees.snapshot(), "a.py") == b"3"


def test_an_overlay_can_swap_a_file_and_a_folder(repo):
    old = repo.commit({"thing/part": "1", "kept": "1"})
    repo.git("rm", "-rq", "thing")
    new = repo.commit({"thing": "file", "kept": "2"})
    trees = Trees(repo.project)
    tree = trees.overlay(old, new, ["thing", "thing/part", "absent"])
    assert (trees.git.read(tree, "thing"), trees.git.read(tree, "kept")) == (b"file", b"1")


def test_a_change_is_replayed_unless_it_conflicts(repo):
    base = repo.commit({"a": "1\n2\n3\n4\n5\n"})
    mine = repo.commit({"a": "one\n2\n3\n4\n5\n", "new": "x"})
    apart = repo.commit({"a": "1\n2\n3\n4\nfive\n"})
    clashing = repo.commit({"a": "uno\n2\n3\n4\n5\n"})
    trees = Trees(repo.project)
    assert trees.git.read(trees.replay(base, mine, apart), "a") == b"one\n2\n3\n4\nfive\n"
    assert trees.replay(base, mine, clashing) is None


def test_a_change_knows_its_lines_across_a_rename(repo):
    lines = [f"line {number}\n" for number in range(1, 11)]
    old = repo.commit({"a.py": "".join(lines)})
    new = repo.commit({"a.py": None, "b.py": "".join([*lines[:2], "changed\n", *lines[4:]])})
    (file,) = Change(Git(repo.root), old, new).files
    assert (file.paths, file.added_lines, file.removed_lines) == (["a.py", "b.py"], {3}, {3, 4})


def test_head_and_branch_agree_with_git_in_every_state(repo):
    git = Git(repo.root)
    assert (git.head(), git.branch()) == (None, "main")
    commit = repo.commit()
    for command, branch in (
        (["switch", "-qc", "功能/x"], "功能/x"),
        (["pack-refs", "--all"], "功能/x"),
        (["switch", "-q", "--detach"], None),
    ):
        repo.git(*command)
        assert (git.head(), git.branch()) == (commit, branch)


def test_the_harness_is_no_ignored_file_of_the_persons_where_its_folder_is_ignored(repo):
    repo.commit({".gitignore": ".agent/\n", "web/a.txt": ""})
    repo.write({".agent/harness/_baton.md": "", ".agent/mine.txt": "", "web/.agent/harness/_baton.md": ""})
    assert ignored_paths(Git(repo.root)) == [".agent/mine.txt"]
