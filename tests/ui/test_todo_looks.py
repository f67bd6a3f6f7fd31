import pytest

from cockpit.app import CockpitApp
from cockpit.base.messages import set_language
from tests.clarifier.cues import task
from tests.tasks.task_project import TaskProject
from tests.ui.todo_project import Todo

TITLES = {
    "en": ["Discounts", "Percentage off", "Coupons that stack across every shop", "Round to cents", "Gift cards"],
    "zh": ["折扣功能", "按比例打折", "优惠券叠加规则（含跨店满减）以及退款分摊", "金额舍入到分", "礼品卡"],
}


@pytest.mark.parametrize(
    ("language", "width", "keys"), [("en", 40, "d"), ("zh", 40, "j "), ("en", 120, ""), ("zh", 120, "l")]
)
def test_looks(snap_compare, tmp_path, language, width, keys):
    set_language(language)
    parent, proved, long, by_hand, dropped = TITLES[language]
    todo = TaskProject(tmp_path / "shop")
    todo.write(
        {
            "cockpit.yaml": "version: 1\n",
            "todo/pending/step01_discounts.md": task(parent),
            "todo/done/step01.01_percent.md": f"# {proved}\n\n<!-- cockpit:1 evidence run-1 -->\n",
            "todo/pending/step01.02_coupons.md": f"# {long}\n",
            "todo/done/step01.03_round.md": f"# {by_hand}\n",
            "todo/abandon/step02_cards.md": f"# {dropped}\n",
            "todo/pending/step03_binary.md": b"\x00\xff\x00\x01\x80",
            "todo/pending/idea.md": task("[/bold] \x1b]0;title\x07"),
        }
    )

    async def prepare(pilot):
        await pilot.pause()
        await Todo(pilot).keys(keys)

    assert snap_compare(CockpitApp(todo.project, "todo"), terminal_size=(width, 22), run_before=prepare)
