"""What an ignored file is for: an installed package, a cache, a report, or the person's own data."""

from collections.abc import Iterable
from pathlib import Path

from cockpit.base.path_patterns import matches
from cockpit.git.virtual_environments import MARKER, is_environment

_DEPENDENCIES = """node_modules .venv .venv-* venv .tox .nox .yarn .pnpm-store .pnp.* bower_components jspm_packages
    /vendor Pods .bundle __pypackages__ .pixi .conda .direnv .eggs .gradle"""
_CACHES = """__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .import_linter_cache/ .pytype/ .cache/
    .turbo/ .parcel-cache/ .nyc_output/ htmlcov/ .coverage .coverage.* .eslintcache *.tsbuildinfo .DS_Store"""
_REPORTS = "/coverage/ coverage.xml coverage.json coverage.out lcov.info junit*.xml test-results/ *.log *.egg-info/"
_BUILT = "dist/ build/ target/ .next/ .nuxt/ .svelte-kit/ *.o *.so *.class *.pyc"


def is_dependency(root: Path, path: str) -> bool:
    return matches(_DEPENDENCIES, path) or (path.endswith("/") and is_environment(root / path))


def is_compiler_output(root: Path, path: str) -> bool:
    return f"/{path}".rstrip("/").endswith("/target") and (root / path).with_name("Cargo.toml").is_file()


def is_cache(path: str) -> bool:
    return matches(_CACHES, path)


def is_by_product(path: str) -> bool:
    """What tools are known to leave behind, and nobody writes by hand."""
    return is_cache(path) or matches(_REPORTS, path)


def is_replaceable(root: Path, path: str) -> bool:
    """What an install or a build makes again."""
    return is_by_product(path) or is_dependency(root, path) or matches(_BUILT, path)


def with_whole_environments(root: Path, ignored: Iterable[str]) -> list[str]:
    """git lists a virtual environment that ignores itself entry by entry. Here it is one folder."""
    parents = {path: path.rstrip("/").rpartition("/")[0] for path in ignored}
    environments = {
        each for path, each in parents.items() if path == f"{each}/{MARKER}" and is_environment(root / each)
    }
    return list(dict.fromkeys(f"{parent}/" if parent in environments else path for path, parent in parents.items()))
