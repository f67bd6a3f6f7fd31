import pytest

from tests.tasks.task_project import TaskProject


@pytest.fixture
def todo(tmp_path):
    return TaskProject(tmp_path / "my shop")
