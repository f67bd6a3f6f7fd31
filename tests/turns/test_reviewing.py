"""Acting on a turn in the review."""

from cockpit.actions import asking, editing
from cockpit.review.discarding import Selection
from cockpit.review.notebook import LineQuestion
from tests.review.test_discarding import file_of, look


def test_a_discard_leaves_the_turn_as_shown_and_has_it_verified_again(agent, repo):
    agent.turn({"src/a.txt": "BROKEN\n", "src/b.txt": "fine\n"}, "Stopping here.")
    assert agent.turns[0].verdict == "rejected"
    session = look(repo, subject="turn:1")
    editing.discard(session, [Selection(file_of(session, "src/a.txt"))])
    session = look(repo, subject="turn:1")
    assert ([file.path for file in session.files], session.judgement.verdict) == (["src/b.txt"], "accepted")


def test_the_last_message_answers_a_question_and_is_no_claim(agent, repo):
    agent.turn({"src/a.txt": "BROKEN\n"}, "Stopping here.")
    question = LineQuestion(text="Why?", file="src/a.txt", line=1, quote="BROKEN", subject="turn:1")
    prompt = asking.put_to_agent_beside(look(repo, subject="turn:1"), question, "claude")
    assert not agent.turn({}, "Done. It is a marker.\n\nNothing reads it.", prompt)
    assert look(repo, subject="turn:1").questions[0].answer == "Done. It is a marker.\n\nNothing reads it."
