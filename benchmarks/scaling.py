"""How the processor time of `cockpit verify` grows with the size of a change.

    python benchmarks/scaling.py --sizes 300,3000 new-source ignored-folders

The one check only writes a report, so the figures are cockpit's own and git's.
"""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from projects import COCKPIT, commit, git

Files = dict[str, str | None]
# A test for each file in tests/. test_part_7.py needs src/part_7.py.
REPORT = """{ echo '<testsuite>'; for file in tests/test_*.py; do
    name=${file#tests/test_}; name=${name%.py}; failure=
    case $name in part_*) [ -e src/$name.py ] || failure='<failure message="no price"/>';; esac
    echo "<testcase classname='tests.test_$name' name='test_$name'>$failure</testcase>"
done; echo '</testsuite>'; } > {junit}; ! grep -q failure {junit}"""
BASE: Files = {
    "cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": "tests", "run": REPORT}]}),
    ".gitignore": "*.local\nout-*/\nnode_modules/\n__pycache__/\n",
    "src/app.py": "def one():\n    return 1\n",
    "tests/test_app.py": "from app import one\n\n\ndef test_app():\n    assert one() == 1\n",
}
SOURCE = "import math\n\n\ndef price_#(count):\n    each = math.ceil(count / 3)\n    return each * #\n"
TEST = "from app import one\n\n\ndef test_#():\n    assert one() + # > #\n"
PROOF = "from part_# import price_#\n\n\ndef test_part_#():\n    assert price_#(3) == #\n"

Many = Callable[[str, str | None], Files]
# Each gives the files that the base has besides, and those of the change.
SHAPES: dict[str, Callable[[Many], tuple[Files, Files]]] = {
    "new-source": lambda many: ({}, many("src/part_#.py", SOURCE)),
    "edited-source": lambda many: (many("src/part_#.py", SOURCE), many("src/part_#.py", SOURCE.replace("3", "4"))),
    "deleted-source": lambda many: (many("src/part_#.py", SOURCE), many("src/part_#.py", None)),
    "renamed-source": lambda many: (
        many("src/part_#.py", SOURCE),
        many("src/part_#.py", None) | many("lib/part_#.py", SOURCE),
    ),
    "new-tests": lambda many: ({}, many("tests/test_#.py", TEST)),
    "new-and-proven": lambda many: ({}, many("src/part_#.py", SOURCE) | many("tests/test_part_#.py", PROOF)),
    "edited-tests": lambda many: (many("tests/test_#.py", TEST), many("tests/test_#.py", TEST.replace("+", "* 2 +"))),
    "renamed-tests": lambda many: (
        many("tests/test_#.py", TEST),
        many("tests/test_#.py", None) | many("tests/test_b#.py", TEST.replace("test_#", "test_b#")),
    ),
    "deleted-tests": lambda many: (many("tests/test_#.py", TEST), many("tests/test_#.py", None)),
    "ignored-folders": lambda many: ({}, many("out-#/data.txt", "#\n")),
    "ignored-packages": lambda many: (many("src/p#/a.py", SOURCE), many("src/p#/node_modules/a/package.json", "{}")),
    "ignored-caches": lambda many: (many("src/p#/a.py", SOURCE), many("src/p#/__pycache__/a.pyc", "#")),
    "ignored-named": lambda many: ({}, many("out-#/data.txt", "#\n") | {"src/name.py": "NAME = 'data.txt'\n"}),
    "ignored-files": lambda many: ({}, many("src/data_#.local", "#\n")),
    "new-and-ignored": lambda many: ({}, many("src/part_#.py", SOURCE) | many("out-#/data_#.txt", "#\n")),
}


def write(root: Path, files: Files) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (root / name).unlink()
        else:
            (root / name).write_text(text)


def make(root: Path, shape: str, size: int) -> None:
    def many(path: str, text: str | None) -> Files:
        return {path.replace("#", str(n)): text and text.replace("#", str(n)) for n in range(size)}

    before, after = SHAPES[shape](many)
    write(root, BASE | before)
    git(root, "init", "--quiet")
    for name, value in {"user.name": "Dev", "user.email": "dev@example.com", "gc.auto": "0"}.items():
        git(root, "config", name, value)
    commit(root)
    write(root, after | {"src/app.py": "def one():\n    return 2 - 1\n"})


def measure(program: str, shape: str, size: int) -> str:
    with tempfile.TemporaryDirectory(prefix="cockpit-scaling-") as scratch:
        make(root := Path(scratch, "project"), shape, size)
        env, began = os.environ | {"XDG_CACHE_HOME": f"{scratch}/cache"}, resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([program, "verify", "--json"], cwd=root, env=env, capture_output=True, text=True)
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:
        raise click.ClickException(done.stderr)
    user, system = ended.ru_utime - began.ru_utime, ended.ru_stime - began.ru_stime
    return f"{user + system:6.1f} s ({system:.1f} in the kernel), {json.loads(done.stdout)['verdict']}"


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice(list(SHAPES)))
@click.option("--sizes", default="300,3000,10000", show_default=True)
@click.option("--program", default=COCKPIT, help="Another cockpit, to compare with.")
def main(shapes: tuple[str, ...], sizes: str, program: str) -> None:
    for shape in shapes or SHAPES:
        for size in map(int, sizes.split(",")):
            print(f"{shape:16}{size:7} {measure(program, shape, size)}", flush=True)


if __name__ == "__main__":
    main()
