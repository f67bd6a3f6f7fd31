import re
import shutil
import subprocess

import pytest


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def results(outcome):
    """By id: `passed`, `skipped`, or the cause of the failure."""
    assert outcome.report == "read", outcome.output
    return {case.id: case.cause if case.status == "failed" else case.status for case in outcome.cases}


def assert_unchanged(outcome, repo, command, order=list):
    """It printed and returned what it does without cockpit, but for the times."""
    plain = subprocess.run(f"exec 2>&1; {command}", shell=True, cwd=repo.root, capture_output=True, text=True)

    def gist(text):
        untimed = re.sub(r"\s\(\d+m?s\)|\(cached\)|[\d.]+ ?m?s\b", "", text.replace(f"{repo.root}/", ""))
        return order(untimed.split("\n"))

    assert (outcome.exit_code, gist(outcome.output)) == (plain.returncode, gist(plain.stdout)), (outcome.output, plain)
