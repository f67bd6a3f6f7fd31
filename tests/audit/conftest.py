import pytest

from tests.audit.desk import Desk


@pytest.fixture
def desk(repo, tmp_path):
    return Desk(repo, tmp_path / "desk")
