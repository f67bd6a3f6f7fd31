from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.hunks import parse_hunks


def patch_of(repo, before, after):
    return Change(Git(repo.root), repo.commit(before), repo.commit(after)).patch()


def test_hunks_have_their_lines_and_end_with_their_file(repo):
    code = "def f():\n" + "".join(f"    a{number}\n" for number in range(9))
    before = {"a.py": code, "gone.sql": "-- @@ -1 +1 @@\n"}
    first, gone, new = parse_hunks(patch_of(repo, before, {"a.py": f"{code}    z", "gone.sql": None, "n": "1\n2\n"}))
    assert (first.old, first.new, first.heading) == (range(8, 11), range(8, 12), "def f():")
    assert first.rows[-2:] == ["+    z", "\\ No newline at end of file"]
    assert (gone.old, gone.new, gone.rows) == (range(1, 2), range(1, 1), ["--- @@ -1 +1 @@"])
    assert (new.old.start, new.new, new.text) == (1, range(1, 3), "@@ -0,0 +1,2 @@\n+1\n+2\n")


def test_each_side_of_each_file_reads_in_its_own_encoding(repo):
    before = {"运费.txt": "满一百包邮\n".encode("gb18030"), "b.txt": "Prüfen für Müller\n".encode("cp1252")}
    patch = patch_of(repo, before, {"运费.txt": "满两百包邮\n", "b.txt": "Don’t charge the café\n".encode("cp1252")})
    assert "+++ b/运费.txt" in patch
    assert [hunk.rows for hunk in parse_hunks(patch)] == [
        ["-Prüfen für Müller", "+Don’t charge the café"],
        ["-满一百包邮", "+满两百包邮"],
    ]
