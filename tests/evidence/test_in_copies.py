"""The cross-check runs the copy's code, or says that it could not."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from cockpit.evidence.verification import verify_checkout
from tests.evidence.shops import FEES, PYTHON, found

SCRIPT = "from library.fees import *\n\nassert fine(4) == 100\n"
FINDER = """\
import importlib.machinery, sys

class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{source!r}]) if name == "library" else None

sys.meta_path.append(Finder)
"""


def install(shop, *, finder=False):
    """An ignored `.venv` that points at the checkout, in either way that `pip install -e` has."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": shop.root / ".venv"}))
    (packages / "library_finder.py").write_text(FINDER.format(source=str(shop.root / "src")))
    (packages / "library.pth").write_text("import library_finder\n" if finder else f"{shop.root / 'src'}\n")
    source = {f"src/{name}": PYTHON[name] for name in (FEES, "library/__init__.py")}
    return {".gitignore": PYTHON[".gitignore"], "tests/fees.py": SCRIPT, **source}


def add_rate(shop):
    shop.append(f"src/{FEES}", "\n\nRATE = 25\n")
    shop.append("tests/fees.py", "assert fine(1) == RATE\n")


@pytest.mark.parametrize("finder", [False, True])
def test_an_editable_install_is_turned_to_the_copy(shop, finder):
    shop.begin(install(shop, finder=finder), run=f"{shlex.quote(str(shop.root))}/.venv/bin/python tests/fees.py")
    add_rate(shop)
    judgement = shop.judge()
    assert (found(judgement), judgement.cross_check.proving) == (("accepted",), ("tests",))


def test_an_environment_that_loads_no_probe_still_runs_the_copys_code(shop):
    shop.begin(install(shop), run=".venv/bin/python -I tests/fees.py")
    add_rate(shop)
    assert found(shop.judge()) == ("accepted",)


def hidden_install(shop):
    """A check that finds the checkout's code in a way that no copy can know of."""
    script = shop.root.parent / "run.sh"
    script.write_text(f"PYTHONPATH={shlex.quote(str(shop.root / 'src'))} {sys.executable} tests/fees.py\n")
    return install(shop), f"sh {script}"


def test_an_install_that_cannot_be_turned_is_inconclusive(shop):
    files, run = hidden_install(shop)
    shop.begin(files, run=run)
    add_rate(shop)
    assert found(shop.judge()) == ("held", "inconclusive")


def test_a_baseline_that_ran_the_new_code_excuses_no_failure(shop):
    files, run = hidden_install(shop)
    shop.commit(files | {"cockpit.yaml": f"version: 1\nchecks: [{{name: tests, run: {run}}}]\nrequire_proof: false\n"})
    shop.replace(f"src/{FEES}", "25", "30")
    assert found(verify_checkout(shop.project).judgement) == ("held", "inconclusive")


def test_a_copy_has_git_and_copies_of_ignored_files(shop):
    script = "git describe --tags && git ls-files --error-unmatch rate && echo run >> data.local.txt && grep 25 rate\n"
    shop.commit({".gitignore": "*.local.*\n", "data.local.txt": "", "rate": "25\n", "tests/run.sh": script})
    shop.git("tag", "v1")
    shop.begin(run="sh -e tests/run.sh")
    shop.append("rate", "500\n")
    shop.append("tests/run.sh", "grep 500 rate\n")
    shop.write({"tests/run.sh": shop.read("tests/run.sh").replace("25 rate\n", "25 rate || exit 1\n")})
    assert found(shop.judge()) == ("accepted",)
    assert shop.read("data.local.txt") == "run\n" * 2  # the baseline and the new tree; never a copy


RUST = """\
pub fn fine(days: u32) -> u32 {
    days * 25
}

#[cfg(test)]
mod tests {
    #[test]
    fn per_day() {
        assert_eq!(super::fine(4), 100, "a stray }} in a string");
    }
}
"""


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs Rust")
@pytest.mark.slow
def test_rusts_inline_tests_are_crossed_too(shop, monkeypatch):
    monkeypatch.setenv(
        "RUSTUP_HOME", os.environ.get("RUSTUP_HOME") or str(Path(shutil.which("rustc")).parents[2] / ".rustup")
    )
    shop.begin({".gitignore": "/unit\n", "src/lib.rs": RUST}, run="rustc --test src/lib.rs -o unit && ./unit")
    shop.replace("src/lib.rs", "days * 25", "(days * 25).min(500)")
    shop.replace(
        "src/lib.rs",
        "    #[test]\n",
        "    #[test]\n    fn cap() {\n        assert_eq!(super::fine(90), 500);\n    }\n\n    #[test]\n",
    )
    assert found(shop.judge()) == ("accepted",)
    shop.replace("src/lib.rs", "* 25", "* 30")
    shop.replace("src/lib.rs", "100,", "120,")
    assert found(shop.judge_without_proof()) == ("held", "old-test-fails")
