"""Checks for Node: the scripts of package.json, with a JUnit reporter added where the runner has one."""

import re

from cockpit.evidence.detection.package_folders import PackageFolder, depended_on
from cockpit.project.settings import Check, Layer

_MANIFEST = "package.json"
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SHARED_FILES = (_MANIFEST, "package-lock.json", *_LOCKS, "tsconfig.json", "tsconfig.base.json")
_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint", "lint:check", "check:lint", "test:lint")),
    "types": ("static", ("typecheck", "type-check", "check-types", "check:types", "types:check", "test:types")),
    "tests": ("unit", ("test", "test:unit", "test:ci")),
    "build": ("build", ("build",)),
}
_UNFIT = re.compile(r"no test specified|^\s*(echo\b[^&|;]*|exit 0|true)?\s*$|--(fix|write|apply)\b(?![-=])")
_WATCHES = re.compile(r"--watch(All)?\b(?![-=])|\bvitest (watch|dev)\b")
_DELEGATES = re.compile(r"\b(turbo|lerna|nx|wireit)\b|\bworkspaces\b|\s(-r|-ws|--recursive|--filter)\b")
_LAUNCHERS = r"(?:\w+=\S*\s+|(?:cross-env|npx|c8|nyc)(?:\s+-\S+)*\s+)*"
_CALL = re.compile(r"\s*(?:npm run|bun run|pnpm(?: run)?|yarn(?: run)?) ([\w:-]+)\s*")
_CALLS_ALL_TESTS = re.compile(r"""(pnpm run|run-s|npm-run-all) ["']?(/\^test:\.\*/|test:\*)["']?""")
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination={junit}"
)


def checks(top: PackageFolder) -> list[Check]:
    if top.has(_MANIFEST):
        found = _workspace_checks(top)
        if found or _members(top):
            return found
    return [check for package in top.packages(_MANIFEST) for check in _workspace_checks(package)]


def _members(top: PackageFolder) -> list[PackageFolder]:
    globs = top.strings(_MANIFEST, "workspaces") or top.strings(_MANIFEST, "workspaces", "packages")
    return top.members(globs or top.strings("pnpm-workspace.yaml", "packages"), _MANIFEST)


def _workspace_checks(top: PackageFolder) -> list[Check]:
    """The top's script, unless it only hands the work to the packages: theirs can be skipped when unchanged."""
    members, found = _members(top), []
    by_name = {str(member.data(_MANIFEST, "name")): member for member in members}
    needs = {member: [by_name[name] for name in _dependencies(member) if name in by_name] for member in members}
    for purpose, (_, names) in _PURPOSES.items():
        own = _scripts(top).get(_script_for(top, purpose))
        # Only the top knows the order in which the packages must be built.
        hands_on = own and _DELEGATES.search(own) and purpose != "build"
        if own and not (hands_on and any(name in _scripts(member) for member in members for name in names)):
            found += _checks_for(top, top, purpose, [])
            continue
        for member in members:
            found += _checks_for(member, top, purpose, [*depended_on(member, needs), *top.patterns(*_SHARED_FILES)])
    return found


def _checks_for(folder: PackageFolder, top: PackageFolder, purpose: str, also: list[str]) -> list[Check]:
    name, manager = _script_for(folder, purpose), _manager(top)
    if not name:
        return []
    if purpose != "tests":
        return [folder.check(purpose, _PURPOSES[purpose][0], f"{manager} run {name}", also)]
    # Arguments do not get through a script that only calls others, so those are run one by one.
    elsewhere = (_script_for(folder, "lint"), _script_for(folder, "types"))
    parts = [part for part in _parts(_scripts(folder), name) if part not in elsewhere]
    runs = {part: _test_command(folder, top, manager, part) for part in parts}
    reported = [part for part, run in runs.items() if "{junit}" in run]
    if not reported:
        return [folder.check("tests", "unit", _test_command(folder, top, manager, name), also)]
    return [
        folder.check("tests" if part == reported[0] else part, _layer(part), run, also) for part, run in runs.items()
    ]


