"""The checks to propose for a project with a package.json."""

import json
import os
import re
import shutil
from itertools import islice

from cockpit.languages.common.package_folders import PackageFolder, depended_on
from cockpit.project.settings import Check, Layer

MANIFEST = "package.json"
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SHARED_FILES = (MANIFEST, "package-lock.json", *_LOCKS, "tsconfig.json", "tsconfig.base.json")
_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint", "lint:check", "check:lint", "test:lint")),
    "types": ("static", ("typecheck", "type-check", "check-types", "check:types", "types:check", "test:types")),
    "tests": ("unit", ("test", "test:unit", "test:ci", "tests", "test-unit", "unit")),
    "build": ("build", ("build",)),
}
_ONLY_TYPES = re.compile(r"tsc(?: --\w+)* --noEmit(?: --\w+)*")
_UNFIT = re.compile(
    r"no test specified|^\s*(echo\b[^&|;]*|exit 0|true)?\s*$"
    r"|--(fix|write|apply|watch|watchAll)\b(?![-=])|\bvitest (watch|dev)\b"
)
_DELEGATES = re.compile(r"\b(turbo|lerna|nx|wireit)\b|\bworkspaces\b|\s(-r|-ws|--recursive|--filter)\b")
_LAUNCHERS = r"(?:\w+=\S*\s+|(?:cross-env|npx|c8|nyc)(?:\s+-\S+)*\s+)*"
_REPORTS_UNASKED = re.compile(r"\b(?:jest|_?mocha|react-scripts test)\b")
_READS_PACKAGE = re.compile(r"\b(?:publint|attw|size-limit|bundlesize|tsd|es-check)\b")
_SAMPLED_TESTS = 40
_CALL = re.compile(r"\s*(?:npm run|bun run|pnpm(?: run)?|yarn(?: run)?) ([\w:-]+)\s*")
_CALLS_ALL_TESTS = re.compile(r"""(pnpm run|run-s|npm-run-all) ["']?(/\^test:\.\*/|test:\*)["']?""")
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination={junit}"
)


def checks_of(top: PackageFolder) -> list[Check]:
    if top.has(MANIFEST):
        found = _workspace_checks(top)
        if found or _members(top):
            return found
    return [check for package in top.packages(MANIFEST) for check in _workspace_checks(package)]


def _members(top: PackageFolder) -> list[PackageFolder]:
    globs = top.strings(MANIFEST, "workspaces") or top.strings(MANIFEST, "workspaces", "packages")
    return top.members(globs or top.strings("pnpm-workspace.yaml", "packages"), MANIFEST)


def _workspace_checks(top: PackageFolder) -> list[Check]:
    """The top's script, unless it only hands the work to the packages: theirs can be skipped when unchanged."""
    members, found = _members(top), []
    by_name = {str(member.data(MANIFEST, "name")): member for member in members}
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
    folders = {folder.name: folder for folder in (top, *members)}
    # A package that another needs is imported by its entry point, which may be built.
    is_imported_built = any(_built_folders(other, top) for others in needs.values() for other in others)
    readers = [c for c in found if c.layer != "build" and (is_imported_built or _reads_build(folders[c.cwd], top, c))]
    return sorted(found, key=lambda check: 2 if check in readers else check.layer == "build")


def _built_folders(folder: PackageFolder, top: PackageFolder) -> set[str]:
    """The ignored folders that the package's entry points lie in."""
    entries = json.dumps([folder.data(MANIFEST, key) for key in ("main", "module", "exports", "types", "bin")])
    ignored = re.findall(
        r"(?m)^(?:\S*/)?(\w+)(?:/\**)?\s*$", "\n".join(one.text(".gitignore") for one in (folder, top, *top.above))
    )
    return set(re.findall(r'"(?:\./)?(\w+)/', entries)).intersection(ignored)


