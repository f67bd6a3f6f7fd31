"""A run stored in format 1 opens, whole. Never rewrite `stored/`: add a folder for a new format."""

from pathlib import Path

from cockpit.runs.journal import Journal
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.artifacts import artifact_files
from tests.cast import verdicts


def test_a_version_1_journal_opens():
    state = Journal(Path(__file__).with_name("stored")).state
    assert (state.stage, state.target.title, state.reviewed, state.merged_into) == (
        Stage.DONE,
        "添加登录",
        True,
        "main",
    )
    assert [verdicts(state, story) for story in state.stories] == [
        [("a", "rejected"), ("a", "accepted")],
        [("a", "accepted")],
        [("a", "accepted")],
    ]
    assert (state.notes, list(state.waivers.values())) == (["By what? → Link"], ["the stub is wrong"])
    assert state.documents[Stage.ANALYZE].audit.score == 85
    assert "What I found about risks." in artifact_files(state)["_analysis.md"]
