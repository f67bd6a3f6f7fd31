"""A `cockpit.yaml` in one folder of a repository, beside a library and another project."""

import json
from pathlib import Path

import pytest

from cockpit.actions import editing
from cockpit.actions import turns as turn_actions
from cockpit.audit.subject import AuditSubject, InputNames
from cockpit.copies.private_copy import private_copy
from cockpit.git.changes import Change
from cockpit.git.read_only import ReadOnlyGit
from cockpit.git.trees import Trees
from cockpit.hooks import turn_hooks
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, run_lock
from cockpit.project.settings import load_settings
from cockpit.review.discarding import Selection
from cockpit.review.session import ReviewRequest, load_review
from cockpit.runs.model.stages import Stage
from cockpit.runs.opening import Occupied
from cockpit.runs.render.landing_text import landing_sections
from tests.beside.agent import Agent, building
from tests.cast import PLAN, Shop, plan
from tests.support import Repo
from tests.turns.conftest import Beside, verify_now

LIBRARY = "../../lib/money.py"
CHECK = {"name": "tests", "run": "test -e ../../node_modules/left && ! grep -rn BROKEN src ../../lib"}
STRAYS = {"write": {"src/us_001.py": "VALUE = 1\n", LIBRARY: "RATE = 2\n"}}


@pytest.fixture
def top(repo):
    repo.commit({"lib/money.py": "RATE = 1\n", ".gitignore": "node_modules/\n"})
    repo.write({"node_modules/left": ""})
    return repo


def project_in(top, name):
    shop = Shop(top.root.parent / name / "unused")
    shop.root = top.root / "apps" / name
    return shop


@pytest.fixture
def store(top):
    return project_in(top, "store").set_up(checks=[CHECK], roles=["reviewer"])


@pytest.fixture
def blog(top, store):
    return project_in(top, "blog").set_up(checks=[CHECK])


def test_the_nearest_settings_decide_and_each_project_has_its_own_tasks(top, store, blog):
    assert [Project.find(top.root / path).folder for path in ("apps/store/src", "apps", "lib")] == [
        "apps/store",
        "",
        "",
    ]
    assert Repo(store.root / "src", git=False).cockpit("todo", "add", "Gift cards").returncode == 0
    assert "Gift cards" in store.cockpit("todo", "list").stdout and (store.root / "todo/pending").is_dir()
    assert "Gift cards" not in blog.cockpit("todo", "list").stdout + top.cockpit("todo", "list").stdout


@pytest.mark.parametrize(
    "files, options, folder",
    [
        (["package.json", "web/package.json", "api/go.mod"], [], "web"),
        (["web/package.json"], [], "web"),
        (["pyproject.toml", "web/package.json"], [], ""),
        (["pyproject.toml"], [], ""),
        (["cockpit.yaml", "web/package.json", "api/go.mod"], [], ""),
        (["cockpit.yaml"], ["--here"], "web/src"),
    ],
)
def test_init_takes_the_package_of_a_monorepo_and_the_top_of_any_other(repo, files, options, folder):
    texts = {"package.json": "{}", "cockpit.yaml": "version: 1\n"}
    repo.write({name: texts.get(Path(name).name, "") for name in files})
    assert Repo(repo.root / "web/src", git=False).json("init", *options)["folder"] == folder
    assert (repo.root / folder / "cockpit.yaml").is_file()


def test_checks_are_detected_with_the_workspaces_manager_and_environment(repo):
    repo.write({"pnpm-lock.yaml": "", ".venv/pyvenv.cfg": "", "api/pytest.ini": "", "api/test_a.py": ""})
    repo.write({"web/package.json": json.dumps({"scripts": {"test": "mocha"}})})
    web, api = (Repo(repo.root / name, git=False).json("init", "--here")["checks"][0]["run"] for name in ("web", "api"))
    assert web == "pnpm run test" and api.startswith("../.venv/bin/python -m pytest")


