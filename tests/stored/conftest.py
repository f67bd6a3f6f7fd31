import subprocess
import sys
from pathlib import Path

import pytest

from tests.cast import Shop

V1 = Path(__file__).with_name("v1")


@pytest.fixture
def v1():
    return V1


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The project of `v1/shop`, as it lay in /home/dev. A name that began with a dot is kept as `dot-NAME`."""
    shop = Shop(tmp_path / "shop")
    for path in filter(Path.is_file, (V1 / "shop").rglob("*")):
        name = path.relative_to(V1 / "shop").as_posix().replace("dot-", ".")
        shop.write({name: path.read_bytes().replace(b"/home/dev/", f"{shop.root.parent}/".encode())})
    subprocess.run(["git", "unpack-objects", "-q"], input=(V1 / "objects.pack").read_bytes(), cwd=shop.root, check=True)
    shop.git("read-tree", "HEAD")
    actor = V1.parents[1] / "actor.py"
    for name, value in {"PYTHON": sys.executable, "ACTOR": actor, "OUTSIDE": shop.outside}.items():
        monkeypatch.setenv(name, str(value))  # the command of its agent `a` names these
    return shop
