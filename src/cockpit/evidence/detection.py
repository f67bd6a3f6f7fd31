"""Propose a project's checks from its files. Nothing is executed."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from cockpit.evidence.cmake_detection import cmake_checks
from cockpit.languages import all_languages, any_of
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.project.settings import Check, Layer

_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint",)),
    "tests": ("unit", ("test", "tests", "check")),
    "build": ("build", ("build",)),
}
_RULE = re.compile(r"(?m)^([\w .-]+)::?(?![:=]).*((?:\n\t.*)*)")
_REWRITES = re.compile(rf"--(fix|write)\b(?![-=])|\b{any_of(lambda each: each.tools.formatter)}\b(?!.*--(check|diff))")
_SHIPS = re.compile(r"\b(docker|podman|twine|publish|deploy|push)\b")


def detect_checks(root: Path) -> list[Check]:
    """The cheapest layer first, but a build that a language lists ahead of other checks stays there."""
    top = PackageFolder(root, root)
    found = {language.name: language.detect_checks(top) for language in all_languages()}
    found["cmake"] = cmake_checks(top) if shutil.which("cmake") or not any(found.values()) else []
    found["make"] = _make_checks(top, {check.layer for checks in found.values() for check in checks})
    uses = Counter(check.name for checks in found.values() for check in checks)
    ranked = [
        (rank, check.model_copy(update={"name": f"{tool} {check.name}"}) if uses[check.name] > 1 else check)
        for tool, checks in found.items()
        for rank, check in zip(_ranks([check.layer for check in checks]), checks, strict=True)
    ]
    return [check for _, check in sorted(ranked, key=lambda each: each[0])]


def _ranks(layers: list[Layer]) -> Iterator[int]:
    for index, layer in enumerate(layers):
        if layer == "build":
            yield 1 if set(layers[index:]) != {"build"} else 4
        else:
            yield 3 if layer == "unit" else 2 if "build" in layers[:index] else 0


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
    # Tests that ask make for nothing must find the program built already.
    if re.search(r"(?m)^(?:tests?|check)\s*:[ \t]*$", text):
        found.sort(key=lambda check: check.layer == "unit")
    return found
