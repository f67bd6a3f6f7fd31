import pytest

from tests.evidence.shops import NODE, NODE_TEST, PYTHON, Shop


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "my library")


@pytest.fixture(scope="session")
def _originals():
    return {}


@pytest.fixture
def begun(tmp_path, _originals):
    """As `Shop.begin`, but the baseline of a project is taken once, and each test gets a copy."""

    def begin(files, **settings):
        key = repr((files, settings))
        if key not in _originals:
            _originals[key] = Shop(tmp_path / "original" / "library").begin(files, **settings)
        return _originals[key].copy(tmp_path / "my library")

    return begin


@pytest.fixture
def python_shop(begun):
    return begun(PYTHON)


@pytest.fixture
def node_shop(begun):
    return begun(NODE, run=NODE_TEST)
