import os

import pytest

from cockpit.actions import turns as actions
from cockpit.base.errors import CockpitError
from tests.turns.conftest import LINES


def edited(**lines):
    text = LINES
    for name, new in lines.items():
        text = text.replace(f"line {name[1:]}\n", f"{new}\n")
    return {"src/cart.txt": text}


def test_later_turns_go_the_persons_edits_stay_and_undo_brings_it_back(unverified, repo):
    unverified.turn(edited(_1="first"))
    unverified.turn({**edited(_1="first", _7="second"), "junk.txt": "only copy\n"})
    repo.write(edited(_1="first", _7="second", _13="mine"))
    unverified.turn(edited(_1="first", _7="second", _13="mine", _19="third"))
    repo.write({"mine.txt": "x\n"})
    index = (repo.root / ".git/index").read_bytes()
    assert repo.json("rewind", "2", "--dry-run")["files"] == ["junk.txt", "src/cart.txt"]
    assert repo.read("junk.txt") and repo.cockpit("rewind", "2").returncode == 0
    assert {"src/cart.txt": repo.read("src/cart.txt")} == edited(_1="first", _13="mine")
    assert not (repo.root / "junk.txt").exists() and repo.read("mine.txt")
    assert [turn["rewound"] for turn in repo.json("turns")["turns"]] == [False, True, True]
    assert "junk.txt" in unverified.is_prompted() and not unverified.is_prompted()

    repo.write(edited(_1="again", _13="mine"))
    repo.git("gc", "-q", "--prune=now")
    actions.rewind(repo.project, None)
    assert {"src/cart.txt": repo.read("src/cart.txt")} == edited(_1="again", _7="second", _13="mine", _19="third")
    assert repo.read("junk.txt") == "only copy\n" and (repo.root / ".git/index").read_bytes() == index
    assert "no rewind to undo" in repo.cockpit("rewind", "--undo").stderr


def test_a_clash_is_named_and_its_file_left_whole(unverified, repo):
    unverified.turn({**edited(_1="agent"), "new.txt": "agent\n", "junk.txt": "x\n"})
    unverified.turn(edited(_1="agent", _19="agent"))
    repo.write(mine := {**edited(_1="mine", _19="agent"), "new.txt": "agent\nmine\n"})
    done = repo.cockpit("rewind", "1")
    assert done.returncode == 1 and "afterwards: new.txt, src/cart.txt" in done.stdout
    assert {name: repo.read(name) for name in mine} == mine and not (repo.root / "junk.txt").exists()


def test_what_stays_staged_is_named(unverified, repo):
    unverified.is_prompted()
    unverified.runs(lambda: repo.git("mv", "src/cart.txt", "src/moved.txt"))
    assert actions.rewind(repo.project, 1).staged == ["src/cart.txt", "src/moved.txt"]


def test_the_only_copy_of_a_moved_ignored_file_stays(unverified, repo):
    repo.write({".env": "A=1\n"})
    os.utime(repo.root / ".env", (1, 1))
    unverified.is_prompted()
    unverified.runs(lambda: (repo.root / ".env").rename(repo.root / "config.txt"))
    assert actions.rewind(repo.project, 1).moved_in == ["config.txt"] and repo.read("config.txt") == "A=1\n"


def test_permissions_and_converted_line_ends_survive_both_ways(unverified, repo):
    repo.commit({".gitattributes": "* text=auto\n", "dos.txt": "a\r\nb\r\n"})
    unverified.turn({"dos.txt": "a\r\nc\r\n", "new.txt": "d\r\n"})
    files = [repo.root / "dos.txt", repo.root / "new.txt"]
    for file in files:
        file.chmod(0o600)
    actions.rewind(repo.project, 1)
    assert (files[0].read_bytes(), files[0].stat().st_mode & 0o777) == (b"a\r\nb\r\n", 0o600)
    actions.rewind(repo.project, None)
    assert [(file.read_bytes(), file.stat().st_mode & 0o777) for file in files] == [
        (b"a\r\nc\r\n", 0o600),
        (b"d\r\n", 0o600),
    ]


def test_a_link_that_comes_back_is_no_file_left_behind_and_a_mere_clash_is_no_rewind(unverified, repo):
    (repo.root / "link").symlink_to("src")
    unverified.is_prompted()
    unverified.runs(lambda: ((repo.root / "link").unlink(), repo.write({"link/cart.txt": "x\n"})))
    assert actions.rewind(repo.project, 1).notes == [] and (repo.root / "link").is_symlink()
    unverified.turn({"a.txt": "agent\n"})
    repo.write({"a.txt": "mine\n"})
    assert "Nothing was changed" in repo.cockpit("rewind", "2").stdout and not unverified.turns[1].rewound_to


def test_a_file_does_not_come_back_over_the_persons_folder(unverified, repo):
    unverified.turn({"src/cart.txt": None})
    repo.write({"src/cart.txt/mine.txt": "x\n"})
    assert actions.rewind(repo.project, 1).clashes == ["src/cart.txt"]
    assert repo.read("src/cart.txt/mine.txt") == "x\n"


def test_an_interrupted_turn_can_be_rewound_and_what_follows_is_a_new_one(unverified, repo):
    unverified.is_prompted("Tidy up")
    unverified.runs(lambda: repo.write({"src/cart.txt": None}))
    actions.rewind(repo.project, 1)
    assert repo.read("src/cart.txt") == LINES
    unverified.wrote("late.txt")
    unverified.stops("Done.")
    assert [(turn.prompt, [file.path for file in turn.files]) for turn in unverified.turns] == [
        ("Tidy up", ["src/cart.txt"]),
        ("Tidy up", ["late.txt"]),
    ]


def test_it_is_refused_if_it_is_no_longer_what_was_shown(unverified, repo):
    unverified.turn({"a.txt": "x\n"})
    shown = actions.rewind(repo.project, 1, dry_run=True)
    unverified.turn({"b.txt": "x\n"})
    with pytest.raises(CockpitError, match="since you looked"):
        actions.rewind(repo.project, 1, shown=shown)
    assert repo.read("a.txt") and "no turn 9" in repo.cockpit("rewind", "9").stderr


def test_a_rewound_fault_stops_counting_and_an_earlier_one_stands(agent, repo):
    agent.turn({"src/a.txt": "BROKEN\n"}, "Which one?")
    agent.turn({"src/a.txt": "fine\n", "src/b.txt": "x\n"})
    actions.rewind(repo.project, 2)
    assert "src/a.txt" in agent.turn({"src/c.txt": "x\n"})
    actions.rewind(repo.project, 1)
    assert not agent.turn({"src/d.txt": "x\n"})
