"""The checks that are proposed for each kind of project."""

import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from cockpit.base.errors import CockpitError
from cockpit.evidence.detection import detect_checks
from cockpit.project.settings import parse_settings
from cockpit.setup.settings_file import settings_text
from tests.support import Repo

PYTEST = "-m pytest -q --junitxml={junit}"
VITEST = "--reporter=default --reporter=junit --outputFile.junit={junit}"
NODE = (
    "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination={junit}"
)
TEST = {"tests/test_a.py": "def test_a(): ..."}
CASE = "import unittest\nclass A(unittest.TestCase): ..."
DJANGO = {"tests/test_a.py": "from django.test import TestCase", "tests/settings.py": ""}
VENV = {".venv/pyvenv.cfg": "", ".venv/bin/ruff": ""}
RUFF = "ruff check --no-fix --output-format concise"
REAL_PATH = os.environ["PATH"]


def package(**fields):
    return json.dumps(fields)


def scripts(**named):
    return {"package.json": package(scripts={name.replace("_", ":"): text for name, text in named.items()})}


@pytest.fixture
def detect(tmp_path, monkeypatch):
    def detect(files, programs=()):
        folder = Repo(tmp_path / "my shop", git=False)
        folder.write(files)
        for name in programs:
            (tmp_path / name).touch(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        checks = detect_checks(folder.root)
        assert list(parse_settings(settings_text((), checks)).checks) == checks
        return checks

    return detect


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({"README.md": ""}, []),
        ({"pyproject.toml": ""}, []),
        (TEST, [f"python3 {PYTEST}"]),
        ({**TEST, "uv.lock": ""}, [f"uv run --frozen python {PYTEST}"]),
        ({**TEST, "pyproject.toml": "[tool.poetry]\nname = 'a'"}, [f"poetry run python {PYTEST}"]),
        (
            {**TEST, **VENV, "uv.lock": "", "ruff.toml": ""},
            [f".venv/bin/python -m {RUFF}", f".venv/bin/python {PYTEST}"],
        ),
        ({"ruff.toml": ""}, []),
        (
            {"uv.lock": "", "pyproject.toml": "dev = ['mypy']\n[tool.mypy]", "src/a.py": ""},
            ["uv run --frozen mypy src"],
        ),
        ({"tests/test_a.py": CASE}, ["python3 -m unittest discover -s tests"]),
        ({"tests/test_a.py": CASE, "tests/__init__.py": ""}, ["python3 -m unittest"]),
        ({"tests/test_a.py": CASE, "requirements-dev.txt": "pytest>=8"}, [f"python3 {PYTEST}"]),
        (
            {"tests/test_a.py": CASE, "requirements.txt": "pytest", **VENV},
            [".venv/bin/python -m unittest discover -s tests"],
        ),
        ({"tests/a_test.py": CASE, "tests/__init__.py": ""}, ["python3 -m unittest discover -p '*test*.py'"]),
        ({"test.py": CASE, "src/a.py": ""}, ["PYTHONPATH=src python3 -m unittest"]),
        (
            {"src/a/__init__.py": "", "src/a/tests/__init__.py": "", "src/a/tests/test_a.py": CASE},
            ["python3 -m unittest discover -s src"],
        ),
        ({**DJANGO, "runtests.py": "import django"}, ["python3 runtests.py"]),
        ({**DJANGO, "requirements.txt": "pytest"}, ["python3 -m django test --settings=tests.settings"]),
        (
            {**DJANGO, "tox.ini": "DJANGO_SETTINGS_MODULE = tests.lite", "tests/lite.py": ""},
            ["python3 -m django test --settings=tests.lite"],
        ),
        ({**DJANGO, "setup.cfg": "[tool:pytest]\nDJANGO_SETTINGS_MODULE = tests.settings"}, [f"python3 {PYTEST}"]),
        ({**DJANGO, "tests/test_b.py": "import pytest"}, [f"DJANGO_SETTINGS_MODULE=tests.settings python3 {PYTEST}"]),
        ({"uv.lock": "", "pyproject.toml": "[dependency-groups]\ntyping = ['pyright']\n[tool.pyright]"}, []),
        ({"Makefile": "build:\n\tcc\ntest:\n\t./a"}, ["make build", "make test"]),
        ({"CMakeLists.txt": "project(a C)", "support/build.gradle": ""}, []),
        ({"manage.py": "", "shop/tests.py": CASE}, ["python3 manage.py test"]),
        ({"node_modules/x/test_a.py": "", "examples/go.mod": "module x"}, []),
        (scripts(test='echo "Error: no test specified" && exit 1'), []),
        (scripts(lint="eslint --fix .", test="jest --watch"), []),
        (scripts(build="tsc", test="ava", lint="eslint ."), ["npm run lint", "npm run test", "npm run build"]),
        (scripts(test="vitest"), [f"npm run test -- --run {VITEST}"]),
        ({**scripts(test="tsc && vitest run"), "pnpm-lock.yaml": ""}, [f"pnpm run test {VITEST}"]),
        ({**scripts(test="jest"), "yarn.lock": ""}, ["yarn run test"]),
        (scripts(test="mocha -R spec"), ["npm run test"]),
        (
            scripts(test="npm run test:a && npm run test:b", test_a="jest", test_b="y"),
            ["npm run test:a", "npm run test:b"],
        ),
        ({**scripts(lint="jshint .", typecheck="tsc"), "node_modules/.bin/x": ""}, []),
        (scripts(check="tsc --strict --noEmit"), ["npm run check"]),
        (scripts(test="react-scripts test"), ["CI=true npm run test"]),
        (scripts(test="c8 --100 node --test"), [f"npm run test -- {NODE}"]),
        (scripts(test="node --test test/*.js"), [f"node --test {NODE} test/*.js"]),
        (scripts(test="node --test test/*.js", pretest="tsc"), ["npm run test"]),
        (scripts(test="vitest run | tee log"), ["npm run test"]),
        (
            scripts(test="npm run lint && npm run test:a && npm run test:b", lint="x", test_a="vitest run", test_b="y"),
            ["npm run lint", f"npm run test:a -- {VITEST}", "npm run test:b"],
        ),
        (scripts(test="npm run generate && npm run test:a", generate="x", test_a="vitest run"), ["npm run test"]),
        ({"go.mod": "module shop"}, ["go vet ./...", "go test ./..."]),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace --no-fail-fast"]),
        ({"Makefile": "test := 1\ncheck lint: x\n\ttrue\nbuild:\n\tcc"}, ["make lint", "make check", "make build"]),
        ({**TEST, "Makefile": "lint:\n\tblack .\ntest:\n\tpytest\nbuild:\n\tx"}, [f"python3 {PYTEST}"]),
        ({"Makefile": "lint:\r\n\tblack --check .\r\n"}, ["make lint"]),
    ],
)
def test_commands(detect, files, runs):
    assert [check.run for check in detect(files)] == runs


