"""A run in a project with the real commitlint, husky and prettier."""

import subprocess
from pathlib import Path

import pytest

from cockpit.runs.model.stages import Flow
from tests.cast import CHECK, Shop, verdicts

MODULES = Path(__file__).with_name("node_modules")
BIN = MODULES / ".bin"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (BIN / "commitlint").exists(), reason="needs `npm install` in tests/runners"),
]


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_a_run_lands_with_no_attempt_lost(tmp_path, way):
    """The scripted designer writes its plan as prettier would not."""
    shop = Shop(tmp_path / "shop")

    def tool(*words):
        done = subprocess.run([BIN / words[0], *words[1:]], cwd=shop.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    (shop.root / "node_modules").symlink_to(MODULES)
    shop.configure(checks=[CHECK, {"name": "format", "layer": "static", "run": "node_modules/.bin/prettier --check ."}])
    shop.write(
        {
            ".gitignore": "node_modules\n",
            ".prettierignore": ".agent\n",
            ".commitlintrc.json": '{"extends": ["@commitlint/config-conventional"]}',
            ".husky/commit-msg": 'commitlint --edit "$1"\n',
            ".husky/pre-commit": "prettier --check .\n",
        }
    )
    tool("prettier", "--write", ".")
    shop.start = shop.commit({"src/cart.py": "STATE = 'fine'\n"}, "chore: start")
    tool("husky")

    state = shop.run("Let people pay for *all* of a cart", flow=Flow.DEVELOP)
    shop.person.approve(**{way: True})
    assert (shop.settle().merged_into, verdicts(state), state.landing.left_out) == ("main", [("a", "accepted")], {})
    assert "feat: part 1 (US-001)" in shop.subjects() and "- [x] Part 1 works" in shop.read(state.agreement.plan_path)
    tool("prettier", "--check", ".")
    for commit in shop.git("rev-list", f"{shop.start}..main").split():  # `--from` misreads the tests' git settings
        (shop.outside / "message").write_text(shop.git("cat-file", "commit", commit).partition("\n\n")[2])
        tool("commitlint", "--edit", shop.outside / "message")
