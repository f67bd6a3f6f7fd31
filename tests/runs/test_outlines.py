"""The document is found in an answer, however the agent wraps it."""

import pytest

from cockpit.runs.render.required_sections import own_sections, unfenced

BODY = "## Approach\n\n```sh\n# try it\nmake\n```\n\n## Tasks\n\nOne."


@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "Here it is.\n\n# Design\n\n{}",
        "```\n{}\n```",
        "Here it is:\n\n```markdown\n# Design\n\n{}\n```\n\nTell me what to change.",
        "# Design\n\n````md\n{}\n````",
        "I ran:\n\n```\n# the tests\nmake\n```\n\n{}",
    ],
)
def test_remarks_and_a_fence_around_the_document_are_left_out(frame):
    assert own_sections(frame.format(BODY)) == BODY
    assert own_sections(frame.format(BODY).replace("\n", "\r\n")) == BODY


def test_a_design_and_a_plan_may_each_have_a_fence():
    answer = f"```markdown\n{BODY}\n```\n\nNow the plan.\n<!-- plan -->\n```markdown\n# PRD\n\n## Goals\n```\nDone."
    assert unfenced(answer) == f"{BODY}\n<!-- plan -->\n# PRD\n\n## Goals"
