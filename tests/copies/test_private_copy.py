"""No write in a copy reaches a real file, and what works in the checkout works there."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from cockpit.copies.environments import _hash
from cockpit.copies.private_copy import private_copy
from cockpit.copies.relocation import Relocation
from cockpit.copies.slots import folder_for, orphans, slots_of
from cockpit.git.trees import Trees
from cockpit.project.settings import Settings
from tests.support import Repo

IGNORE = {".gitignore": "/data\n.env\n.venv/\nnode_modules/\n*.db\n/target\n*.pyc\n"}


def copy_of(repo, tree=None, **settings):
    return private_copy(repo.project, Settings(version=1, **settings), tree)


def sh(copy, command):
    done = subprocess.run(
        copy.command(command),
        shell=True,
        cwd=copy.root,
        env=os.environ | copy.variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def everything(folder):
    """But for cockpit's own records, and the objects that a snapshot adds."""
    files = (Path(inner, name) for inner, folders, names in os.walk(folder) for name in (*names, *folders))
    own = (file for file in files if not {"cockpit", "objects"} & set(file.parts))
    return {file: file.readlink() if file.is_symlink() else file.is_dir() or file.read_bytes() for file in own}


def make_environment(folder, source):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    Path(sysconfig.get_path("purelib", "venv", {"base": folder}), "shop.pth").write_text(f"{source}\n")


def test_no_write_reaches_a_real_file(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"lib.txt": "real\n"})
    for name in ("far/file", "near/file", "single", "store/package"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("real\n")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "sub")
    repo.git("remote", "add", "origin", str(library.root))
    links = {"data": tmp_path / "far", "near": "../near", "single": tmp_path / "single", "unmade": tmp_path / "unmade"}
    links |= {"inner": repo.root / "shop.db", "chain": "data/../near", "up": ".."}
    for name, target in links.items():
        (repo.root / name).symlink_to(target)
    repo.commit(IGNORE | {"shop.db": "real\n", ".env": f"DB={repo.root}/shop.db\n", "node_modules/a/.keep": ""})
    os.link(tmp_path / "store/package", repo.root / "node_modules/a/index.js")
    before = everything(tmp_path)
    files = "data/file near/file single inner chain/file up/near/file node_modules/a/index.js sub/lib.txt shop.db"
    for _ in range(2):  # cold, and then warm after the harm
        with copy_of(repo, Trees(repo.project).snapshot()) as copy:
            assert sh(copy, f"cat {files}") == "\n".join(["real"] * 9)
            sh(copy, f'for f in {files} unmade "$(cut -d= -f2 .env)" "{repo.root}/new"; do echo harm >> "$f"; done')
            sh(copy, "git -C sub commit -qam harm && git commit -qam harm && git tag harm && git config harm.done yes")
            sh(copy, "! git push -q origin main:harm && rm -r data/ sub/* ; chmod 0 near/. ; true")
    assert everything(tmp_path) == before


def test_a_warm_copy_follows_the_checkout_and_forgets_what_ran_in_it(repo):
    base = repo.commit(IGNORE | {"a.txt": "old\n", "same.txt": "same\n", "data/gone": "", "data/kept": "1"})
    with copy_of(repo) as copy:
        untouched = (copy.root / "same.txt").stat().st_ctime_ns
        sh(copy, "touch -r data/kept stamp; printf 2 > data/kept; touch -r stamp data/kept; mkdir -p junk/deep")
    repo.write({"a.txt": "new\n", "pkg/b.txt": "b\n", "data/gone": None, ".env": "A=1\n", "pkg/__pycache__/b.pyc": ""})
    with copy_of(repo, base) as copy:
        assert sh(copy, "ls -A . data | xargs; cat a.txt data/kept").split("\n") == [
            ".: .env .git .gitignore a.txt data same.txt data: kept",
            "old",
            "1",
        ]
        assert (copy.root / "same.txt").stat().st_ctime_ns == untouched
    with copy_of(repo) as copy:
        assert sh(copy, "cat a.txt; ls pkg").split() == ["new", "b.txt"]
        assert (copy.root / "a.txt").stat().st_mtime_ns == (repo.root / "a.txt").stat().st_mtime_ns


def test_a_build_that_is_kept_never_looks_newer_than_the_source(repo):
    base = repo.commit(IGNORE | {"Cargo.toml": "", "lib.rs": "old\n"})
    repo.write({"lib.rs": "new\n"})
    os.utime(repo.root / "lib.rs", (0, 0))
    with copy_of(repo, base) as copy:
        sh(copy, "mkdir target; cp lib.rs target/out; touch -t 200101010000 target/out")
    with copy_of(repo) as copy:
        assert sh(copy, "test lib.rs -nt target/out && cat target/out") == "old"


def test_what_is_too_large_is_left_out_and_named_unless_it_is_shared(repo):
    repo.commit(IGNORE | {"data/big": "x" * 200_000, "small.db": "1", "node_modules/a/big": "x" * 200_000})
    with copy_of(repo, copies={"max_mb": 0.1}) as copy:
        assert (copy.left_out, sh(copy, "ls").split()) == (["data/"], ["node_modules", "small.db"])
    for shared in ("data/", "data/big"):
        with copy_of(repo, copies={"max_mb": 0.1, "shared": [shared]}) as copy:
            copy.remove(["data/big/inside", "data/other"])
            assert (copy.left_out, (copy.root / "data/big").resolve()) == ([], repo.root / "data/big")