def _reads_build(folder: PackageFolder, top: PackageFolder, check: Check) -> bool:
    """Whether the check needs a build that it does not start itself."""
    scripts = _scripts(folder)
    called = re.findall(r"\brun ([\w:-]+)", check.run)[:1] or ["test"]
    for name in called:
        words = [f"pre{name}", *re.findall(r"[\w:-]+", scripts.get(name, ""))]
        called += [word for word in dict.fromkeys(words) if word in scripts and word not in called]
    text = "\n".join(scripts.get(name, "") for name in called)
    if "build" in called or scripts.get("build", "\0") in text:
        return False
    built = _built_folders(folder, top)
    output = "|".join({"dist", *built})
    if _READS_PACKAGE.search(text) or re.search(rf"(?<![\w!-])(?:{output})/", text):
        return True
    itself = rf"|\.\.(?:/\.\.)*/?|{re.escape(str(folder.data(MANIFEST, 'name')))}" if built else ""
    imports = re.compile(rf"""(?:from |require\(|import\()["'](?:(?:\.\.?/)+(?:{output})(?:/[^"']*)?{itself})["']""")
    places = (one for one in (folder, *folder.descendants(2)) if re.search("test|spec", one.path.name) or one == folder)
    files = (
        (one, path.name) for one in places for path in sorted(one.path.glob("*test*" if one == folder else "*.*s"))
    )
    return check.layer == "unit" and any(imports.search(one.text(name)) for one, name in islice(files, _SAMPLED_TESTS))


def _checks_for(folder: PackageFolder, top: PackageFolder, purpose: str, also: list[str]) -> list[Check]:
    name, manager = _script_for(folder, purpose), _manager(top)
    if not name:
        return []
    if _PURPOSES[purpose][0] == "static" and _is_not_installed(folder, top, _scripts(folder)[name]):
        return []
    if purpose != "tests":
        return [folder.check(purpose, _PURPOSES[purpose][0], f"{manager} run {name}", also)]
    # Arguments do not get through a script that only calls others, so those are run one by one.
    elsewhere = (_script_for(folder, "lint"), _script_for(folder, "types"))
    scripts = _scripts(folder)
    parts = [part for part in _parts(scripts, name) if part not in elsewhere]
    runs = {part: _test_command(folder, top, manager, part) for part in parts}
    reported = [part for part, run in runs.items() if "{junit}" in run or _REPORTS_UNASKED.search(scripts[part])]
    if not reported:
        return [folder.check("tests", "unit", _test_command(folder, top, manager, name), also)]
    layers: dict[str, Layer] = {part: "static" if re.search("lint|format|type", part) else "unit" for part in runs}
    return [folder.check("tests" if part == reported[0] else part, layers[part], runs[part], also) for part in runs]


def _is_not_installed(folder: PackageFolder, top: PackageFolder, script: str) -> bool:
    """The packages are there, and the script's program is not among them."""
    program = re.match(r"[\w-]+(?= |$)", script)
    tops = (top, *top.above)
    path = os.pathsep.join([*(f"{one.path}/node_modules/.bin" for one in (folder, *tops)), os.environ.get("PATH", "")])
    is_missing = (
        program and program[0] not in ("cd", "npm", *_LOCKS.values()) and not shutil.which(program[0], path=path)
    )
    return bool(is_missing) and any(one.has("node_modules/.bin") for one in tops)


def _parts(scripts: dict[str, str], name: str) -> list[str]:
    """The scripts that `name` consists of, if each can stand alone; else `name` itself."""
    if _CALLS_ALL_TESTS.fullmatch(scripts[name]):
        called = [other for other in scripts if re.fullmatch(r"test:[\w:-]+", other)]
    else:
        called = [call[1] if (call := _CALL.fullmatch(part)) else "" for part in scripts[name].split("&&")]
    alone = all(part in scripts and re.match("test|unit|lint|type|check", part) for part in called)
    return called if alone and f"pre{name}" not in scripts else [name]


def _scripts(folder: PackageFolder) -> dict[str, str]:
    return {name: text for name, text in folder.table(MANIFEST, "scripts").items() if isinstance(text, str)}


def _dependencies(folder: PackageFolder) -> set[str]:
    kinds = ("dependencies", "devDependencies", "peerDependencies")
    return {name for kind in kinds for name in folder.table(MANIFEST, kind)}


def _script_for(folder: PackageFolder, purpose: str) -> str:
    """The first of the usual names whose script ends by itself and rewrites nothing."""
    scripts = _scripts(folder)
    only_types = (name for name, run in scripts.items() if purpose == "types" and _ONLY_TYPES.fullmatch(run))
    names = (*_PURPOSES[purpose][1], *only_types)
    return next((name for name in names if name in scripts and not _UNFIT.search(scripts[name])), "")


def _manager(top: PackageFolder) -> str:
    marks = _LOCKS | {"pnpm-workspace.yaml": "pnpm", "package-lock.json": "npm"}
    for folder in (top, *top.above):
        named = str(folder.data(MANIFEST, "packageManager")).partition("@")[0]
        if found := named if named in marks.values() else next((marks[name] for name in marks if folder.has(name)), ""):
            return found
    return "npm"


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
    if re.match(r"react-scripts test\b", last):
        return f"CI=true {run}"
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