def test_a_copy_holds_the_whole_checkout_at_the_tree_that_is_asked_for(top, store):
    old = Trees(store.project).snapshot()
    store.write({LIBRARY: "RATE = 2\n", "../../new/b c.py": "", "src/cart.py": None})
    with private_copy(store.project, load_settings(store.project), old) as copy:
        assert copy.root == copy.top / "apps/store" and not copy.root.is_relative_to(top.root)
        assert (copy.root / LIBRARY).read_text() == "RATE = 1\n" and (copy.root / "src/cart.py").is_file()
        assert (copy.top / "node_modules/left").is_file() and not (copy.top / "new").exists()


def test_a_patch_names_its_files_from_the_project(store):
    store.write({LIBRARY: "RATE = 2\n", "src/cart.py": None, "src/a cart.py": "STATE = 'fine'\n"})
    trees = Trees(store.project)
    lines = Change(trees.git, "HEAD", trees.snapshot()).patch().split("\n")
    assert [line for line in lines if line.startswith(("diff", "rename", "---", "+++"))] == [
        "diff --git a/src/cart.py b/src/a cart.py",
        "rename from src/cart.py",
        "rename to src/a cart.py",
        f"diff --git a/{LIBRARY} b/{LIBRARY}",
        f"--- a/{LIBRARY}",
        f"+++ b/{LIBRARY}",
    ]


def test_the_auditor_gets_a_change_outside_within_its_own_folder(store):
    store.write({LIBRARY: "RATE = 2\n"})
    trees = Trees(store.project)
    assert AuditSubject.of_change(Change(trees.git, "HEAD", trees.snapshot())).files == {LIBRARY: "RATE = 2\n"}
    assert InputNames().name_for(LIBRARY) == "_above/_above/lib/money.py"


@pytest.mark.slow
def test_verify_names_what_changed_outside_and_fails_if_that_breaks_the_project(store):
    store.write({LIBRARY: "RATE = 2  # type: ignore\n", "src/cart.py": "STATE = 2\n"})
    passed = store.json("verify")
    assert passed["verdict"] == "accepted" and any(LIBRARY in note for note in passed["notes"])
    store.write({LIBRARY: "RATE = 'BROKEN'\n"})
    assert store.json("verify")["verdict"] == "rejected"
    store.write({LIBRARY: "RATE = 1\n", "src/cart.py": "STATE = 2  # type: ignore\n"})
    assert "file=apps/store/src/cart.py,line=1" in store.cockpit("verify", "--format", "github").stdout


def test_what_another_package_has_built_counts_as_installed(top, store):
    store.configure(checks=[{"name": "tests", "run": "test -e ../../lib/dist/money.js"}])
    top.commit({".gitignore": "node_modules/\ndist/\n"})
    store.write({"../../lib/dist/money.js": "", "src/cart.py": "STATE = 'money'\n"})
    assert store.json("verify")["verdict"] == "accepted"


@pytest.mark.slow
def test_a_storys_change_outside_is_a_doubt_and_lands_in_plain_sight(top, store, blog):
    blog.write({"todo/pending/01-mine.md": "# Mine\n"})
    state = store.script(implementer=[STRAYS]).run()
    assert f"where its checks may not look: {LIBRARY}" in store.prompts("reviewer")[0]
    assert landing_sections(store.project, state)["Outside this project (1)"] == [f"M {LIBRARY} (+1 -1)"]
    assert store.cockpit("approve", "--merge").returncode == 0
    assert (top.git("show", "main:lib/money.py"), top.git("status", "--short")) == ("RATE = 2", "?? apps/blog/todo/")
    assert "[x]" in top.git("show", f"main:apps/store/{PLAN}")


@pytest.mark.slow
def test_a_change_outside_that_is_not_accepted_is_saved_and_in_no_commit(top, store):
    store.script(implementer=[STRAYS], reviewer=[{"justified": False}]).run()
    assert store.cockpit("abort").returncode == 0
    assert (
        top.read("lib/money.py") == "RATE = 1\n"
        and len(top.git("log", "--branches", "--format=%h", "lib").split()) == 1
    )
    refs = top.git("for-each-ref", "--format=%(refname)", "refs/cockpit").split()
    assert "RATE = 2" in [top.git("show", f"{ref}:lib/money.py") for ref in refs]


def test_one_project_works_in_a_checkout_at_a_time(store, blog):
    with run_lock(store.project), pytest.raises(Busy, match="another project"), run_lock(blog.project):
        pass
    store.run(yes=False)
    with pytest.raises(Occupied, match=r"(?s)apps/store.*--worktree"):
        blog.run()


