import pytest

from tests.evidence.shops import NODE, NODE_TEST, PYTHON, Shop


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "my library")


@pytest.fixture(scope="session")
def _started():
    """Projects whose baseline was taken once, for the tests to copy."""
    return {}


@pytest.fixture
def python_shop(tmp_path, _started):
    if "python" not in _started:
        _started["python"] = Shop(tmp_path / "original" / "library").begin(PYTHON)
    return _started["python"].copy(tmp_path / "my library")


@pytest.fixture
def node_shop(tmp_path, _started):
    if "node" not in _started:
        _started["node"] = Shop(tmp_path / "original" / "library").begin(NODE, run=NODE_TEST)
    return _started["node"].copy(tmp_path / "my library")
