"""Ask `ctest` for the JUnit report that it can write from version 3.21 on."""

import subprocess

from .results import Results

_OTHER_MODES = ("--output-junit", "--build-and-test", "--show-only", "--help", "--version", "--script", "-S", "-N")


def run(arguments: list[str]) -> int | None:
    if any(word.startswith(_OTHER_MODES) for word in arguments):
        return None
    results = Results()
    code = subprocess.call(["ctest", "--output-junit", f"{results.path}.xml", *arguments], close_fds=False)
    results.end(stopped_early=code != 0 and "--stop-on-failure" in arguments)
    return code
