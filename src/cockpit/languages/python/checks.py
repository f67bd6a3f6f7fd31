"""Proposes the checks of a Python project: its tests and its linters."""

import os
import re
import shlex
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

from cockpit.languages.common.package_folders import PackageFolder, depended_on
from cockpit.project.settings import Check

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "pytest.ini", "tox.ini")
# `--frozen`, since a check must leave the lock file as it is.
_MANAGERS = {
    "uv.lock": "uv run --frozen",
    "poetry.lock": "poetry run",
    "pdm.lock": "pdm run",
    "Pipfile.lock": "pipenv run",
}
_TEST_FILES = ("test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py")
_SAMPLED_TESTS = 40
_NEEDS_PYTEST = re.compile(r"(?m)^(?:(?:import|from) pytest\b|(?:async )?def test_|class Test\w*(?:\((?:object)?\))?:)")
_DJANGO_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tests/run_tests.py")
_DJANGO_SETTINGS = ("test*/settings.py", "test*/settings/__init__.py", "test_settings.py", "*/test*/settings.py")
_NAMES_DJANGO_SETTINGS = re.compile(r"(?a)(?:DJANGO_SETTINGS_MODULE\s*[=:]\s*|--settings[= ]|--ds[= ])[\"']?(\w[\w.]*)")


def checks_of(top: PackageFolder) -> list[Check]:
    """A root that is a Python project runs its packages' tests too, unless it is a workspace that has none."""
    members = top.members(top.strings("pyproject.toml", "tool", "uv", "workspace", "members"), "pyproject.toml")
    packages = members or top.packages(*_MANIFESTS)
    whole = _uses_pytest_settings(top) or bool(_test_files(top, packages))
    found = _linters(top, _Environment(top, top), []) + (_tests(top, _Environment(top, top), []) if whole else [])
    if whole and not members:
        return found
    needs = {one: [other for other in packages if _requires(one, other)] for one in packages}
    for package in packages:
        environment = _Environment(package, top)
        also = [*depended_on(package, needs), *top.patterns("pyproject.toml", *_MANAGERS)]
        found += _linters(package, environment, also)
        if not (whole and _covers(top, package)):
            found += _tests(package, environment, also)
    return found


class _Environment:
    """How the project's own Python and its tools are started."""

    def __init__(self, folder: PackageFolder, top: PackageFolder) -> None:
        places = (folder, top, *top.above)
        venvs = (
            one.path / name for one in places for name in (".venv", "venv", "env") if one.has(f"{name}/pyvenv.cfg")
        )
        self._venv = next(venvs, None)
        manager = next((run for one in places for lock, run in _MANAGERS.items() if one.has(lock)), "")
        if not manager and folder.table("pyproject.toml", "tool", "poetry"):
            manager = _MANAGERS["poetry.lock"]
        # A virtual environment is the quicker way in, and holds the extras that the person chose to install.
        self._manager = "" if self._venv else manager
        self._declared = "\n".join(_dependencies(one) for one in places)
        self._optional = _optional_packages(folder)
        if self._venv:
            self.python = shlex.quote(os.path.relpath(self._venv / "bin" / "python", folder.path))
        elif manager:
            self.python = f"{manager} python"
        else:
            self.python = "python" if shutil.which("python") else "python3"

    def declares(self, tool: str) -> bool:
        return self._has(tool) or re.search(rf"(?im)(^\s*|[\"']){tool}\b", self._declared) is not None

    def lacks(self, tool: str) -> bool:
        """Known only where the environment has been made."""
        return self._venv is not None and not self._has(tool)

    def command(self, tool: str) -> str | None:
        """None if the tool is not at hand, as when only pre-commit installs it."""
        if self._has(tool):
            return f"{self.python} -m {tool}"
        if self._manager and self.declares(tool) and tool not in self._optional:
            return f"{self._manager} {tool}"
        found = shutil.which(tool)
        # A type checker from elsewhere does not see the project's packages, and reports every import of them.
        is_beside_python = (
            found and not self._venv and Path(found).parent == Path(shutil.which(self.python) or "").parent
        )
        return tool if found and (is_beside_python or tool not in ("mypy", "pyright")) else None

    def _has(self, tool: str) -> bool:
        return self._venv is not None and (self._venv / "bin" / tool).exists()


