"""JavaScript and TypeScript, with JSX; their test runners, linters and package managers."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from cockpit.base.side_files import json_object
from cockpit.languages.common.idioms import ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.languages.javascript.checks import MANIFEST, checks_of
from cockpit.languages.javascript.mutator import JavaScriptMutator
from cockpit.languages.javascript.source_file import JavaScriptFile
from cockpit.project.settings import Check

_JSON_FILE = re.compile(r".*\.json[c5]?|\.(?:eslintrc|nycrc|c8rc|babelrc)")
_WORDS = r"(?: [^;&|<>`$\n]*)?"
_ONLY_A_SCRIPT = re.compile(rf"(?:p?npm|yarn)(?: run)?(?: --silent)? (test[\w:-]*)(?: --{_WORDS})?")
_ONLY_JEST = re.compile(
    rf"(?:\w+=[\w=./-]* )*(?:npx |pnpm exec |node (?:--[\w=-]+ )*)?"
    rf"(?:[\w./-]*node_modules/[\w./]+/)?jest(?:\.js)?{_WORDS}"
)
_RUNNER_KEYS = ("scripts", "config", "jest", "jest-junit", "mocha", "ava", "tap", "vitest", "c8", "nyc", "babel")


class JavaScript(Language):
    name = "node"
    manifests = ("package.json",)
    rank = 2
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    reader = JavaScriptFile
    mutator = JavaScriptMutator
    home_paths = """.npm .npmrc .nvm .volta .bun .yarn .yarnrc .yarnrc.yml .fnm .local/share/fnm .local/share/pnpm
        .config/pnpm .nodenv Library/pnpm"""
    test_files = "__tests__/ __mocks__/ /test-d/ /cypress/ /spec/**/*.js " + " ".join(
        f"{stem}.{suffix}"
        for stem in ("*.test", "*.spec", "*.test-d", "*.tst", "*_test", "*-test", "/test")
        for suffix in ("[jt]s", "[jt]sx", "[cm][jt]s")
    )
    test_modules = "*.test.* *.spec.*"
    runner_files = """package.json .npmrc node_modules/ jest.config.* jest.setup.* jest-setup.* vitest.config.*
        vitest.*.config.* vitest.setup.* vitest.workspace.* vite.config.* setupTests.* test-setup.* .mocharc* .taprc
        ava.config.* karma.conf.* playwright.config.* cypress.config.* babel.config.* .babelrc* .nycrc* .c8rc*
        bunfig.toml node.config.json"""
    dependency_files = "pnpm-workspace.yaml"
    lock_files = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb"
    tooling_files = """*.bench.[jt]s *.bench.[cm][jt]s
        .npmignore .eslintrc* .eslintignore eslint.config.* .prettier* prettier.config.* biome.json*
        tsconfig*.json"""
    generated_files = "node_modules/ *.min.js *.bundle.js"
    declaration_files = "*.d.ts *.d.mts *.d.cts"
    index_name = "index"
    script_file = MANIFEST
    tools = ToolIdioms(
        runners="jest|vitest|mocha|playwright",
        linters="eslint|biome|tsconfig|nyc|c8",
        rivals=frozenset({"eslint", "biome"}),
        signs_of_use={"tsconfig": "typescript"},
        minimum_keys="branches|functions|lines|statements",
        maximum_keys="maxwarnings",
        strict_keys=r"no(?:implicit|unused|unchecked)\w+|checkjs",
        lax_keys="nocheck|passwithnotests|dangerouslyignoreunhandlederrors",
        exception_keys=r"(?:\w+path)?ignorepatterns|testignore",
        harmless_exceptions=r"node_modules|Defaults|\.d\.ts",
        limit_flags={"eslint": "max-warnings", "coverage": "lines|branches"},
        test_command="jest|vitest|mocha|npm test|node --test",
        lint_command="eslint|tsc",
        leaves_tests_out=r"--(?:passWithNoTests|testPathIgnorePatterns|test-skip-pattern|test-only)\b"
        r"|^test: (?:true|exit 0|echo [^&|\n]{0,80})\Z",
        interpreter="node|tsx",
        cannot_start="npm (?:error|ERR!) (?:Missing script|enoent).*",
        failed_test="[✖✕×●] ",
        report_filler="test failed$",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """The scripts of package.json, with a JUnit reporter added where the runner needs one."""
        return checks_of(top)

    def check_environment(self) -> Mapping[str, str]:
        return {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}

    def scripts_behind(self, command: str, manifest: str, *, only_named: bool = False) -> list[str]:
        scripts = json_object(manifest).get("scripts") if re.search(r"\b(?:p?npm|yarn|bun)\b", command) else None
        tests = {name: str(run) for name, run in scripts.items() if "test" in name} if isinstance(scripts, dict) else {}
        return [run for name, run in tests.items() if not only_named or name in command.split()]

    def starts_only_a_loaded_runner(self, command: str, manifest: str) -> bool:
        scripts = json_object(manifest).get("scripts")
        if (call := _ONLY_A_SCRIPT.fullmatch(command)) and isinstance(scripts, dict):
            has_hooks = f"pre{call[1]}" in scripts or f"post{call[1]}" in scripts
            command = "" if has_hooks else str(scripts.get(call[1]))
        return bool(_ONLY_JEST.fullmatch(command))

    def read_config(self, path: str, text: str) -> object:
        """JSON too, since the tools allow comments and trailing commas in it."""
        is_json = _JSON_FILE.fullmatch(PurePosixPath(path).name)
        if not (is_json or path.endswith(self.suffixes)):
            return None
        source = JavaScriptFile(path, f"[{text}\n]" if is_json else text)
        if source.root.is_broken:
            raise ValueError(path)
        return source.as_data(source.root)

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """The new code needs the new exports of `package.json`, and the old tests their scripts."""
        if PurePosixPath(path).name != MANIFEST or not (now := json_object(new)):
            return None
        merged = {key: value for key, value in now.items() if key not in _RUNNER_KEYS}
        merged |= {key: value for key, value in json_object(old).items() if key in _RUNNER_KEYS}
        return new if merged == now else json.dumps(merged, indent=2)

    def report_id(self, group: str, name: str, suites: Sequence[str], file: str) -> tuple[list[str], str] | None:
        """node gives every test the class `test`, and nests its suites. So may a file of that name for pytest."""
        return ([*suites, name], file) if group == "test" and list(suites) != ["pytest"] else None

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        is_file = name.endswith(self.suffixes) and ">" not in name and group in ("", name)
        return is_file or "Test suite failed to run" in f"{group} {name}"


LANGUAGE = JavaScript()
