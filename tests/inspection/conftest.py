from textwrap import dedent

import pytest

from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import Terms
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.settings import Settings
from tests.support import Repo


@pytest.fixture(scope="session")
def objects(tmp_path_factory):
    return Git(Repo(tmp_path_factory.mktemp("objects")).root)


@pytest.fixture
def change_of(objects):
    """A real change between two trees, made in one call to git. `after` is laid over `before`; None deletes."""

    def commit(name, files):
        stream = f"reset refs/heads/{name}\ncommit refs/heads/{name}\ncommitter Dev <dev@example.com> 0 +0000\ndata 0\n"
        parts = [stream.encode()]
        for path, content in files.items():
            if content is not None:
                data = content if isinstance(content, bytes) else dedent(content).encode()
                parts.append(f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n")
        return b"".join(parts)

    def make(before, after):
        objects.raw("fast-import", "--quiet", "--force", stdin=commit("old", before) + commit("new", before | after))
        return Change(objects, "old", "new")

    return make


@pytest.fixture
def inspect(change_of):
    def run(before, after, settings=None, **terms):
        judgement = inspect_change(change_of(before, after), Settings(version=1, **(settings or {})), Terms(**terms))
        findings = list(judgement.findings)
        assert all(finding.severity in finding.kind.traits.severities for finding in findings)
        return findings

    return run


@pytest.fixture
def kinds(inspect):
    return lambda *args, **terms: sorted({finding.kind for finding in inspect(*args, **terms)})