def _optional_packages(folder: PackageFolder) -> set[str]:
    """Those of extras and groups, which a manager does not install unless it is asked."""
    groups = folder.table("pyproject.toml", "dependency-groups")
    chosen = folder.data("pyproject.toml", "tool", "uv", "default-groups") or ["dev"]
    usual = list(groups) if chosen == "all" or not folder.has("uv.lock") else re.findall(r"[\w-]+", str(chosen))
    for name in usual:
        usual += [each for each in re.findall(r"include-group': '([\w-]+)", str(groups.get(name))) if each not in usual]
    installed = [*map(groups.get, usual), folder.data("pyproject.toml", "tool", "uv", "dev-dependencies")]
    listed = [groups, folder.table("pyproject.toml", "project", "optional-dependencies")]
    return set(re.findall(r"'([\w-]+)", str(listed))) - set(re.findall(r"'([\w-]+)", str(installed)))


def _dependencies(folder: PackageFolder) -> str:
    lists = [path.relative_to(folder.path) for path in folder.path.glob("*requirements*.txt")]
    lists += [path.relative_to(folder.path) for path in folder.path.glob("requirements/*.txt")]
    return "\n".join(folder.text(str(name)) for name in ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *lists))


def _requires(package: PackageFolder, other: PackageFolder) -> bool:
    name = other.data("pyproject.toml", "project", "name")
    if other == package or not isinstance(name, str):
        return False
    spelling = "[-_.]".join(map(re.escape, re.split("[-_.]", name)))
    return re.search(rf"(?im)(^|[\"']){spelling}(?![\w.-])", _dependencies(package)) is not None


def _uses_pytest_settings(folder: PackageFolder) -> bool:
    return (
        folder.has("pytest.ini", "conftest.py")
        or "pytest" in folder.table("pyproject.toml", "tool")
        or "[tool:pytest]" in folder.text("setup.cfg")
        or "[pytest]" in folder.text("tox.ini")
    )


def _covers(top: PackageFolder, package: PackageFolder) -> bool:
    """Whether pytest, started at the top, collects the package's tests."""
    listed = top.strings("pyproject.toml", "tool", "pytest", "ini_options", "testpaths")
    return not listed or any(path.split("/")[0] == package.name.split("/")[0] for path in listed)


def _test_files(folder: PackageFolder, leaving_out: list[PackageFolder]) -> list[tuple[PackageFolder, str]]:
    places = (folder, *folder.descendants())
    own = (place for place in places if not any(place.path.is_relative_to(package.path) for package in leaving_out))
    files = ((place, path.name) for place in own for glob in _TEST_FILES for path in sorted(place.path.glob(glob)))
    return list(islice(files, _SAMPLED_TESTS))


def _tests(folder: PackageFolder, environment: _Environment, also: list[str]) -> list[Check]:
    files, is_set_up = _test_files(folder, []), _uses_pytest_settings(folder)
    sources = [place.text(name) for place, name in files]
    needs_pytest = any(map(_NEEDS_PYTEST.search, sources))
    has_cases = any(re.search(r"TestCase|\bunittest\b|django", text) for text in sources)
    can_do_without = has_cases and not needs_pytest
    wants_pytest = (is_set_up or environment.declares("pytest")) and not (
        can_do_without and environment.lacks("pytest")
    )
    wants_pytest |= len(_discovery_starts(folder, files)) > 1 and environment.command("pytest") is not None
    is_django = environment.declares("django") or folder.has("manage.py") or any("django" in text for text in sources)
    django = _django_command(folder, environment.python) if is_django else None
    pytest = f"{environment.python} -m pytest -q --junitxml={{junit}}"
    # Django's tests cannot run under pytest unless something gives it their settings.
    if django and not needs_pytest and not (wants_pytest and _pytest_sets_up_django(folder)):
        run = django
    elif not files and not is_set_up:
        return []
    elif can_do_without and not wants_pytest:
        run = _unittest_command(folder, environment, files)
    elif is_django and not _pytest_sets_up_django(folder) and (settings := _django_settings(folder)):
        run = f"DJANGO_SETTINGS_MODULE={settings} {pytest}"
    else:
        run = pytest
    return [folder.check("tests", "unit", run, also)]


