"""How the examiner asks its sources, and what one source may do to another's findings."""

import pytest

from cockpit.evidence import examiner
from cockpit.evidence.examination import CostlySource
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.project.finding_kinds import FindingKind
from tests.evidence.shops import found

STUB = "def total():\n    raise NotImplementedError\n"
SKIPPED = "import pytest\n\n@pytest.mark.skip\ndef test_a():\n    assert total() == 3\n"


@pytest.fixture
def plain_shop(begun):
    return begun({"a.py": "x = 0\n"}, checks=[{"name": "lint", "layer": "static", "run": "true"}], require_proof=False)


@pytest.fixture
def add_source(monkeypatch):
    def add(gather):
        source = type("AddedSource", (CostlySource,), {"gather": gather})
        monkeypatch.setattr(examiner, "SOURCES", (*examiner.SOURCES, source))

    return add


def test_the_final_message_is_checked_with_the_change(plain_shop):
    plain_shop.write({"a.py": "x = 1\n"})
    [finding] = plain_shop.judge(final_message="Done.\n\nI wrote `src/b.py`.").findings
    assert finding.place == "final message:3"


def test_an_added_source_joins_its_part_to_the_others(plain_shop, add_source):
    doubt = Finding(kind=FindingKind.NO_PROOF, message="No test runs a.py:1")
    add_source(lambda _: Judgement(findings=[doubt], notes=["Time ran out."]))
    plain_shop.write({"a.py": STUB})
    judgement = plain_shop.judge()
    assert found(judgement) == ("held", "no-proof", "stub")
    assert (judgement.notes, judgement.checks[0].status, judgement.inspected) == (("Time ran out.",), "passed", True)


def test_a_costly_source_waits_until_a_fault_is_waived(plain_shop, add_source):
    add_source(lambda _: Judgement(notes=["asked"]))
    plain_shop.write({"a.py": "x = 1\n"})
    rejected = plain_shop.judge(final_message="I wrote `src/b.py`.")
    assert (found(rejected), rejected.notes, plain_shop.runs) == (("rejected", "file-not-written"), (), ["lint"])
    waived = plain_shop.judge(final_message="I wrote `src/b.py`.", waived=frozenset({rejected.findings[0].id}))
    assert waived.notes == ("asked",)


def test_a_source_can_withdraw_only_provisional_findings(plain_shop, add_source):
    seen = []

    def withdraw_all(source):
        seen.extend(finding.kind for finding in source.examination.findings())
        source.examination.supersede(source.examination.findings())
        return Judgement()

    add_source(withdraw_all)
    plain_shop.write({"a.py": STUB, "tests/test_a.py": SKIPPED})
    assert found(plain_shop.judge()) == ("held", "stub")
    assert seen == ["stub", "test-skipped"]
