"""Marks, drafts and looks outside a run. Each session is new, as after a restart."""

import pytest

from cockpit.actions import reviewing
from cockpit.base.errors import CockpitError
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.notebook import UnsentComment
from cockpit.review.session import ReviewRequest, load_review
from cockpit.rules.event_log import read_events


@pytest.fixture
def look(repo):
    repo.commit({"a.py": "one\n", "b.py": "one\n"})
    repo.write({"a.py": "one\ntwo\n", "b.py": "one\ntwo\n"})
    return lambda **request: load_review(ReadOnlyGit(repo.project), ReviewRequest(**request))


def marks(session):
    return [session.record.mark_of(file) for file in session.files]


def test_a_mark_falls_when_the_file_changes_and_reading_the_rest_restores_it(repo, look):
    session = look()
    for file in session.files:
        session.notebook.mark([file], True)
    session.notebook.note_look(session.reader, "working", session.tree)
    repo.write({"a.py": "one\ntwo\nthree\n"})
    repo.git("gc", "-q", "--prune=now")
    assert marks(look()) == ["changed", "reviewed"]
    [file] = (rest := look(since="look")).files
    assert (file.path, file.counts) == ("a.py", (1, 0))
    rest.notebook.mark([file], True)
    assert marks(look()) == ["reviewed", "reviewed"]
    rest.notebook.mark([look().files[1]], False)
    assert marks(look()) == ["reviewed", "unread"]


def test_a_draft_follows_its_lines_and_goes_only_once_handed_over(repo, look):
    look().notebook.put(UnsentComment(text="Why?", file="a.py", line=2, quote="two", tag="logic", subject="working"))
    repo.write({"a.py": "one\n"})
    assert [note.title for note in look().notes] == ["Why?"]
    repo.write({"a.py": "one\nfive\n"})
    assert look().notes[0].outdated
    repo.write({"a.py": "zero\none\ntwo\n"})
    text, path = reviewing.export_comments(look(), "")
    assert "- a.py:3 [logic]: Why?\n    | two" in text
    assert path.read_text() == text + "\n"
    [event] = read_events(repo.project)
    assert event["event"] == "feedback"
    assert event["payload"] == {"tag": "logic", "note": "Why?", "path": "a.py", "line": 3, "code": "two"}
    assert look().record.drafts == ()


def test_a_draft_on_bytes_that_are_no_text_is_kept(look):
    look().notebook.put(UnsentComment(text="Rename it", file="caf\udce9.py", line=0, subject="working"))
    assert [draft.file for draft in look().record.drafts] == ["caf\udce9.py"]
    assert "caf\ufffd.py" in reviewing.export_comments(look(), "")[0]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 2}', "written by a newer"), ("{", "damaged"), ("", "damaged")]
)
def test_an_unreadable_notebook_is_named_and_left_alone(look, content, cause):
    notebook = look().notebook
    notebook.folder.mkdir(parents=True)
    notebook.path.write_text(content)
    with pytest.raises(CockpitError, match=rf"notebook\.json: {cause}"):
        notebook.put(UnsentComment(text="x", file="a.py", line=1, subject="working"))
    assert notebook.path.read_text() == content