def test_nextest_is_used_where_it_is_set_up_and_installed(detect):
    files = {"go.mod": "module a", "Cargo.toml": "", ".config/nextest.toml": "[profile.ci.junit]\npath = 'j.xml'"}
    *_, rust = detect(files, ["cargo-nextest"])
    assert (rust.name, rust.report) == ("rust tests", "target/nextest/ci/j.xml")


def test_tests_that_unittest_cannot_find_in_one_run_go_to_pytest(detect):
    (check,) = detect({"tests/unit/test_a.py": CASE, "tests/api/test_b.py": CASE}, ["pytest"])
    assert check.run == f"python3 {PYTEST}"


def test_a_type_checker_from_outside_the_projects_environment_is_not_used(detect):
    files = {"pyproject.toml": "[tool.pyright]\n[tool.ruff]"}
    assert [check.name for check in detect(files, ["python3", "pyright", "ruff"])] == ["ruff", "pyright"]
    assert [check.name for check in detect(files | {".venv/pyvenv.cfg": ""})] == ["ruff"]


BUILT = {"main": "./lib/a.js", "name": "shop"}


@pytest.mark.parametrize(
    ("named", "fields", "test", "order"),
    [
        ({"lint": "publint"}, {}, "", "types build lint tests"),
        ({"lint": "npm run size", "size": "du dist/a.js"}, {}, "", "types build lint tests"),
        ({}, {}, "import a from '../dist/a.js'", "lint types build tests"),
        ({}, BUILT, "require('..')", "lint types build tests"),
        ({}, BUILT, "import a from 'shop'", "lint types build tests"),
        ({}, BUILT, "require('../src')", "lint types tests build"),
        ({"pretest": "npm run build"}, BUILT, "require('..')", "lint types tests build"),
    ],
)
def test_a_build_comes_before_the_checks_that_read_its_output(detect, named, fields, test, order):
    named = {"build": "rollup -c", "lint": "eslint", "typecheck": "tsc", "test": "mocha", **named}
    checks = detect({"package.json": package(scripts=named, **fields), ".gitignore": "/lib\n", "test/a.js": test})
    assert " ".join(check.name for check in checks) == order


