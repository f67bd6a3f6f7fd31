"""The diff model, against real repositories."""

import hashlib
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.git.read_only import ReadOnlyGit
from cockpit.git.trees import Trees
from cockpit.review.diffs import Hunk, Line, changed_words
from cockpit.review.session import ReviewRequest, load_review
from tests.review.scenes import odd_files
from tests.support import wait_for

NUMBERS = [f"{number}\n" for number in range(1, 41)]


def files_of(repo, **request):
    session = load_review(ReadOnlyGit(repo.project), ReviewRequest(**request))
    return session, {file.path: file for file in session.files}


def changes(file):
    return [line.sign + line.text for hunk in file.hunks for line in hunk.lines if line.sign != " "]


def everything_under(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_every_kind_of_file_is_told_apart(repo):
    odd_files(repo)
    session, files = files_of(repo)
    assert {path: file.letter for path, file in files.items()} == {
        **dict.fromkeys(["cart.py", "dos.txt", "link", "logo.png", "run.sh", "uv.lock"], "M"),
        **dict.fromkeys(["gbk.txt", "文档/[bold]说明.md"], "?"),
        "gone.txt": "D",
        "library": "A",
        "new name.txt": "R",
    }
    assert (files["new name.txt"].old.path, files["new name.txt"].unended) == ("old name.txt", "+")
    assert (files["run.sh"].new.mode, files["run.sh"].hunks) == ("100755", [])
    assert files["logo.png"].sizes == (10, 13)
    assert changes(files["link"]) == ["-a file", "+cart.py"]
    assert changes(files["dos.txt"]) == ["-one", "+one\r"]
    assert changes(files["gbk.txt"]) == ["+满一百包邮"]
    assert [file.path for file in session.files if file.generated] == [session.files[-1].path] == ["uv.lock"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_text_shows_whatever_its_encoding_or_attributes(repo, encoding):
    repo.commit(
        {".gitattributes": "*.txt -diff\n", "a.txt": "一\n二\n".encode(encoding), "a.md": "一\n".encode(encoding)}
    )
    repo.write({"a.txt": "一\n三\n".encode(encoding), "a.md": "一\n臺灣 𠀀\n".encode(encoding)})
    files = files_of(repo)[1]
    assert (changes(files["a.txt"]), changes(files["a.md"])) == (["-二", "+三"], ["+臺灣 𠀀"])


def test_a_patch_inside_a_file_is_only_its_text(repo):
    patch = "diff --git a/x b/x\n@@ -1 +1 @@\n\\ No newline\nBinary files a and b differ\n"
    repo.write({"a.patch": patch, "b\nc": "x\n"})
    files = files_of(repo)[1]  # before any commit, too
    assert changes(files["a.patch"]) == [f"+{line}" for line in patch.splitlines()]
    assert changes(files["b\nc"]) == ["+x"]


def test_looking_writes_nothing_and_runs_nothing(repo):
    repo.commit({".gitattributes": "* filter=a=b diff=mine\n", "a.txt": "one\n", "hidden.txt": "one\n"})
    repo.git("update-index", "--assume-unchanged", "hidden.txt")
    for key in ("filter.a=b.clean", "filter.a=b.process", "diff.mine.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, "touch ran")
    repo.git("config", "filter.a=b.required", "true")
    repo.write({"a.txt": "two\n", "hidden.txt": "two\n", "new.txt": "new\n"})
    repo.write({".git/hooks/post-index-change": "#!/bin/sh\ntouch ran\n"})
    (repo.root / ".git/hooks/post-index-change").chmod(0o755)
    before = everything_under(repo.root)
    assert list(files_of(repo)[1]) == ["a.txt", "hidden.txt", "new.txt"]
    assert everything_under(repo.root) == before


def pointer(content):
    oid = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def test_lfs_files_are_compared_as_pointers_without_running_lfs(repo):
    old, new = b"\0old" * 500, b"\0newer" * 500
    pointers = dict.fromkeys(["same.bin", "edited.bin", "unfetched.bin", "gone.bin"], pointer(old))
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "empty.bin": "", **pointers})
    repo.git("config", "filter.lfs.process", "touch ran")
    repo.write({"same.bin": old, "edited.bin": new, "new.bin": new, "gone.bin": None})
    for name in ("unfetched.bin", "empty.bin"):
        os.utime(repo.root / name, (0, 0))
    session, files = files_of(repo)
    sizes = {path: file.sizes for path, file in files.items() if file.in_lfs}
    assert (sizes, len(files)) == ({"edited.bin": (2000, 3000), "new.bin": (0, 3000), "gone.bin": (2000, 0)}, 3)
    assert session.reader.text(files["edited.bin"].new.blob) == pointer(new)
    assert not (repo.root / "ran").exists()


def test_a_file_with_another_filter_is_known_by_an_index_or_else_said_to_be_unfiltered(repo):
    def let_the_clock_tick():
        written = (repo.root / "b.txt").stat().st_ctime_ns
        wait_for(lambda: (repo.root / ".git/tick").touch() or (repo.root / ".git/tick").stat().st_mtime_ns > written)

    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.write({".gitattributes": "*.txt filter=upper\n", "a.txt": "one\n", "b.txt": "one\n"})
    let_the_clock_tick()
    repo.commit()
    assert files_of(repo)[1] == {}
    repo.write({"a.txt": "one\n", "b.txt": "two\n"})
    assert {path: file.unfiltered for path, file in files_of(repo)[1].items()} == {"a.txt": True, "b.txt": True}
    let_the_clock_tick()
    tree = Trees(repo.project).snapshot()  # as verifying does
    session, files = files_of(repo)
    assert (session.tree, changes(files["b.txt"]), files["b.txt"].unfiltered) == (tree, ["-ONE", "+TWO"], False)


def test_a_reload_reads_only_the_files_that_changed_and_shows_what_a_fresh_look_would(repo):
    def facts(session):
        return [(file.old, file.new, changes(file)) for file in session.files]

    repo.commit({"a.txt": "one\n", "[b].txt": "one\n", "long.txt": "".join(NUMBERS), "part/x": "x\n"})
    repo.write({"a.txt": "two\n", "part/x": None})
    (repo.root / "part").rmdir()
    session = files_of(repo)[0]
    kept = session.files[0]
    for edit in ({"[b].txt": "two\n"}, {"part": "a file\n"}, {"long.txt": None, "moved.txt": "".join(NUMBERS[1:])}):
        repo.write(edit)
        session = load_review(session.reader, ReviewRequest(), session)
        assert facts(session) == facts(files_of(repo)[0])
        assert kept in session.files


def test_a_merge_in_conflict_and_a_folder_that_became_a_file_can_be_read(repo):
    repo.commit({"a.txt": "one\n", "part/x": "x\n"})
    repo.git("switch", "-qc", "other")
    repo.commit({"a.txt": "two\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a.txt": "three\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", "other")
    repo.write({"part/x": None})
    (repo.root / "part").rmdir()
    repo.write({"part": "a file\n"})
    files = files_of(repo)[1]
    assert "+<<<<<<< HEAD" in changes(files["a.txt"])
    assert (files["part"].letter, files["part/x"].letter) == ("?", "D")


def test_a_clean_branch_is_held_against_its_trunk(repo):
    repo.commit({"a.txt": "one\n"})
    repo.git("switch", "-qc", "feature")
    repo.commit({"b.txt": "two\n"})
    session, files = files_of(repo)
    assert (session.subject.title, list(files)) == ("This branch against main", ["b.txt"])


def test_hidden_lines_open_with_the_numbers_of_both_sides(repo):
    repo.commit({"a.txt": "".join(NUMBERS)})
    after = ["new\n", *NUMBERS[:19], *NUMBERS[21:]]
    repo.write({"a.txt": "".join(after)})
    [whole] = files_of(repo, opened={"a.txt": None})[0].hunks["a.txt"]
    assert [(line.new, line.text + "\n") for line in whole.lines if line.sign != "-"] == list(enumerate(after, 1))
    assert [(line.old, line.text + "\n") for line in whole.lines if line.sign != "+"] == list(enumerate(NUMBERS, 1))
    some = files_of(repo, opened={"a.txt": frozenset({5, 30, 99})})[0].hunks["a.txt"]
    assert [hunk.lines[-1] for hunk in some] == [(" ", 4, 5, "4"), (" ", 24, 23, "24"), (" ", 31, 30, "31")]


def test_changed_words_are_marked_unless_the_lines_are_strangers():
    assert changed_words("total = price * 2", "total = cost * 2") == ([(8, 13)], [(8, 12)])
    assert changed_words("满一百包邮", "满两百包邮") == ([(1, 2)], [(1, 2)])
    assert changed_words("import os", "return total(prices)") == ([], [])


def test_a_line_stands_beside_the_one_that_it_became():
    old, check, new = Line("-", 1, 1, "return a + b"), Line("+", 2, 1, "check()"), Line("+", 2, 2, "return a + b + c")
    assert Hunk([old, check, new]).pairs == [(None, check), (old, new)]


@given(st.lists(st.tuples(st.sampled_from("+- "), st.text("ab ", max_size=5)), max_size=30))
def test_side_by_side_keeps_every_line_in_order(rows):
    lines = [Line(sign, number, number, text) for number, (sign, text) in enumerate(rows)]
    pairs = Hunk(lines).pairs
    assert [old for old, _ in pairs if old] == [line for line in lines if line.sign != "+"]
    assert [new for _, new in pairs if new] == [line for line in lines if line.sign != "-"]
