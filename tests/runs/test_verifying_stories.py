"""Which stories may change nothing."""

import pytest

from cockpit.plans.fields import criterion
from cockpit.plans.model import Story
from cockpit.project.settings import Check
from cockpit.runs.verifying_stories import is_checkpoint, only_verifies

ROUTINE = ["Typecheck passes", "All existing tests still pass"]


@pytest.mark.parametrize(
    ("title", "criteria", "expected"),
    [
        ("Verify that the suite is green", ["It is `check: make test`"], True),
        ("Final verification", ROUTINE, True),
        ("Checkpoint 2: after the cart", ROUTINE, True),
        ("Checkpoint - Ensure all tests pass", [], True),
        ("Ensure all tests pass", ["No lint errors", "`npm run build` succeeds"], True),
        ("Confirm the build on a clean checkout", ROUTINE, True),
        ("确保所有测试通过", ["类型检查通过"], True),
        ("Shipping is as it was", ["It is free from 100 `check: python smoke.py shipping`", *ROUTINE], True),
        ("Percentage discount", ROUTINE, False),
        ("Percentage discount", ["10% off works `check: python -m pytest -q tests/`"], False),
        ("Percentage discount", ["10% off works `check: ./suite --all`"], False),
        ("Percentage discount", ["10% off works `check: python smoke.py`"], False),
        ("Add a discount", ["10% off works `check: python smoke.py`"], False),
        ("Percentage discount", ["10% off 200 is 180", "Totals stay `check: python smoke.py`"], False),
        ("Verify email addresses", ROUTINE, False),
        ("Integration tests", ROUTINE, False),
        ("Checkpoint saving", ROUTINE, False),
        ("Final verification", ["The README names every flag"], False),
        ("Final verification", ["New tests pass for refunds"], False),
    ],
)
def test_a_story_only_verifies_if_it_asks_for_nothing_else(title, criteria, expected):
    story = Story(id="US-001", title=title, criteria=tuple(map(criterion, criteria)))
    assert only_verifies(story, [Check(name="tests", run="./suite --report={junit}")]) is expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Final verification", True),
        ("Verify acceptance criteria", True),
        ("Checkpoint - Verify the API", True),
        ("Checkpoint - Add the API", False),
        ("Verify email addresses", False),
        ("Validate requirements files", False),
    ],
)
def test_a_checkpoint_is_known_by_its_title(title, expected):
    assert is_checkpoint(Story(id="1", title=title)) is expected
