"""Discarding and undoing in uncommitted work, byte for byte."""

import pytest

from cockpit.actions import editing
from cockpit.base.errors import CockpitError
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.discarding import Selection
from cockpit.review.session import ReviewRequest, load_review
from tests.review.scenes import odd_files

MIDDLE = "".join(f"line {number}\n" for number in range(9))
OLD, NEW, WANTED = (f"{first}\n{MIDDLE}{last}" for first, last in [("一二", "end"), ("三四", "END"), ("一二", "END")])


def look(repo, **request):
    return load_review(ReadOnlyGit(repo.project), ReviewRequest(**request))


def file_of(session, path):
    return next(file for file in session.files if file.path == path)


def discard_hunk(session, path, number=0):
    file = file_of(session, path)
    editing.discard(session, [Selection(file, frozenset(file.runs[number].lines))])


def on_disk(repo):
    paths = (path for path in repo.root.rglob("*") if ".git" not in path.parts and not path.is_dir())
    return {p: p.readlink() if p.is_symlink() else (p.read_bytes(), p.stat().st_mode & 0o100) for p in paths}


def test_a_hunk_goes_and_comes_back_in_every_encoding_and_line_end(repo):
    forms = {
        "crlf.txt": lambda text: text.replace("\n", "\r\n").encode(),
        "converted.txt": lambda text: text.replace("\n", "\r\n").encode(),
        "gbk.txt": lambda text: text.encode("gbk"),
        "marked.txt": lambda text: text.encode("utf-8-sig"),
        "wide.txt": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    }
    repo.commit({".gitattributes": "converted.txt text\n", **{name: form(OLD) for name, form in forms.items()}})
    repo.write({name: form(NEW) for name, form in forms.items()})
    session = look(repo)
    editing.discard(session, [Selection(file, frozenset(file.runs[0].lines)) for file in session.files])
    assert {name: (repo.root / name).read_bytes() for name in forms} == {n: form(WANTED) for n, form in forms.items()}
    editing.undo(look(repo))
    assert {name: (repo.root / name).read_bytes() for name in forms} == {n: form(NEW) for n, form in forms.items()}


def test_a_whole_file_comes_back_with_its_line_ends_where_git_converts_them(repo):
    repo.commit({"stored.txt": b"a\r\nb\r\n"})
    repo.commit({".gitattributes": "*.txt text=auto\n", "converted.txt": b"a\r\nb\r\n"})
    repo.write({"stored.txt": b"a\nc\n", "converted.txt": b"a\r\nc\r\n"})
    session = look(repo)
    editing.discard(session, list(map(Selection, session.files)))
    assert [(repo.root / name).read_bytes() for name in ("stored.txt", "converted.txt")] == [b"a\r\nb\r\n"] * 2


def test_a_range_takes_only_its_own_lines_and_ends_a_line_that_is_no_longer_the_last(repo):
    repo.commit({"a.txt": "one = 1\ntwo = 2\nthree = 3"})
    repo.write({"a.txt": "one = 10\ntwo = 20\nthree = 30\nfour = 40\n"})
    session = look(repo)
    chosen = (line for line in session.files[0].runs[0].lines if line.text.startswith(("two", "three")))
    editing.discard(session, [Selection(session.files[0], frozenset(chosen))])
    assert repo.read("a.txt") == "one = 10\ntwo = 2\nthree = 3\nfour = 40\n"


def test_every_odd_kind_of_file_is_discarded_whole_and_undone(repo):
    odd_files(repo)
    repo.git("add", "new name.txt", "old name.txt")
    before, staged, session = on_disk(repo), repo.git("diff", "--cached"), look(repo)
    with pytest.raises(CockpitError, match="submodule"):
        editing.discard(session, list(map(Selection, session.files)))
    editing.discard(session, [Selection(file) for file in session.files if file.path != "library"])
    assert repo.git("status", "--porcelain", "--", ":!library") == ""
    editing.undo(look(repo))
    assert (on_disk(repo), repo.git("diff", "--cached")) == (before, staged)


def test_a_file_that_has_moved_on_is_refused_and_an_undo_keeps_later_edits(repo):
    repo.commit({"a.txt": OLD})
    repo.write({"a.txt": NEW})
    stale = look(repo)
    repo.write({"a.txt": f"{NEW}!"})
    with pytest.raises(CockpitError, match="no longer as it is shown"):
        discard_hunk(stale, "a.txt")
    discard_hunk(look(repo), "a.txt")
    repo.write({"a.txt": f"{WANTED}?"})
    editing.undo(look(repo))
    assert repo.read("a.txt") == f"{NEW}?"


def test_with_white_space_ignored_only_what_is_shown_goes(repo):
    repo.commit({"a.py": "if a:\n  b\n  c\n", "spaces.py": "x = 1\n"})
    repo.write({"a.py": "if a:\n    b\n    d\n", "spaces.py": "x  =  1\n"})
    session = look(repo, ignores_space=True)
    assert [(file.counts, file.hides_space) for file in session.files] == [((1, 1), True), ((0, 0), True)]
    discard_hunk(session, "a.py")
    assert repo.read("a.py") == "if a:\n    b\n  c\n"


def test_a_hunks_mark_follows_it_and_the_last_one_marks_the_file(repo):
    repo.commit({"a.txt": OLD})
    repo.write({"a.txt": NEW})
    session = look(repo)
    session.notebook.mark_hunks(session.files[0], [session.files[0].runs[1].key], True)
    repo.write({"a.txt": f"more\n{NEW}"})
    session = look(repo)
    (file,) = session.files
    assert (session.record.read_hunks(file), session.record.mark_of(file)) == ({file.runs[1].key}, "unread")
    session.notebook.mark_hunks(file, [file.runs[0].key], True)
    assert look(repo).record.mark_of(file) == "reviewed"
