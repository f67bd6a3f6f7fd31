"""The real `go test`, `cargo test` and `ctest`, started by commands that ask for no report."""

import json

import pytest

from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.detection import detect_checks
from cockpit.evidence.file_kinds import FileKinds
from cockpit.git.gateway import Git
from cockpit.project.settings import Settings
from tests.runners.outcomes import assert_unchanged, needs, results

ENDED = "the runner ended before this had a result"


def go_file(package, *tests, imports=""):
    functions = "".join(f"func {name}(t *testing.T) {{ {body} }}\n" for name, body in tests)
    return f'package {package}\nimport ("testing"{imports})\n{functions}'


ROWS = 't.Run("a b", func(t *testing.T) { t.Error("got 0") }); t.Run("c", func(t *testing.T) { t.Skip() })'
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "a_test.go": go_file("shop", ("TestTotal", 'print("no line end")')),
    "cart/a_test.go": go_file("cart", ("TestRows", ROWS), ("TestTotal", "")),
    "plain/a.go": "package plain\n",
}


def trial(folder, *only, bail=False):
    """The start of a command that runs as a trial."""
    order = {"only": only or None, "bail": bail, "log": "/dev/null", "files": [], "serve": False}
    (folder / "order.json").write_text(json.dumps(order))
    return f"COCKPIT_TRIAL={folder}"


def places(repo, outcome):
    repo.commit({".gitignore": "target/\n"})
    locator = Locator(Git(repo.root), repo.git("rev-parse", "HEAD^{tree}"), FileKinds(Settings(version=1)))
    return {case.id: (place.path, place.line) for case in outcome.cases if (place := locator.find(case))}


@needs("go")
@pytest.mark.slow
def test_go(run, repo, tmp_path):
    outcome = run("go test ./...", GO)
    assert results(outcome) == {
        "example.com/shop > TestTotal": "passed",
        "example.com/shop/cart > TestTotal": "passed",
        "example.com/shop/cart > TestRows": "a_test.go:3: got 0",
        "example.com/shop/cart > TestRows/a_b": "a_test.go:3: got 0",
        "example.com/shop/cart > TestRows/c": "skipped",
    }
    assert not outcome.stopped_early
    assert sorted(set(places(repo, outcome).values())) == [
        ("a_test.go", 3),
        ("cart/a_test.go", 3),
        ("cart/a_test.go", 4),
    ]
    assert_unchanged(outcome, repo, "go test ./...", order=sorted)  # packages finish in any order
    cached = run("go version && go test .")
    assert "(cached)" in cached.output and "=== RUN" in run("go test -v .").output
    assert results(cached) == {"example.com/shop > TestTotal": "passed"}

    chosen = run(f"{trial(tmp_path, ('example.com/shop/cart', 'TestTotal'))} go test -timeout 1m ./...")
    assert results(chosen) == {"example.com/shop/cart > TestTotal": "passed"}
    bailed = run(f"{trial(tmp_path, bail=True)} go test ./cart")
    assert bailed.stopped_early and "example.com/shop/cart > TestTotal" not in results(bailed)


@needs("go")
def test_go_packages_that_do_not_build_or_do_not_finish(run):
    files = {
        "go.mod": GO["go.mod"],
        "broken/a_test.go": go_file("broken", ("TestA", "gone()")),
        "exits/a_test.go": go_file("exits", ("TestA", ""), ("TestB", "os.Exit(3)"), ("TestC", ""), imports='; "os"'),
    }
    outcome = run("go test ./...", files)
    assert results(outcome) == {
        "example.com/shop/broken": "broken/a_test.go:3:28: undefined: gone",
        "example.com/shop/exits > TestA": "passed",
        "example.com/shop/exits > TestB": ENDED,
    }
    assert ([case.id for case in outcome.unloaded], outcome.stopped_early) == (["example.com/shop/broken"], True)


