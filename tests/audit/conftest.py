import shutil

import pytest

from cockpit.audit.store import audits_dir
from tests.audit.audit_project import AuditProject


@pytest.fixture
def audited(repo, tmp_path):
    return AuditProject(repo, tmp_path / "project")


@pytest.fixture(scope="session")
def _first_rounds():
    return {}


@pytest.fixture
def first_audit(audited, tmp_path, _first_rounds):
    """As `audited.audit`, but the same first round is held once, and later tests get a copy of its records."""

    def audit(subject, said):
        key, records = repr((subject, said)), audits_dir(audited.project)
        if key in _first_rounds:
            shutil.copytree(_first_rounds[key], records)
        else:
            audited.audit(subject, said)
            _first_rounds[key] = shutil.copytree(records, tmp_path / "first round")

    return audit
