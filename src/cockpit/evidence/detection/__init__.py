"""Propose a project's checks from its files. Nothing is executed."""

from collections import Counter
from pathlib import Path

from cockpit.evidence.detection import compiled, make, node, python
from cockpit.evidence.detection.package_folders import PackageFolder
from cockpit.project.settings import Check

_ORDER = ("static", "unit", "build")


def detect_checks(root: Path) -> list[Check]:
    """The cheapest layer first. A runner that can write JUnit is asked to."""
    top = PackageFolder(root, root)
    found = {
        "python": python.checks(top),
        "node": node.checks(top),
        "go": compiled.go_checks(top),
        "rust": compiled.rust_checks(top),
    }
    found["make"] = make.checks(top, {check.layer for checks in found.values() for check in checks})
    uses = Counter(check.name for checks in found.values() for check in checks)
    named = [
        check.model_copy(update={"name": f"{tool} {check.name}"}) if uses[check.name] > 1 else check
        for tool, checks in found.items()
        for check in checks
    ]
    return sorted(named, key=lambda check: _ORDER.index(check.layer))