def _parts(scripts: dict[str, str], name: str) -> list[str]:
    """The scripts that `name` consists of, if each can stand alone; else `name` itself."""
    if _CALLS_ALL_TESTS.fullmatch(scripts[name]):
        called = [other for other in scripts if re.fullmatch(r"test:[\w:-]+", other)]
    else:
        called = [call[1] if (call := _CALL.fullmatch(part)) else "" for part in scripts[name].split("&&")]
    alone = all(part in scripts and re.match("test|unit|lint|type|check", part) for part in called)
    return called if alone and f"pre{name}" not in scripts else [name]


def _layer(script_name: str) -> Layer:
    return "static" if re.search("lint|format|type", script_name) else "unit"


def _scripts(folder: PackageFolder) -> dict[str, str]:
    return {name: text for name, text in folder.table(_MANIFEST, "scripts").items() if isinstance(text, str)}


def _dependencies(folder: PackageFolder) -> set[str]:
    kinds = ("dependencies", "devDependencies", "peerDependencies")
    return {name for kind in kinds for name in folder.table(_MANIFEST, kind)}


def _script_for(folder: PackageFolder, purpose: str) -> str:
    """The first of the usual names whose script ends by itself and rewrites nothing."""
    scripts = _scripts(folder)
    fit = (name for name, text in scripts.items() if not _UNFIT.search(text) and not _WATCHES.search(text))
    return min(set(fit) & set(names := _PURPOSES[purpose][1]), key=lambda name: names.index(name), default="")


def _manager(top: PackageFolder) -> str:
    named = str(top.data(_MANIFEST, "packageManager")).partition("@")[0]
    if named in ("npm", *_LOCKS.values()):
        return named
    locked = (manager for lock, manager in _LOCKS.items() if top.has(lock))
    return next(locked, "pnpm" if top.has("pnpm-workspace.yaml") else "npm")


def _test_command(folder: PackageFolder, top: PackageFolder, manager: str, name: str) -> str:
    scripts = _scripts(folder)
    script, run = scripts[name].strip(), f"{manager} run {name}"
    passing = f"{run} --" if manager == "npm" else run
    # Added arguments reach the last command of the script.
    last = re.sub(f"^{_LAUNCHERS}", "", script.rpartition("&&")[2].strip())
    if re.search(r"[|;<>]", last):
        return run
    if re.match(r"vitest\b", last):
        once = "" if re.search(r"\brun\b", last) else " --run"
        return f"{passing}{once} --reporter=default --reporter=junit --outputFile.junit={{junit}}"
    if re.match(r"(node .*/)?jest\b|react-scripts test\b", last):
        once = "CI=true " if last.startswith("react-scripts") else ""
        if "jest-junit" in _dependencies(folder) | _dependencies(top):
            return f"{once}JEST_JUNIT_OUTPUT_FILE={{junit}} {passing} --reporters=default --reporters=jest-junit"
        return once + run
    if re.match(r"mocha\b", last):
        plain = re.search(r"\s(-R|--reporter)\b", last) is None
        return f"{passing} --reporter xunit --reporter-option output={{junit}}" if plain else run
    if re.match(r"bun test\b", last):
        return f"{passing} --reporter=junit --reporter-outfile={{junit}}"
    if re.match(r"(node|tsx)\s(.*\s)?--test(\s|$)", last) and "--test-reporter" not in last:
        return _node_test_command(script, last, passing, standalone=f"pre{name}" not in scripts) or run
    return run


def _node_test_command(script: str, last: str, passing: str, *, standalone: bool) -> str | None:
    if all(word.startswith("-") for word in last.partition("--test")[2].split()):
        return f"{passing} {_NODE_REPORTERS}"
    # Node takes flags after a file name for more file names, so the script is spelt out with the flags in place.
    if standalone and script == last and script.startswith("node"):
        return re.sub(r"--test(?=\s)", f"--test {_NODE_REPORTERS}", script, count=1)
    return None
