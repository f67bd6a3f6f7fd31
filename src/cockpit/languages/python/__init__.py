"""Python, with pytest and unittest."""

import ast
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.languages.common.idioms import ToolIdioms
from cockpit.languages.common.language import ImportedName, Language
from cockpit.languages.common.mutants import Edit
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.languages.python.checks import checks_of
from cockpit.languages.python.mutator import PythonMutator
from cockpit.languages.python.nodes import dotted_name
from cockpit.languages.python.source_file import PythonFile, docstring_spans
from cockpit.project.settings import Check

_RUNNER_MODULE = re.compile(
    r"(?:src/)?(?!py/|coverage/)"
    r"(_?pytest|py|pluggy|unittest|doctest|nose2|coverage|xdist|tox|nox|junitxml|iniconfig)(?:\.py$|/)"
)
_RUNNER_TOOLS = ("pytest", "tox", "hatch", "pdm", "poe", "taskipy", "pixi", "pytest_env")
_SHADOWS_RUNNER = " ".join(
    f"/{folder}{name}{end}"
    for name in ("pytest", "_pytest", "pluggy", "unittest", "sitecustomize", "usercustomize")
    for folder in ("", "src/", "tests/")
    for end in (".py", "/__init__.py", "/__main__.py")
)


class Python(Language):
    name = "python"
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt")
    rank = 1
    suffixes = (".py", ".pyi")
    reader = PythonFile
    mutator = PythonMutator
    home_paths = """.pyenv .local/lib .local/share/uv .config/uv .config/pip .config/pypoetry .local/share/virtualenvs
        .virtualenvs .local/share/hatch .local/share/pdm .rye Library/Python"""
    test_modules = "test_*.py *_test.py"
    test_files = f"{test_modules} *_tests.py tests.py /test.py"
    test_support_files = "conftest.py"
    runner_files = """conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py setup.cfg
        pyproject.toml /setup.py sitecustomize.py usercustomize.py sitecustomize/ usercustomize/ *.pth /pytest_*.py
        *.dist-info/ *.egg-info/ .coveragerc"""
    dependency_files = (
        "requirements*.txt requirements*.in /requirements/*.txt /requirements/*.in constraints*.txt Pipfile"
    )
    tooling_files = "MANIFEST.in ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json"
    generated_files = "*_pb2.py *_pb2_grpc.py *_pb2.pyi"
    declaration_files = "*.pyi py.typed"
    marker_files = "py.typed"
    may_be_empty = "__init__.py __init__.pyi conftest.py"
    index_name = "__init__"
    inherits_tests = top_modules_shadow = True
    missing_name = r"cannot import name '(\w+)'"
    no_cache_environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    tools = ToolIdioms(
        runners="pytest|conftest",
        linters="ruff|flake8|pylint|mypy|pyright",
        rivals=frozenset({"ruff", "flake8", "pylint"}),
        signs_of_use={"conftest": "pytest"},
        minimum_keys="(?:cov)?failunder",
        maximum_keys="max(?:complexity|args|branches|statements)|(?:max)?linelength",
        strict_keys=r"disallow\w+|warn\w+|checkuntypeddefs",
        lax_keys=r"ignoreerrors|allowuntyped\w+",
        lax_by_default_keys=r"(?:dis)?allow\w+|warn(?!noreturn)\w+|checkuntypeddefs",
        default_rules=("E", "F", "W"),
        exception_keys="perfileignores|disableerrorcode|omit|excludelines|excludealso|norecursedirs"
        "|collectignore(?:glob)?",
        harmless_exceptions="venv|TYPE_CHECKING",
        limit_flags={"coverage": "(?:cov-)?fail-under", "flake8": "max-complexity"},
        test_command="pytest|addopts",
        lint_command="ruff|mypy|flake8|pylint",
        formatter="black|isort|ruff format",
        leaves_tests_out=r"--deselect[= ]\S{1,200}|--collect-only\b"
        r"|(?:pytest|addopts)\b[^\n]{0,400}?(?:[ \"']-k[ \"'][^\n]{1,200}|-m \\?[\"']?not [\w ]{1,80})"
        r"|\bcollect_ignore(?:_glob)?\.(?:append|extend)\(.{0,200}|\bdef pytest_ignore_collect\b"
        r"|\bitems(?:\[:\] ?=(?! ?sorted)|\.(?:remove|pop|clear)\()|\bdel items\["
        r"|\.add_marker\((?:pytest\.mark\.|[\"'])?(?:skip|xfail)",
        lets_lint_pass=r"--exit-zero\b",
        interpreter=r"python[\d.]*",
        cannot_start=r"\S*python[\d.]*: (?:No module named \S+|can't open file .*)$|error: Failed to spawn.*",
        report_filler=r"collection failure$|\d{3,}(?: |$)",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        return checks_of(top)

    def check_environment(self) -> Mapping[str, str]:
        options = os.environ.get("PYTEST_ADDOPTS", "")
        return {"PYTEST_ADDOPTS": f"{options} --continue-on-collection-errors --maxfail=0".strip()}

    def read_config(self, path: str, text: str) -> object:
        """In a `conftest.py`, only the lists of files to pass over are configuration."""
        if not path.endswith(".py"):
            return None
        lists = []
        for node in PythonFile(path, text).all_statements:
            match node:
                case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
                    if (name := dotted_name(target)).startswith("collect_ignore"):
                        lists.append({name: [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]})
        return lists

    def config_scope(self, section: str, table: Mapping[str, object]) -> list[str]:
        """The modules of one of mypy's overrides."""
        is_override = section.endswith("mypy.overrides")
        modules = table.get("module", "") if is_override else section.partition("mypy-")[2]
        return re.findall(r"([\w*]+)[\w.*]*", str(modules))

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """A new version or dependency in `pyproject.toml` belongs to the product."""

        def runner_of(text: str) -> list[object]:
            document = tomllib.loads(text)
            plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
            return [bool(document), plugins, *map(document.get("tool", {}).get, _RUNNER_TOOLS)]

        with suppress(ValueError, AttributeError):
            if PurePosixPath(path).name == "pyproject.toml" and new and runner_of(old) == runner_of(new):
                return new
        return None

    def with_old_examples(self, old: str, new: str) -> str | None:
        if ">>>" not in old:
            return None
        before, after = docstring_spans(old), docstring_spans(new)
        for owner, (start, end, _) in reversed(after.items()):
            if (span := before.get(owner)) and ">>>" in (docstring := old[span.start : span.end]):
                new = new[:start] + docstring + new[end:]
        return new

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and not name.endswith("__")

    def imported_names(self, text: str) -> list[ImportedName]:
        found = []
        for statement in PythonFile("", text).root.find("import_from_statement"):
            module = statement["module_name"].text.lstrip(".").replace(".", "/")
            for each in (each for each in statement.children if each.field == "name"):
                # Every module has a `__name__`, so the import stays whole.
                removal = Edit(each.start, each.end, "__name__ as __not_imported__")
                alone = Edit(
                    statement.start, statement.start, f"from {statement['module_name'].text} import {each.text}; "
                )
                name, local = (each["name"] or each).text, (each["alias"] or each).text
                found.append(ImportedName(module, name, local, removal, alone))
        return found

    def runner_module_of(self, path: str) -> str | None:
        return found[1] if (found := _RUNNER_MODULE.match(path)) else None

    def shadows_runner(self, path: str, text: str) -> bool:
        return matches(_SHADOWS_RUNNER, path) or (path.endswith(".pth") and text.startswith("import"))

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        return detail.startswith("collection failure")

    def function_name(self, group: str, name: str) -> str | None:
        return found[1] if (found := re.fullmatch(r"(\w+)\[.*\]", name, re.DOTALL)) else None

    def files_named(self, name: str) -> Iterable[str]:
        parts = name.split(".")
        return ("/".join(parts[:end]) + ".py" for end in range(len(parts), 0, -1))


LANGUAGE = Python()
