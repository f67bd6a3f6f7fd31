"""Checks for Go and Rust."""

import re
import shutil

from cockpit.evidence.detection.package_folders import PackageFolder, depended_on
from cockpit.project.settings import Check

_GOLANGCI_SETTINGS = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")


def go_checks(top: PackageFolder) -> list[Check]:
    """`./...` stops at the edge of a module, so each module has its own checks."""
    modules = [folder for folder in (top, *top.descendants()) if folder.has("go.mod")]
    names = {one: match[1] for one in modules if (match := re.search(r"(?m)^module\s+(\S+)", one.text("go.mod")))}
    needs = {one: [other for other in names if names[other] in one.text("go.mod").split()] for one in modules}
    tests = "gotestsum --junitfile {junit} -- ./..." if shutil.which("gotestsum") else "go test ./..."
    found = []
    for module in modules:
        # Whatever needs the module at the top must run after any change.
        also = ["*"] if top in needs[module] else [*depended_on(module, needs), *top.patterns("go.work")]
        found.append(module.check("vet", "static", "go vet ./...", also))
        if module.has(*_GOLANGCI_SETTINGS) and shutil.which("golangci-lint"):
            found.append(module.check("lint", "static", "golangci-lint run", also))
        found.append(module.check("tests", "unit", tests, also))
    return found


def rust_checks(top: PackageFolder) -> list[Check]:
    """A workspace is checked whole: cargo knows by itself which crates need building again."""
    found = []
    for crate in [top] if top.has("Cargo.toml") else top.packages("Cargo.toml"):
        manifest = crate.table("Cargo.toml")
        scope = " --workspace" if "workspace" in manifest else ""
        if crate.has("clippy.toml", ".clippy.toml") or "lints.clippy]" in crate.text("Cargo.toml"):
            found.append(crate.check("clippy", "static", f"cargo clippy{scope} --all-targets --message-format short"))
        found.append(_rust_tests(crate, scope))
    return found


def _rust_tests(crate: PackageFolder, scope: str) -> Check:
    settings = ".config/nextest.toml"
    for profile in crate.table(settings, "profile") if shutil.which("cargo-nextest") else ():
        report = crate.data(settings, "profile", profile, "junit", "path")
        if isinstance(report, str) and re.fullmatch(r"[\w-]+/\w[\w.-]*", f"{profile}/{report}"):
            run = f"cargo nextest run{scope} --no-fail-fast --profile {profile}"
            return crate.check("tests", "unit", run, report=f"target/nextest/{profile}/{report}")
    return crate.check("tests", "unit", f"cargo test{scope} --no-fail-fast")