def crate(name):
    return {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'}


CART = """#[test] fn adds() { println!("test fake ... ok"); }
#[test] fn ships() { assert!(false, "got 0"); }
#[test] #[ignore] fn later() {}
#[test] #[should_panic] fn refuses() { panic!() }
"""
TRYBUILD = 'use std::io::Write; #[test] fn works() { std::io::stderr().write_all(b"test ui/a.rs ... ok\\n").ok(); }'
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
    **crate("a"),
    **crate("b"),
    "a/src/lib.rs": "mod cart;\n/// ```\n/// a::total();\n/// ```\npub fn total() {}\n",
    "a/src/cart.rs": CART,
    "a/tests/it.rs": "#[test] fn works() {}\n",
    "b/tests/it.rs": TRYBUILD,
    "b/src/lib.rs": "",
}


@needs("cargo")
@pytest.mark.slow
def test_cargo(run, repo, tmp_path):
    outcome = run("cargo test --no-fail-fast", RUST)
    assert results(outcome) == {
        "a/src/lib.rs > cart::adds": "passed",
        "a/src/lib.rs > cart::ships": "got 0",
        "a/src/lib.rs > cart::later": "skipped",
        "a/src/lib.rs > cart::refuses": "passed",
        "a/src/lib.rs > total (doc)": "passed",
        "a/tests/it.rs > works": "passed",
        "b/tests/it.rs > works": "passed",
    }
    assert not outcome.stopped_early
    assert places(repo, outcome)["a/src/lib.rs > cart::ships"] == ("a/src/cart.rs", 2)

    quiet = run("cargo test -q")
    assert (len(quiet.cases), quiet.stopped_early, "adds" in quiet.output) == (7, False, False)

    chosen = run(f"{trial(tmp_path, ('a/src/lib.rs', 'cart::adds'))} cargo test")
    assert results(chosen) == {"a/src/lib.rs > cart::adds": "passed"} and "tests/it.rs" not in chosen.output
    bailed = run(f"{trial(tmp_path, bail=True)} cargo test --no-fail-fast")
    assert (len(bailed.cases), bailed.stopped_early) == (4, True)

    crashed = run("cargo test -p b -- --test-threads 1", {"b/tests/it.rs": "#[test] fn a() { std::process::exit(0) }"})
    assert (results(crashed), crashed.exit_code, crashed.stopped_early) == ({"b/tests/it.rs > a": ENDED}, 0, True)

    broken = run("cargo test -p b", {"b/tests/it.rs": "#[test] fn a() { gone() }"})
    assert [(case.id, "`gone`" in case.cause) for case in broken.unloaded] == [("b/tests/it.rs", True)]


CMAKE = """cmake_minimum_required(VERSION 3.21)
project(shop NONE)
enable_testing()
add_test(NAME adds COMMAND true)
add_test(NAME ships COMMAND sh -c "echo got 0; false")
add_test(NAME unbuilt COMMAND gone)
add_test(NAME off COMMAND true)
add_test(NAME later COMMAND false)
set_tests_properties(off PROPERTIES DISABLED ON)
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 1)
"""


@needs("ctest")
def test_a_cmake_project_is_built_with_its_tests_and_leaves_nothing_to_commit(repo, run):
    tests = 'option(SHOP_BUILD_TESTS "" OFF)\nif(SHOP_BUILD_TESTS)\nadd_test(NAME adds COMMAND true)\nendif()\n'
    repo.commit({"CMakeLists.txt": CMAKE.partition("add_test")[0] + tests, "Makefile": "test:\n\techo demo\n"})
    (check,) = detect_checks(repo.root)
    assert results(run(check.run)) == {"adds": "passed"}
    assert repo.git("status", "--porcelain", "--ignored") == ""


@needs("ctest")
@pytest.mark.parametrize("options", ["", "--output-junit {junit}"])
def test_ctest(run, options):
    assert results(run(f"cmake -B out && ctest --test-dir out {options}", {"CMakeLists.txt": CMAKE})) == {
        "adds": "passed",
        "ships": "got 0",
        "unbuilt": "Unable to find executable",
        "off": "skipped",
        "later": "skipped",
    }
