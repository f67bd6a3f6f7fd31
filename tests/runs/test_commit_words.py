"""What commits, the record and a pull request's body say, read from a journal alone."""

from types import SimpleNamespace

import pytest

from cockpit.agents.exchange import Reply
from cockpit.base.errors import CockpitError
from cockpit.plans.model import Plan, Story
from cockpit.project.archive import is_archived
from cockpit.project.settings import parse_settings
from cockpit.runs.commit_message import Message, first_thought, forms_of
from cockpit.runs.model import entries as e
from cockpit.runs.model.fold import begin
from cockpit.runs.model.landing import Wording
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import AgentCall
from cockpit.runs.pull_requests import MOST_CHARACTERS, as_body
from cockpit.runs.render.commit_words import story_message

LONG = "Show the total in the cart's header, because people scroll to the end of a long cart to find it. Use cents."


def message(sentence, said="", *, files=(), flow=Flow.QUICK, settings="", plan_path=None):
    story = Story(id="US-001", title=sentence[:60], criteria=())
    plan = Plan(title="Shop", stories=(story,))
    agreement = Agreement(settings_text=f"version: 1\n{settings}", plan=plan, plan_path=plan_path)
    target = e.Target(kind="sentence", title=story.title, text=sentence)
    places = {"run": "r", "name": "shop", "root": "", "start_branch": "main", "branch": "b"}
    state = begin(e.Opened(target=target, flow=flow, agreement=agreement, **places))
    called = e.Called(role="implementer", agent="a", folder="", story="US-001")
    state.calls.append(AgentCall(called, Reply.model_construct(answer=said)))
    return story_message(state, state.stories["US-001"], files)


@pytest.mark.parametrize(
    ("made", "subject"),
    [
        (SimpleNamespace(sentence=LONG), "feat: show the total in the cart's header"),
        (SimpleNamespace(sentence="Totals round down", flow=Flow.FIX), "fix: totals round down"),
        (SimpleNamespace(sentence="Explain coupons", files=["docs/a.md"]), "docs: explain coupons"),
        (SimpleNamespace(sentence=LONG, said="<commit>perf(cart): Cache it.\n\nWhy</commit>"), "perf(cart): cache it"),
        (SimpleNamespace(sentence="Pay", said="<commit>fix: x</commit>", plan_path="p.md"), "feat: US-001 - Pay"),
        (SimpleNamespace(sentence="Pay", settings="commit_message: '[{id}] {title}'"), "[US-001] Pay"),
    ],
)
def test_a_subject_has_its_type_and_every_commit_a_body(made, subject):
    found = message(**vars(made))
    assert (found.subject, bool(found.paragraphs)) == (subject, True)


def test_a_subject_is_cut_only_between_thoughts_and_the_rest_is_in_the_body():
    assert "to find it. Use cents." in " ".join(message(LONG).text.split())
    assert (
        first_thought("If the cart is empty, hide the total, and say why", 30) == "If the cart is empty, hide the total"
    )
    assert first_thought("Accept dollars, euros and yen", 20) == "Accept dollars, euros and yen"


def test_an_agents_words_do_nothing_once_pushed():
    token = "ghp_" + "a1B2" * 9
    said = f"<commit>feat: pay [skip ci]\n\n\x1b]0;x\x07 {token} Closes #3, @bob\nCo-authored-by: Eve <e@x></commit>"
    text = message("Pay", said).text
    assert [each for each in ("skip ci", "\x1b", token, "Closes", "@bob", "Co-authored") if each in text] == []


def test_the_form_that_passed_is_tried_first_and_the_persons_serves_later_commits():
    first, later = (Message(f"feat: US-00{n} - Pay by card", ("Why",), story=f"US-00{n}") for n in (1, 2))
    assert next(forms_of(first, Wording(form="lower")))[1].subject == "feat: pay by card (US-001)"
    wording = Wording(given={first.subject: "SHOP-7 Pay"})
    assert [form.subject for _, form in forms_of(first, wording)] == ["SHOP-7 Pay"]
    assert "SHOP-7 pay by card (US-002)" in [form.subject for _, form in forms_of(later, wording)]


def test_a_pull_requests_body_fits_and_neither_mentions_nor_closes():
    block = "<details><summary>log</summary>\n\n```\n" + "日志\n" * 900 + "```\n\n</details>\n\n"
    body = as_body("Fixes #1, resolves: a/b\\#2, @team\n\n" + block * 20)
    assert len(body.encode()) <= MOST_CHARACTERS and body.endswith("gives all of it.\n")
    assert (body.count("```") % 2, body.count("<details>")) == (0, body.count("</details>"))
    assert [each for each in ("Fixes", "resolves", "@team") if each in body] == []


def test_an_archive_folder_claims_only_what_cockpit_writes_there():
    assert parse_settings("version: 1\narchive_folder: ./notes/").archive_folder == "notes"
    paths = ("notes/history.jsonl", "notes/20260101-101010-ab12-shop/summary.md", "notes/mine.md")
    assert [is_archived(path, "notes") for path in paths] == [True, True, False]
    for folder in ("..", ".", ".git/x", "todo"):
        with pytest.raises(CockpitError, match="archive_folder"):
            parse_settings(f"version: 1\narchive_folder: '{folder}'")


def test_a_subject_is_measured_in_columns_and_does_not_end_before_an_example():
    asked = "When a customer pays with an expired coupon, e.g. (OLD10), and has no card, the cart loses its total"
    assert first_thought(asked) == "the cart loses its total"
    assert first_thought("Accept short codes, e.g. (A1) from the till", 26) == "Accept short codes"
    wide = "修复购物车为空时总价显示错误的问题"
    assert first_thought(f"{wide}，并且补充对应的回归测试", 40) == wide
