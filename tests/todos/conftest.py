import pytest

from tests.todos.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "my shop")