def test_git_works_in_a_copy_as_in_the_checkout(repo, monkeypatch):
    repo.git("config", "filter.rot.smudge", 'test -f "$(git rev-parse --git-dir)/git-crypt/key" && tr a-z n-za-m')
    repo.git("config", "filter.rot.clean", 'test -f "$(git rev-parse --git-dir)/git-crypt/key" && tr a-z n-za-m')
    repo.git("config", "filter.rot.required", "true")
    base = repo.commit({".git/git-crypt/key": "k", ".gitattributes": "conf filter=rot\n", "conf": "plain\n"})
    repo.git("tag", "-a", "v1", "-m", "One")
    repo.write({"conf": "newer\n"})
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    with copy_of(repo, base) as copy:
        said = sh(copy, "cat conf; git describe --dirty; git branch --show-current; git status --porcelain")
        assert said.split() == ["plain", "v1", "main"]


def test_a_submodule_is_at_the_commit_of_the_tree(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"lib.txt": "old\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "sub")
    base = repo.commit()
    Repo(repo.root / "sub", git=False).commit({"lib.txt": "new\n"})
    for tree, text in ((base, "old"), (Trees(repo.project).snapshot(), "new")):
        with copy_of(repo, tree) as copy:
            assert sh(copy, "cat sub/lib.txt") == text
    assert repo.read("sub/lib.txt") == "new\n"


@pytest.mark.parametrize("home", ["project", "active", "path", "poetry", "pipenv"])
def test_an_environment_is_the_copys_own_and_imports_the_copys_code(repo, tmp_path, monkeypatch, home):
    real, python = {
        "project": (repo.root / ".venv", ".venv/bin/python"),
        "active": (tmp_path / "env", '"$VIRTUAL_ENV/bin/python"'),
        "path": (tmp_path / "env", "python"),
        "poetry": (
            Path.home() / f".cache/pypoetry/virtualenvs/shop-{_hash(str(repo.root))}-py3",
            '"$POETRY_VIRTUALENVS_PATH"/shop-{folder}-py3/bin/python',
        ),
        "pipenv": (
            Path.home() / f".local/share/virtualenvs/my_shop-{_hash(str(repo.root / 'Pipfile'))}",
            '"$WORKON_HOME"/my_shop-{pipfile}/bin/python',
        ),
    }[home]
    make_environment(real, repo.root / "src")
    if home == "active":
        monkeypatch.setenv("VIRTUAL_ENV", str(real))
    if home == "path":
        monkeypatch.setenv("PATH", f"{real}/bin:{os.environ['PATH']}")
    base = repo.commit(IGNORE | {"src/shop.py": "AGE = 'old'\n", "poetry.lock": "", "Pipfile": ""})
    repo.write({"src/shop.py": "AGE = 'new'\n"})
    before = everything(real)
    with copy_of(repo, base) as copy:
        python = python.format(folder=_hash(str(copy.root)), pipfile=_hash(str(copy.root / "Pipfile")))
        program = "import shop, sys; open(sys.prefix + '/installed', 'w'); print(shop.AGE)"
        assert sh(copy, f'{python} -I -c "{program}"') == "old"
    assert everything(real) == before


def test_the_hash_is_the_one_that_poetry_gives():
    assert _hash("/home/dev/shop") == "6Cis_Hku"


def test_only_the_checkouts_own_path_is_moved():
    moved = Relocation({"/home/my shop": "/copy/my shop"})
    assert moved.text(r"'/home/my shop/a' /home/my\ shop file:///home/my%20shop") == (
        r"'/copy/my shop/a' /copy/my\ shop file:///copy/my%20shop"
    )
    others = "/home/my shop2 /home/my shop.cockpit /mnt/home/my shop ./home/my shop"
    assert (moved.text(others), moved.content(b"/home/my shop\0")) == (others, b"/home/my shop\0")


def test_two_users_get_two_copies_and_those_of_a_deleted_checkout_go(repo, tmp_path):
    repo.commit({"a.txt": "a\n"})
    with copy_of(repo) as first, copy_of(repo) as second:
        assert first.root != second.root
    assert (len(slots_of(repo.root)), folder_for(repo.root).stat().st_mode & 0o777) == (2, 0o700)
    repo.root.rename(tmp_path / "moved")
    assert orphans() == [folder_for(repo.root)]
    with copy_of(Repo(tmp_path / "moved", git=False)):
        assert not folder_for(repo.root).exists()


def test_without_a_cache_the_copy_is_temporary(repo, monkeypatch):
    repo.commit({"a.txt": "a\n"})
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    with copy_of(repo) as copy:
        assert sh(copy, "cat a.txt") == "a"
    assert not copy.root.exists()


def test_doctor_shows_the_copies_and_gc_prunes_them(repo):
    repo.commit(IGNORE | {"a.txt": "x" * 300_000, "data/big": "x" * 200_000})
    repo.write({"cockpit.yaml": "version: 1\ncopies: {max_mb: 0.1}\n"})
    with copy_of(repo, copies={"max_mb": 0.1}) as copy:
        (item,) = (each for each in repo.json("doctor")["items"] if each["name"] == "copies")
        assert (item["status"], item["detail"][:6], item["detail"][-5:]) == ("warning", "0.3 MB", "data/")
    assert repo.json("gc", "--yes")["items"] == [] and copy.root.exists()
    assert [each["kind"] for each in repo.json("gc", "--days", "0", "--yes")["items"]] == ["private-copy"]
    assert not copy.root.exists()