def _discovery_starts(folder: PackageFolder, files: list[tuple[PackageFolder, str]]) -> Counter[str]:
    """The folders from which unittest finds the files, since it enters only packages."""
    starts: Counter[str] = Counter()
    for place, _ in files:
        above = (path for path in (place.path, *place.path.parents) if not (path / "__init__.py").exists())
        start = next(above, folder.path)
        starts[start.relative_to(folder.path).as_posix() if start.is_relative_to(folder.path) else "."] += 1
    return starts


def _unittest_command(folder: PackageFolder, environment: _Environment, files: list[tuple[PackageFolder, str]]) -> str:
    start = _discovery_starts(folder, files).most_common(1)[0][0]
    options = "" if start == "." else f" -s {shlex.quote(start)}"
    if not all(name.startswith("test") for _, name in files):
        options += " -p '*test*.py'"
    # The code is in `src/`, and perhaps not installed.
    source = "PYTHONPATH=src " if folder.has("src/*.py", "src/*/__init__.py") and start != "src" else ""
    return f"{source}{environment.python} -m unittest{options and ' discover'}{options}"


def _pytest_sets_up_django(folder: PackageFolder) -> bool:
    sections = (
        str(folder.table("pyproject.toml", "tool", "pytest")),
        folder.text("pytest.ini"),
        *(
            re.split(r"\[(?:tool:)?pytest\]|\Z", folder.text(name))[1].partition("\n[")[0]
            for name in ("setup.cfg", "tox.ini")
        ),
        *(one.text("conftest.py") for one in (folder, *folder.descendants(2))),
    )
    return any(re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure|django\.setup", text) for text in sections)


def _django_command(folder: PackageFolder, python: str) -> str | None:
    """A site has `manage.py`. A library has a script of its own, or only settings for its tests."""
    scripts = (name for name in _DJANGO_SCRIPTS if "django" in folder.text(name) and "pytest" not in folder.text(name))
    if script := next(scripts, None):
        return f"{'PYTHONPATH=. ' * ('/' in script)}{python} {script}"
    if folder.has("manage.py"):
        return f"{python} manage.py test"
    if settings := _django_settings(folder):
        return f"{python} -m django test --settings={settings}"
    inner = next((one for one in folder.children() if one.has("manage.py") and "test" in one.path.name), None)
    start = shlex.quote(inner.path.name) if inner else None
    return start and f"PYTHONPATH=. {python} {start}/manage.py test {start}"


def _django_settings(folder: PackageFolder) -> str | None:
    """The module that the project's own scripts name, if it is here; else one of the usual ones."""
    workflows = (str(path.relative_to(folder.path)) for path in sorted(folder.path.glob(".github/workflows/*.y*ml")))
    text = "\n".join(map(folder.text, ("tox.ini", "pyproject.toml", "Makefile", "justfile", "noxfile.py", *workflows)))
    named = [name.replace(".", "/") for name in _NAMES_DJANGO_SETTINGS.findall(text)]
    patterns = [*(name + end for name in named for end in (".py", "/__init__.py")), *_DJANGO_SETTINGS]
    files = (path.relative_to(folder.path) for pattern in patterns for path in sorted(folder.path.glob(pattern)))
    modules = (".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in files)
    return next((name for name in modules if re.fullmatch(r"(?a)\w[\w.]*", name)), None)


def _linters(folder: PackageFolder, environment: _Environment, also: list[str]) -> list[Check]:
    tools, setup = folder.table("pyproject.toml", "tool"), folder.text("setup.cfg") + folder.text("tox.ini")
    mypy_settings = folder.text("mypy.ini") + folder.text(".mypy.ini") + setup.partition("[mypy]")[2]
    targeted = {"files", "packages", "modules"} & folder.table("pyproject.toml", "tool", "mypy").keys()
    targeted |= set(re.findall(r"(?m)^(files|packages|modules)\s*=", mypy_settings))
    # `--no-fix`, since the project's settings may ask ruff to rewrite files.
    candidates = (
        ("ruff", "ruff" in tools or folder.has("ruff.toml", ".ruff.toml"), " check --no-fix --output-format concise"),
        ("flake8", "[flake8]" in setup or folder.has(".flake8"), " --extend-exclude .venv,venv"),
        ("mypy", "mypy" in tools or mypy_settings, "" if targeted else " src" if folder.has("src") else " ."),
        ("pyright", "pyright" in tools or folder.has("pyrightconfig.json"), ""),
    )
    return [
        folder.check(tool, "static", command + arguments, also)
        for tool, configured, arguments in candidates
        if configured and (command := environment.command(tool))
    ]