def places(checks):
    return {check.name: (check.cwd, *check.paths) for check in checks}


@pytest.mark.parametrize(
    "workspace",
    [
        {"package.json": package(workspaces=["libs/*", "!libs/old"], scripts={"test": "turbo run test"})},
        {"package.json": "{}", "pnpm-workspace.yaml": "packages: ['./libs/**', '!**/old']"},
    ],
)
def test_a_package_is_checked_again_when_what_it_needs_changes(detect, workspace):
    needs = {"core": {}, "api": {"core": "*"}, "web": {"api": "*"}, "old": {}}
    files = {f"libs/{n}/package.json": package(name=n, scripts={"test": "x"}, dependencies=d) for n, d in needs.items()}
    assert places(detect(workspace | files)) == {
        "libs/api tests": ("libs/api", "/libs/api/", "/libs/core/", "/package.json"),
        "libs/core tests": ("libs/core", "/libs/core/", "/package.json"),
        "libs/web tests": ("libs/web", "/libs/web/", "/libs/api/", "/libs/core/", "/package.json"),
    }


def test_a_root_script_that_does_the_work_itself_is_enough(detect):
    root = {"package.json": package(workspaces=["a"], scripts={"test": "ava"})}
    assert places(detect({**root, "a/package.json": package(scripts={"test": "ava"})})) == {"tests": (".",)}


def test_a_root_script_does_not_hide_a_package_that_rewrites_files(detect):
    root = {"package.json": package(workspaces=["a"], scripts={"lint": "npm run lint --workspaces"})}
    assert detect({**root, "a/package.json": package(scripts={"lint": "biome check --write"})}) == []


def test_a_back_end_beside_a_front_end(detect):
    back = {"back end/requirements.txt": "", "back end/test_a.py": "def test(): ...", **VENV}
    checks = detect({**back, "web/package.json": package(scripts={"test": "ava"}), "web/yarn.lock": ""})
    assert [(check.cwd, check.run) for check in checks] == [
        ("back end", f"../.venv/bin/python {PYTEST}"),
        ("web", "yarn run test"),
    ]


def test_a_uv_workspace(detect):
    files = {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['pkg/*']", "uv.lock": ""}
    for name, needs in (("a", []), ("b", ["shop_a>=1"])):
        manifest = f"[project]\nname = 'shop-{name}'\ndependencies = {needs}"
        files |= {f"pkg/{name}/pyproject.toml": manifest, f"pkg/{name}/test_x.py": "def test(): ..."}
    assert places(detect(files)) == {
        "pkg/a tests": ("pkg/a", "/pkg/a/", "/pyproject.toml", "/uv.lock"),
        "pkg/b tests": ("pkg/b", "/pkg/b/", "/pkg/a/", "/pyproject.toml", "/uv.lock"),
    }


def test_go_modules(detect):
    found = places(detect({"a/go.mod": "module x/a", "b/go.mod": "module x/b\nrequire x/a v0.0.0"}))
    assert (found["a tests"], found["b tests"]) == (("a", "/a/"), ("b", "/b/", "/a/"))


@pytest.mark.parametrize(("name", "text"), [("package.json", '{\n"scripts": }'), ("pyproject.toml", "a = 1\nb =\n")])
def test_a_broken_manifest_is_an_error_only_at_the_root(detect, name, text):
    assert detect({f"template/{name}": text, f"web/{name}": text}) == []
    with pytest.raises(CockpitError, match=f"{name}.*line 2"):
        detect({name: text})


@pytest.mark.parametrize("manifest", ["[1]", '{"scripts": [1], "workspaces": 3}', '{"scripts": {"test": null}}'])
def test_a_manifest_of_an_odd_shape_says_nothing(detect, manifest):
    assert detect({"package.json": manifest, "pyproject.toml": "tool = 1", "Makefile": b"\xff\x00\xfe"}) == []


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize("script", ["node --test", "node --test a.test.js"])
def test_the_command_for_node_really_leaves_a_report(detect, tmp_path, script):
    (check,) = detect({**scripts(test=script), "a.test.js": "require('node:test')('adds', () => {})"})
    env = {**os.environ, "PATH": REAL_PATH, "npm_config_update_notifier": "false"}
    subprocess.run(check.run.format(junit="j.xml"), shell=True, cwd=tmp_path / "my shop", env=env, check=True)
    assert ElementTree.parse(tmp_path / "my shop/j.xml").find(".//testcase").get("name") == "adds"
