"""The registry of finding kinds, against the manual and against what users have stored."""

import json
import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.report import as_text
from cockpit.project.finding_kinds import FindingKind
from cockpit.rules.failure_classes import classify
from cockpit.rules.mistakes import mistake_in

DOCS = Path(__file__).parents[2] / "docs"
# As released. Recorded events hold only the kind, so its class must not move.
CLASSES = {
    "broken_contract": "criterion-failed criterion-unmet old-test-fails review-side-effects",
    "process": """assertion-weakened check-loosened commit-hook commits no-change no-proof out-of-scope protected-file
        review-scope review-style secret self-acceptance stub suppression test-cannot-fail test-skipped
        tests-deselected tests-lost""",
    "wrong_assumption": "test-failed check-failed hidden-edit review-tests count-mismatch pytest",
    "api_misuse": "review-api",
}


def documented_kinds():
    """The kind, its section and its severities, from every table of the manual that begins with those columns."""
    for page in sorted(DOCS.glob("*.md")):
        for section in page.read_text().split("\n## "):
            source = section.partition("\n")[0].lower().removeprefix("the ")
            for table in re.findall(r"^\| Kind \| Severity \|.*\n.*\n((?:\|.*\n)+)", section, re.MULTILINE):
                for row in table.splitlines():
                    kind, severities = (cell.strip(" `") for cell in row.split("|")[1:3])
                    yield kind, source, sorted(severities.split(", "))


def test_the_manual_lists_each_kind_once_with_its_source_and_severities():
    declared = [(kind, kind.traits.source, sorted(kind.traits.severities)) for kind in FindingKind]
    assert sorted(documented_kinds()) == sorted(declared)


def test_no_two_kinds_share_a_stored_name():
    assert len(FindingKind.__members__) == len(FindingKind)


def test_a_finding_is_stored_as_it_was_released():
    stored = (
        '{"kind":"stub","severity":"fault","message":"m","file":"a.py","line":null,"evidence":"","expected":"",'
        '"suggestion":"","content":"","id":"4a20ddb0"}'
    )
    finding = Finding.model_validate_json(stored)
    assert finding.kind is FindingKind.STUB
    assert finding.model_dump_json() == stored


@pytest.mark.parametrize(("kind", "source"), [("from-a-later-version", None), ("review-security", "reviewer")])
def test_a_stored_finding_of_an_undeclared_kind_opens_and_keeps_its_name(kind, source):
    stored = json.dumps({"findings": [{"kind": kind, "severity": "doubt", "message": "m"}]})
    judgement = Judgement.model_validate_json(stored)
    assert judgement.findings[0].kind.traits.source == source
    assert f"! 1 finding {'from review' if source else 'in the diff'}\n\n! {kind}  [" in as_text(judgement)
    assert json.loads(judgement.model_dump_json())["findings"][0]["kind"] == kind
    assert Judgement.model_validate(judgement.model_dump()) == judgement


@pytest.mark.parametrize("fields", [{}, {"kind": 7}, {"kind": None, "severity": "fault"}])
def test_a_damaged_kind_is_a_validation_error(fields):
    with pytest.raises(ValidationError):
        Finding.model_validate_json(json.dumps({"message": "m", **fields}))


@pytest.mark.parametrize("expected", CLASSES)
def test_a_recorded_failure_keeps_the_class_of_its_kind(expected):
    for kind in CLASSES[expected].split():
        event = {"event": "check", "ts": "2026-01-01T00:00:00Z", "payload": {"kind": kind, "result": "failed"}}
        assert classify([mistake_in(event, "ref")]) == expected, kind
