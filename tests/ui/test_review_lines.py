"""The proof of lines on the screens, in a run's report, and in its summary."""

from cockpit.agents.exchange import Reply
from cockpit.evidence.judgement import JudgedLine, Judgement, LineProof
from cockpit.evidence.verification import Verification
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.run_report import run_report
from cockpit.runs.render.summary import summary_text
from cockpit.runs.store import require_run
from tests.ui.driver import pane
from tests.ui.journals import Chronicle
from tests.ui.test_review import comment, cursor_row, keys

OLD = "".join(f"old_{number} = {number}\n" for number in range(1, 41))
NEW = OLD.replace("old_2 = 2", "sure = 2").replace("old_30 = 30", "weak = 30\nnever = 31\nodd = 32")


RUN = {"survivor": "`30` could be `31`", "effect": "other result nearby", "example": "With `a = [b]`, `f` gives `1`."}


def judged(file="z.py", **states):
    """Each state is given its lines."""
    facts = {"proven": {"killed": "`2` could be `3`", "test": "test_sure"}, "run": RUN}
    listed = ((state, number) for state, numbers in states.items() for number in numbers)
    return [JudgedLine(file=file, line=number, state=state, **facts.get(state, {})) for state, number in listed]


def proving(lines):
    return Judgement(proof=LineProof(complete=True, lines=lines))


def accept(run, repo, story, files, lines):
    run.begin(story)
    run.head = repo.commit(files)
    run.add(
        e.Returned(reply=Reply(ending="finished", seconds=20)),
        e.Worked(tree=repo.git("rev-parse", "HEAD^{tree}"), ref="refs/cockpit/attempt"),
        e.Judged(judgement=proving(lines)),
        e.Committed(commit=run.head, expected=run.head),
    )


def two_stories(repo):
    """The second moves the first one's lines down, and rewrites two: it judges one of them, and not the other."""
    repo.commit({"z.py": OLD})
    run = Chronicle(repo).approved()
    accept(run, repo, "US-001", {"z.py": NEW}, judged(proven=[2], run=[30], unrun=[31], unknown=[32]))
    later = "first = 0\n" + NEW.replace("never = 31", "now = 31").replace("sure = 2", "# sure")
    accept(run, repo, "US-002", {"z.py": later}, judged(proven=[1, 32]))


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


async def test_a_verification_marks_the_lines_and_leads_to_the_unproven_until_the_files_change(repo):
    base = repo.commit({"a.py": "a = 1\n", "z.py": OLD})
    repo.write({"a.py": "a = 2\n", "z.py": NEW})
    repo.git("add", "-A")
    lines = [*judged("a.py", proven=[1]), *judged(proven=[2], run=[30], unrun=[31], unknown=[32])]
    async with pane(repo.project, size=(60, 44)) as view:
        view.app.feed.verified = Verification(proving(lines), base, repo.git("write-tree"))
        await view.press("3")
        await view.sees("30 △+ weak")
        assert in_order(view.text, "31 ▲+ never", "32 ○+ odd", "the file's other changes", "2 ✓+ sure", "M a.py")
        await keys(view, ".")
        assert "weak" in cursor_row(view)
        assert "┃ △ `30` could be `31` and no test would fail" in view.text
        await keys(view, "m")
        await view.sees(RUN["example"])
        await keys(view, "escape")
        await keys(view, ".")
        assert "never" in cursor_row(view)
        await keys(view, "V", "]", "m")
        assert "Put the cursor on a marked line." in view.messages
        await keys(view, "j")
        await comment(view, "Both")
        draft = view.app.screen.review.session.record.drafts[0]
        assert (draft.line, draft.last_line) == (1, 35)

        await keys(view, "G", "m")
        await view.sees("`2` could be `3`, but a test would fail")
        assert "Noticed by: test_sure" in view.text
        await keys(view, "escape", "p")
        assert "a = 2" not in view.text
        assert "⋯ 1 line  ✓ 1 proven" in cursor_row(view)
        await keys(view, "enter")
        assert "✓+ a = 2" in view.text

        repo.write({"z.py": NEW.replace("weak", "edited")})
        await view.until(lambda: not view.app.screen.review.session.judged)


async def test_a_whole_run_shows_each_line_as_its_last_story_left_it_and_folds_only_what_is_proven(repo):
    two_stories(repo)
    async with pane(repo.project, size=(60, 40)) as view:
        await view.sees("1/3 proven · 1 not judged")
        await view.press("3")
        await view.sees("△ 2 of 3 lines proven  ○ 1 line not judged")
        assert "△ z.py:31" in view.text
        await keys(view, "tab")
        assert in_order(view.text, "31 △+ weak", "32 ✓+ now", "33 ○+ odd", "1 ✓+ first", "3  + # sure")
        await keys(view, "p")
        assert "# sure" in view.text
        await view.app.screen.open("story:US-001")
        await keys(view, "tab", "p")
        assert in_order(view.text, "30 △+ weak", "31 ▲+ never")
        assert "sure" not in view.text
        assert "⋯ 26 lines  ✓ 1 proven" in view.text
        await keys(view, "/")
        await view.type("sure")
        await view.until(lambda: "› " in view.text and "✓+ sure" in cursor_row(view))


async def test_while_work_is_back_for_proof_the_run_screen_says_what_it_lacks(repo):
    run = Chronicle(repo).approved().begin("US-001")
    run.add(
        e.Returned(reply=Reply(ending="finished", seconds=20)),
        e.Worked(tree=run.head, ref="refs/cockpit/attempt"),
        e.ProofAsked(judgement=proving(judged(proven=[2], unrun=[31]))),
    )
    async with pane(repo.project) as view:
        await view.sees("△ 1 of 2 lines proven  sent back once for proof")
        assert "▲ z.py:31 no test runs it" in view.text


def test_the_report_and_the_summary_count_the_lines_that_the_run_leaves(repo):
    two_stories(repo)
    state = require_run(repo.project).state
    report, summary = run_report(repo.project, state), summary_text(repo.project, state)
    assert "### Changed lines\n\n- △ 2 of 3 lines proven\n- ○ 1 line not judged\n\n```\nz.py:31  `30` could" in report
    assert "1 of 3 lines proven, 1 line not judged)" in summary
    asked = question_details(repo.project, state, Question(topic=Topic.REVIEW, summary=""))
    assert "## Unproven lines\n```\nz.py:31  `30` could be `31` and no test would fail" in asked
    assert "- In all: △ 2 of 3 lines proven  ○ 1 line not judged" in summary
