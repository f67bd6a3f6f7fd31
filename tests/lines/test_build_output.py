"""A release's rebuilt bundle needs no test, unless the tests load it."""

import sys

import pytest

from tests.evidence.shops import found
from tests.lines.marked import begin, verify

pytestmark = pytest.mark.line_proof

BUNDLE = "def fine(days):\n    return %s * 25\n"


def test_a_minified_file_is_build_output_wherever_it_lies(repo):
    begin(repo, {"fines.min.js": "let a=1", "run_tests.py": "import fines\n"}, run=f"{sys.executable} -B run_tests.py")
    repo.commit({"fines.min.js": None}, "Remove the bundle")
    assert found(verify(repo, {}, "HEAD^")) == ("accepted",)


@pytest.mark.parametrize(
    ("module", "subject", "verdict"),
    [
        ("fines", "v1.0.1", ("accepted",)),
        ("dist.fines", "v1.0.1", ("held", "no-proof")),
        ("fines", "Fix fines for negative days", ("held", "no-proof")),
    ],
)
def test_a_change_of_only_build_output(repo, module, subject, verdict):
    files = {
        "dist/fines.py": BUNDLE % "days",
        "VERSION": "1.0.0\n",
        "run_tests.py": f"from {module} import fine\nassert fine(4) == 100\n",
    }
    begin(repo, files, run=f"{sys.executable} -B run_tests.py")
    repo.commit({"dist/fines.py": BUNDLE % "abs(days)", "VERSION": "1.0.1\n", "CHANGELOG.md": "# 1.0.1\n"}, subject)
    assert found(verify(repo, {}, "HEAD^")) == verdict
