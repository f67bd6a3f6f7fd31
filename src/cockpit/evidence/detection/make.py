"""Checks from a Makefile, for the layers that nothing more exact covers."""

import re
from collections.abc import Collection

from cockpit.evidence.detection.package_folders import PackageFolder
from cockpit.project.settings import Check, Layer

_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint",)),
    "tests": ("unit", ("test", "tests", "check")),
    "build": ("build", ("build",)),
}
_RULE = re.compile(r"(?m)^([\w .-]+)::?(?![:=]).*((?:\n\t.*)*)")
_REWRITES = re.compile(
    r"--(fix|write)\b(?![-=])|\bgofmt\b.* -w\b|\b(black|isort|ruff format|cargo fmt)\b(?!.*--(check|diff))"
)
_SHIPS = re.compile(r"\b(docker|podman|twine|publish|deploy|push)\b")


def checks(top: PackageFolder, covered: Collection[str]) -> list[Check]:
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
