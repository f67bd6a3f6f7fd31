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
def thaw(tmp_path, monkeypatch):
    """The project `shop` of a folder that stands for /home/dev. A name that began with a dot is kept as `dot-NAME`."""

    def thawed(home):
        shop = Shop(tmp_path / "shop")
        files = [path for folder in home.glob("shop*") for path in folder.rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: path.suffix == ".lock"):  # git's locks are younger than their note
            name = path.relative_to(home).as_posix().replace("dot-", ".")
            shop.write({f"../{name}": path.read_bytes().replace(b"/home/dev/", f"{shop.root.parent}/".encode())})
        pack = (home / "objects.pack").read_bytes()
        subprocess.run(["git", "unpack-objects", "-q"], input=pack, cwd=shop.root, check=True)
        actor = V1.parents[1] / "actor.py"
        for name, value in {"PYTHON": sys.executable, "ACTOR": actor, "OUTSIDE": shop.outside}.items():
            monkeypatch.setenv(name, str(value))  # the command of its agent `a` names these
        return shop

    return thawed


@pytest.fixture
def shop(thaw):
    shop = thaw(V1)
    shop.git("read-tree", "HEAD")
    return shop
