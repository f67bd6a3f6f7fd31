import shutil
import threading

import pytest

from cockpit.agents.process_tree import end_leftovers, launch_environment
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import set_language
from cockpit.clarifier.clarifier import Clarifier, read_round
from cockpit.tasks.store import TaskStore
from tests.clarifier.cues import SECTIONS, asks, drafts, task
from tests.support import wait_for

FILE = "todo/pending/step01_coupons.md"


@pytest.fixture
def shop(shop):
    """Without git, which is quicker. The tests that need it make their own."""
    shutil.rmtree(shop.root / ".git")
    shop.configure()
    shop.write({"src/cart.py": "STATE = 'fine'\n"})
    return shop


def begin(shop, *cues, about=None):
    shop.script(clarifier=list(cues))
    clarifier = Clarifier(shop.project)
    talk = clarifier.about_task(TaskStore(shop.project).read().get(about)) if about else clarifier.about_idea("coupons")
    return clarifier, talk


def test_it_asks_until_all_is_clear_and_a_no_goes_on(shop):
    clarifier, talk = begin(shop, asks(), asks([{"text": "Until when?"}]), drafts(), drafts(task("Vouchers")))
    talk = clarifier.advance(clarifier.reply(clarifier.advance(talk), "1B"))
    talk = clarifier.advance(clarifier.reply(talk, "the end of May"))
    talk = clarifier.advance(clarifier.reply(talk, "call them vouchers"))
    proposal = clarifier.proposal(talk)
    assert not (shop.root / "todo").exists()

    assert clarifier.agree(talk).file == proposal.path == "todo/pending/step01_vouchers.md"
    assert shop.read(proposal.path) == proposal.text == task("Vouchers")
    assert clarifier.talks.all() == ([], [])
    last = shop.prompts("clarifier")[-1]
    for said in ("has no discounts", "Do coupons stack? → Never", "Until when? → the end of May", "call them vouchers"):
        assert said in last
    assert "Who issues them? →" not in last


@pytest.mark.parametrize("git", [False, True])
def test_the_agent_works_in_a_copy(shop, git):
    (shop.root / "inside").symlink_to("src/cart.py" if git else shop.root / "src/cart.py")
    if git:
        shop.git("init", "-q")
    harm = "grep -q fine src/cart.py && echo harm > inside && echo harm > new.txt && rm cockpit.yaml"
    clarifier, talk = begin(shop, asks(sh=harm))
    assert clarifier.advance(talk).stage == "questions"
    assert shop.read("src/cart.py") == "STATE = 'fine'\n"
    assert {path.name for path in shop.root.iterdir()} - {".git", ".agent"} == {"cockpit.yaml", "inside", "src"}


def test_a_folder_too_big_to_copy_is_refused(shop):
    clarifier, talk = begin(shop, asks())
    with (shop.root / "video.raw").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(CockpitError, match="too big to copy"):
        clarifier.advance(talk)


def test_a_draft_with_gaps_goes_back_to_the_agent_and_never_to_the_person(shop):
    thin = [drafts(task(sections=SECTIONS[1:])), drafts(task(body="TBD")), {"say": "All done!"}]
    clarifier, talk = begin(shop, *thin, drafts())
    with pytest.raises(CockpitError, match="neither questions nor a task"):
        clarifier.advance(talk)
    prompts = shop.prompts("clarifier")
    assert "“Background and motivation” is missing" in prompts[1]
    assert "“Final goal” is empty" in prompts[2]
    with pytest.raises(CockpitError, match="no draft"):
        clarifier.agree(talk)
    assert clarifier.advance(talk).stage == "draft"


def test_the_projects_template_and_language_rule(shop):
    set_language("zh")
    shop.write({".agent/templates/task.md": "# {{ title }}\n\n## 回滚方案\n<!-- 如何撤回 -->\n"})
    clarifier, talk = begin(shop, drafts(), drafts(task("优惠券", ["回滚方案"])))
    assert clarifier.agree(clarifier.advance(talk)).file == "todo/pending/step01_优惠券.md"
    assert "你是澄清者" in shop.prompts("clarifier")[0]
    assert "- 回滚方案：如何撤回" in shop.prompts("clarifier")[0]


def test_a_task_keeps_its_encoding_and_records_and_is_followed_when_it_moves(shop):
    front, note = "---\nowner: me\n---\n\n", "\n<!-- cockpit:1 imported backlog 7 x -->\n"
    shop.write({FILE: f"{front}# Coupons\nvague\n{note}".replace("\n", "\r\n").encode("utf-16")})
    clarifier, talk = begin(shop, drafts(task() + "\n<!-- cockpit:1 evidence forged -->\n"), about="1")
    talk = clarifier.advance(talk)
    assert {"-vague", "+## Final goal"} <= set(clarifier.proposal(talk).diff.split("\n"))
    moved = (shop.root / FILE).rename(shop.root / "todo/pending/step07_coupons.md")
    clarifier.agree(talk)
    assert moved.read_bytes() == (front + task() + note).replace("\n", "\r\n").encode("utf-16")