@pytest.mark.slow
def test_two_projects_run_the_same_plan_in_worktrees_and_both_merge(top, store, blog):
    folders = [each.json("run", PLAN, "--worktree", "--yes")["folder"] for each in (store, blog)]
    assert folders == [f"{top.root}.cockpit/shop/apps/store", f"{top.root}.cockpit/shop-2/apps/blog"]
    for project, name in ((store, "shop"), (blog, "shop-2")):
        assert project.cockpit("--run", name, "approve", "--merge").returncode == 0
        assert project.read(PLAN) != plan() and (project.root / "src/us_001.py").is_file()
    assert (top.git("branch"), top.git("status", "--short")) == ("* main", "")
    assert not Path(f"{top.root}.cockpit").exists()


def test_review_shows_a_change_outside_and_can_discard_it(store):
    store.write({LIBRARY: "RATE = 2\n", "src/cart.py": "STATE = 2\n", "../../lib/new.py": "X = 1\n"})
    session = load_review(ReadOnlyGit(store.project), ReviewRequest())
    assert [file.path for file in session.files] == ["src/cart.py", LIBRARY, "../../lib/new.py"]
    editing.discard(session, list(map(Selection, session.files)))
    assert store.git("status", "--short") == ""
    editing.undo(load_review(ReadOnlyGit(store.project), ReviewRequest()))
    assert store.read(LIBRARY) == "RATE = 2\n"


@pytest.fixture
def talking(store, monkeypatch):
    monkeypatch.delenv("COCKPIT_ROLE", raising=False)
    for module in (turn_hooks, turn_actions):
        monkeypatch.setattr(module, "start_verifier", verify_now)
    turn_actions.allow_commands(store.project, turn_actions.own_commands(store.project))
    return Beside(store)


def test_a_rewind_takes_back_the_turns_change_outside_but_not_another_projects_turn(talking, store, blog):
    neighbour = Beside(blog, session="s2")

    def both_work():
        store.write({"src/cart.py": "STATE = 2\n", LIBRARY: "RATE = 2\n"})
        neighbour.turn({"src/cart.py": "STATE = 'blog'\n"})

    talking.is_prompted()
    talking.runs(both_work)
    talking.stops("Done.")
    [turn] = store.json("turns")["turns"]
    assert (sorted(turn["files"]), turn["verdict"]) == ([LIBRARY, "src/cart.py"], "held")
    turn_actions.rewind(store.project, 1)
    assert store.git("status", "--short") == "M ../blog/src/cart.py"


@pytest.mark.parametrize("name, variable", [("claude", "CLAUDE_PROJECT_DIR"), ("gemini", "GEMINI_PROJECT_DIR")])
def test_a_hook_keeps_its_project_wherever_the_shell_has_gone(top, blog, monkeypatch, name, variable):
    monkeypatch.delenv("COCKPIT_ROLE", raising=False)
    shop = building(project_in(top, "till"))
    monkeypatch.setenv(variable, str(shop.root))
    other = Repo(top.root.parent / "other")
    for number, folder in enumerate((shop.root / "src", top.root, blog.root, other.root, top.root.parent)):
        agent = Agent(Repo(folder, git=False), name, f"s{number}")
        assert "decision" in agent.tries_to_run("cockpit approve")
        assert "US-001" in agent.begins(), folder
    monkeypatch.setenv(variable, str(blog.root))
    assert not Agent(shop, name, "visitor").begins()


def test_a_conversation_follows_its_agent_into_a_worktree(talking, top, store, monkeypatch):
    top.git("worktree", "add", "-q", "../idea")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(store.root))
    Agent(Repo(top.root.parent / "idea/lib", git=False)).is_prompted()
    assert (len(Beside(Repo(top.root.parent / "idea/apps/store", git=False)).turns), talking.turns) == (1, [])


def test_an_open_run_holds_its_project_when_the_settings_are_deleted(store):
    store.run(yes=False)
    store.write({"cockpit.yaml": None})
    assert store.project.folder == "apps/store" and store.state.stage is not Stage.DONE
