"""Checks for Python: pytest or unittest, and the linters that the project has set up."""

import os
import re
import shlex
import shutil
from itertools import islice

from cockpit.evidence.detection.package_folders import PackageFolder, depended_on
from cockpit.project.settings import Check

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "pytest.ini", "tox.ini")
# `--frozen`, since a check must leave the lock file as it is.
_MANAGERS = {
    "uv.lock": "uv run --frozen",
    "poetry.lock": "poetry run",
    "pdm.lock": "pdm run",
    "Pipfile.lock": "pipenv run",
}
_TEST_FILES = ("test_*.py", "*_test.py", "tests.py")
_SAMPLED_TESTS = 20


def checks(top: PackageFolder) -> list[Check]:
    """A root that is a Python project runs its packages' tests too, unless it is a workspace that has none."""
    members = top.members(top.strings("pyproject.toml", "tool", "uv", "workspace", "members"), "pyproject.toml")
    packages = members or top.packages(*_MANIFESTS)
    whole = _uses_pytest_settings(top) or bool(_test_files(top, packages))
    found = _linters(top, _Environment(top, top)) + (_tests(top, _Environment(top, top), []) if whole else [])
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
        places = (folder, top)
        self._venv = next(
            (one.path / name for one in places for name in (".venv", "venv") if one.has(f"{name}/pyvenv.cfg")), None
        )
        manager = next((run for one in places for lock, run in _MANAGERS.items() if one.has(lock)), "")
        if not manager and folder.table("pyproject.toml", "tool", "poetry"):
            manager = _MANAGERS["poetry.lock"]
        # A virtual environment is the quicker way in, and holds the extras that the person chose to install.
        self._manager = "" if self._venv else manager
        self._declared = "\n".join(_dependencies(one) for one in places)
        if self._venv:
            self.python = shlex.quote(os.path.relpath(self._venv / "bin" / "python", folder.path))
        elif manager:
            self.python = f"{manager} python"
        else:
            self.python = "python" if shutil.which("python") else "python3"

    def declares(self, tool: str) -> bool:
        in_venv = self._venv is not None and (self._venv / "bin" / tool).exists()
        return in_venv or re.search(rf"(?m)(^\s*|[\"']){tool}\b", self._declared) is not None

    def command(self, tool: str) -> str | None:
        """None if the tool is not at hand, as when only pre-commit installs it."""
        if self._venv and (self._venv / "bin" / tool).exists():
            return f"{self.python} -m {tool}"
        if self._manager and self.declares(tool):
            return f"{self._manager} {tool}"
        return tool if shutil.which(tool) else None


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
    own = (
        place
        for place in (folder, *folder.descendants())
        if not any(place.path.is_relative_to(package.path) for package in leaving_out)
    )
    files = ((place, path.name) for place in own for glob in _TEST_FILES for path in sorted(place.path.glob(glob)))
    return list(islice(files, _SAMPLED_TESTS))


def _tests(folder: PackageFolder, environment: _Environment, also: list[str]) -> list[Check]:
    files = _test_files(folder, [])
    sources = [place.text(name) for place, name in files]
    wanted = _uses_pytest_settings(folder) or environment.declares("pytest")
    if not files and not _uses_pytest_settings(folder):
        return []
    if not wanted and folder.has("manage.py"):
        run = "manage.py test"
    elif not wanted and all("TestCase" in text and "pytest" not in text for text in sources if text.strip()):
        place = files[0][0]
        start = shlex.quote(place.path.relative_to(folder.path).as_posix())
        run = "-m unittest" if place == folder or place.has("__init__.py") else f"-m unittest discover -s {start}"
    else:
        run = "-m pytest -q --junitxml={junit}"
    return [folder.check("tests", "unit", f"{environment.python} {run}", also)]


def _linters(folder: PackageFolder, environment: _Environment, also: list[str] | None = None) -> list[Check]:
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
        folder.check(tool, "static", command + arguments, also or ())
        for tool, configured, arguments in candidates
        if configured and (command := environment.command(tool))
    ]