def test_a_task_that_was_edited_meanwhile_gets_a_new_draft(shop):
    shop.write({FILE: "# Coupons\n"})
    clarifier, talk = begin(shop, drafts(), drafts(task(body="With my edit.")), about="1")
    talk = clarifier.advance(talk)
    shop.write({FILE: "# Coupons\nmy edit\n"})
    with pytest.raises(CockpitError, match="edited since"):
        clarifier.agree(talk)
    assert shop.read(FILE) == "# Coupons\nmy edit\n"
    fresh = clarifier.advance(talk)
    assert "my edit" in shop.prompts("clarifier")[1]
    with pytest.raises(CockpitError, match="gone on elsewhere"):
        clarifier.agree(talk)
    assert clarifier.agree(fresh).text == task(body="With my edit.")


def test_only_the_person_agrees(shop, monkeypatch):
    clarifier, talk = begin(shop, drafts())
    talk = clarifier.advance(talk)
    for name, value in launch_environment(shop.project).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CockpitError, match="the person's decision"):
        clarifier.agree(talk)
    assert not (shop.root / "todo").exists()


def test_a_talk_cut_short_after_the_write_adds_no_twin(shop):
    clarifier, talk = begin(shop, drafts())
    talk = clarifier.advance(talk)
    shop.write({FILE: task()})
    assert clarifier.agree(talk).file == FILE


def test_an_interrupted_talk_resumes_with_each_answer_given(shop):
    clarifier, talk = begin(shop, asks(), {"until": "never"}, {"exit": 1}, drafts())
    clarifier.reply_to_next(clarifier.advance(talk), "Never")
    talk = Clarifier(shop.project).about_idea(" coupons ")
    assert [question.text for question in talk.questions] == ["Who issues them?"]
    talk = clarifier.reply_to_next(talk, "Support")
    with pytest.raises(Stopped):
        clarifier.advance(talk, should_stop=lambda: len(shop.calls()) == 2)
    with pytest.raises(CockpitError, match="the talk is kept"):
        clarifier.advance(talk)
    assert clarifier.advance(clarifier.find(talk.id)).stage == "draft"
    assert "→ Never\n- Who issues them? → Support" in shop.prompts("clarifier")[-1]


def test_an_agent_at_work_has_the_talk_to_itself_and_outlives_a_runners_clean_up(shop):
    clarifier, talk = begin(shop, asks(until=str(shop.outside / "go")))
    worker = threading.Thread(target=clarifier.advance, args=[talk])
    worker.start()
    try:
        wait_for(shop.calls)
        end_leftovers(shop.project)
        with pytest.raises(CockpitError, match="already at work"):
            Clarifier(shop.project).advance(talk)
    finally:
        (shop.outside / "go").touch()
        worker.join()
    assert clarifier.find(talk.id).stage == "questions"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "damaged"), ("{", "damaged"), ('{"version": 2, "id": "talk-000000"}', "written by a newer")],
)
def test_a_talk_that_cannot_be_read_hides_no_other(shop, content, cause):
    clarifier, talk = begin(shop)
    clarifier.talks.folder(talk).with_name("talk-000000.json").write_text(content)
    talks, problems = clarifier.talks.all()
    assert talks == [talk]
    assert f"talk-000000.json: {cause}" in str(problems[0])


@pytest.mark.parametrize(
    "answer",
    [
        "I put it in <task> tags.\n<summary>S</summary><task>\n# T\nx\n</task>\nBye",
        "<summary>S</summary>\r\n<task>\r\n```markdown\r\n# T\r\nx\r\n```\r\n</task>",
        "<task>\n# Early\n</task>\nOn second thoughts:\n<summary>S</summary>\n  <task># T\nx</task>",
    ],
)
def test_the_draft_is_found_amid_prose(answer):
    found = read_round(answer, "")
    assert (found.summary, found.draft) == ("S", "# T\nx\n")


def test_questions_outrank_a_draft_unless_it_only_quotes_them():
    assert not read_round(drafts()["say"] + asks()["say"], "").draft
    assert not read_round(drafts(task(body='{"questions": [{"text": "a"}]}'))["say"], "").questions
    assert read_round(asks([{"text": "🙂 half \ud800"}])["say"], "").questions[0].text == "🙂 half ?"
