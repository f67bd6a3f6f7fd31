"""Every side file, damaged in every way. `Repo.cockpit` fails a test at any traceback."""

import json

import pytest

from cockpit.actions import beside
from cockpit.base.errors import CockpitError
from cockpit.git.trees import Trees
from cockpit.hooks.status_files import last_fault
from tests.beside.agent import Agent, building
from tests.cast import Shop
from tests.support import Repo


def with_each_field(data, value):
    fields = json.loads(data) if data.startswith(b"{") else {"text": ""}
    return json.dumps(dict.fromkeys(fields, value) | {"version": 1}).encode()


DAMAGE = {
    "object": lambda data: b"{}",
    "list": lambda data: b"[]",
    "null": lambda data: b"null",
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "wrong types": lambda data: with_each_field(data, [[{"a": None}]]),
    "newer": lambda data: b'{"version": 2}',
}
each_damage = pytest.mark.parametrize("how", DAMAGE)


def damage(paths, how):
    for path in (paths := list(paths)):
        lines = path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()]
        path.write_bytes(b"\n".join(map(DAMAGE[how], lines)))
    return {path: path.read_bytes() for path in paths}


def side_files(shop):
    return [path for path in shop.project.state_dir.rglob("*.json*") if path.name != "journal.jsonl"]


@each_damage
@pytest.mark.slow
def test_a_real_run_goes_on_to_its_end_with_every_side_file_damaged(tmp_path, how):
    shop = building(Shop(tmp_path / "shop"), files={".gitignore": ".env\n", ".env": "A=1\n"})
    agent = Agent(shop)
    agent.is_prompted()
    agent.wrote("src/new.py", "NEW = 1\n")
    damaged = damage(side_files(shop), how)
    assert {path.name for path in damaged} >= {"guard.json", "glance.json", "published.json", "ignored-at-start.json"}
    assert shop.cockpit("status", "--line").returncode == 0
    assert not agent.tries_to_write("src/new.py") and last_fault(shop.project)
    beside.submit(shop.project)
    assert shop.resume().stage == "DONE"
    assert shop.cockpit("status", "--line").stdout == "✓ DONE 1/1 unreviewed\n"


@each_damage
def test_each_command_goes_on_or_names_the_file_and_leaves_it_alone(shop, how):
    damaged = damage(side_files(shop), how)
    for words in ("status", "runs", "events", "rules list", "todo list", "todo add Next", "doctor", "gc", "context"):
        assert shop.cockpit(*words.split()).returncode == 0, words
    assert shop.cockpit("todo", "undo").returncode == 0  # of the task that was just added
    for words, name in {
        "todo undo": "000000005.json",
        "clarify --agree": "talk-f111ed.json",
        "audit --confirm": "drift.json",
    }.items():
        done = shop.cockpit(*words.split())
        assert (done.returncode, name in done.stderr) == (2, True), words
    kept = [
        path for path in damaged if path.parent.name in ("undo", "clarifier", "audits") or path.name == "notebook.json"
    ]
    assert [path.read_bytes() for path in kept] == [damaged[path] for path in kept]


@pytest.mark.parametrize(
    ("killed", "note", "folder", "words"),
    [
        ("landing", "checkout/landing.json", "shop.cockpit/shop", "run"),
        ("merging", "runs/*/merging", "shop", "run"),
        ("claim", "claims/*.json", "shop", "gc --yes"),
        ("tasks", "checkout/todo/unfinished.json", "shop", "todo add Next"),
    ],
)
def test_a_damaged_crash_note_is_named_and_kept(thaw, v1, killed, note, folder, words):
    shop = thaw(v1 / "killed" / killed)
    (path,) = shop.project.state_dir.glob(note)
    sound = path.read_bytes()
    for how, change in DAMAGE.items():
        path.write_bytes(change(sound))
        done = Repo(shop.root.parent / folder, git=False).cockpit(*words.split())
        cause = "written by a newer" if how == "newer" and path.suffix else "damaged"
        assert done.returncode and f"{path}: {cause}" in done.stderr, (how, done.stdout)
        assert path.read_bytes() == change(sound)


def test_a_damaged_note_of_a_restore_is_named(shop, v1):
    for change in DAMAGE.values():
        (shop.project.checkout_dir / "restoring.json").write_bytes(change((v1 / "restoring.json").read_bytes()))
        with pytest.raises(CockpitError, match=r"restoring\.json: (damaged|written by a newer)"):
            Trees(shop.project).finish_restoring()
