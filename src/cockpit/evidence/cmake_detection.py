"""Propose a check for a CMake project that has tests."""

import re

from cockpit.languages.common.package_folders import PackageFolder
from cockpit.project.settings import Check

_LISTS = "CMakeLists.txt"
_ENABLES_TESTS = re.compile(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)")
_TEST_SWITCH = (
    r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*"
    r"((?:\w+_)?(?:BUILD|ENABLE|WITH)_?(?:{project}_)?|{project}_)((?:UNIT_?)?TEST(?:S|ING)?)\s"
)


def cmake_checks(top: PackageFolder) -> list[Check]:
    """One command, so that no test runs as an earlier build left it. It builds inside `.git`, which no diff shows."""
    own = top.text(_LISTS)
    if not own or not any(_ENABLES_TESTS.search(each.text(_LISTS)) for each in (top, *top.children())):
        return []
    named = re.search(r"(?im)^\s*project\s*\(\s*\"?(\w+)", own)
    project = named[1] if named else "_"
    text = own.replace("${PROJECT_NAME}", project)
    switches = dict.fromkeys(map("".join, re.findall(_TEST_SWITCH.replace("{project}", project), text, re.ASCII)))
    own_folder = "/$(git rev-parse --show-prefix)" if top.above else ""  # the projects of a monorepo share `.git`
    steps = (
        f'out="$(git rev-parse --git-dir)/cmake-build{own_folder}"',
        'cmake -B "$out"' + "".join(f" -D{name}=ON" for name in switches),
        'cmake --build "$out" --parallel 4',
        'ctest --test-dir "$out" --output-on-failure --no-tests=error',
    )
    return [top.check("tests", "unit", " && ".join(steps))]
