"""Propose a project's checks from its files. Nothing is executed."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from cockpit.languages import all_languages, any_of
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.project.settings import Check, Layer

_ORDER = ("static", "unit", "build")
_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint",)),
    "tests": ("unit", ("test", "tests", "check")),
    "build": ("build", ("build",)),
}
_RULE = re.compile(r"(?m)^([\w .-]+)::?(?![:=]).*((?:\n\t.*)*)")
_REWRITES = re.compile(rf"--(fix|write)\b(?![-=])|\b{any_of(lambda each: each.tools.formatter)}\b(?!.*--(check|diff))")
_SHIPS = re.compile(r"\b(docker|podman|twine|publish|deploy|push)\b")


def detect_checks(root: Path) -> list[Check]:
    """The cheapest layer first."""
    top = PackageFolder(root, root)
    found = {language.name: language.detect_checks(top) for language in all_languages()}
    found["make"] = _make_checks(top, {check.layer for checks in found.values() for check in checks})
    uses = Counter(check.name for checks in found.values() for check in checks)
    named = [
        check.model_copy(update={"name": f"{tool} {check.name}"}) if uses[check.name] > 1 else check
        for tool, checks in found.items()
        for check in checks
    ]
    return sorted(named, key=lambda check: _ORDER.index(check.layer))


def _make_checks(top: PackageFolder, covered: Collection[str]) -> list[Check]:
    """For the layers that nothing more exact covers."""
    text = top.text("GNUmakefile") or top.text("makefile") or top.text("Makefile")
    recipes = {target: rule[2] for rule in _RULE.finditer(text) for target in rule[1].split()}
    fit = [target for target, recipe in recipes.items() if not _REWRITES.search(recipe) and not _SHIPS.search(recipe)]
    found = []
    for name, (layer, targets) in _PURPOSES.items():
        target = next((target for target in targets if target in fit), None)
        # Beside a language's own checks, `make build` is mostly packaging.
        if target and layer not in covered and not (covered and layer == "build"):
            found.append(top.check(name, layer, f"make {target}"))
    return found
