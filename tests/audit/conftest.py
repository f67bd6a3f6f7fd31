import shutil

import pytest

from cockpit.audit.store import audits_dir
from tests.audit.desk import Desk


@pytest.fixture
def desk(repo, tmp_path):
    return Desk(repo, tmp_path / "desk")


@pytest.fixture(scope="session")
def _first_rounds():
    return {}


@pytest.fixture
def first_audit(desk, tmp_path, _first_rounds):
    """As `desk.audit`, but the same first round is held once, and later tests get a copy of its records."""

    def audit(subject, said):
        key, records = repr((subject, said)), audits_dir(desk.project)
        if key in _first_rounds:
            shutil.copytree(_first_rounds[key], records)
        else:
            desk.audit(subject, said)
            _first_rounds[key] = shutil.copytree(records, tmp_path / "first round")

    return audit
