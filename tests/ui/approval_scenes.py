"""A whole `develop` run in either language, stopped at each thing that it asks the person."""

from cockpit.base.messages import set_language
from cockpit.runs import runner
from cockpit.runs.model.stages import Flow
from cockpit.runs.opening import opening_for
from tests.cast import DOUBTFUL, analysis, design

_WORDS = {
    "en": {
        "request": "Add percentage discounts to the cart. " + "Keep the totals in whole cents. " * 8 + "No refunds.",
        "table": "| Risk | Chance | What we do |\n|---|---|---|\n| Rounding | high | Round once, at the very end |",
        "story": "Percentage discount",
        "criterion": "A discount lowers the total",
        "finding": "No limit is named for the percentage",
        "text": "It is all in the **cart**.",
    },
    "zh": {
        "request": "给购物车加上按比例打折。" + "总额始终以整数分计。" * 24 + "不处理退款。",
        "table": "| 风险 | 可能性 | 对策 |\n|---|---|---|\n| 舍入误差 | 高 | 只在最后舍入一次，并且用整数计算 |",
        "story": "按比例打折",
        "criterion": "折扣会降低总额",
        "finding": "没有说明比例的上限",
        "text": "改动都在**购物车**里。",
    },
}
_CHINESE_TITLES = {
    "analysis": ("需求理解", "技术栈", "涉及文件", "约束条件", "可复用资源", "风险评估"),
    "design": ("技术方案概述", "模块划分", "接口定义", "数据模型", "任务列表", "验证方案"),
}


def _documents(language):
    words = _WORDS[language]
    plan = "<!-- plan -->" + design().partition("<!-- plan -->")[2]
    plan = plan.replace("Part 1 works", words["criterion"]).replace("Part 1", words["story"])
    if language == "en":
        approach = design(Approach=words["table"]).partition("<!-- plan -->")[0]
        return analysis(Requirement=words["text"], Risks=words["table"]), approach + plan
    first, second = (
        "".join(f"## {title}\n{words['table' if title == titles[-1] else 'text']}\n\n" for title in titles)
        for titles in _CHINESE_TITLES.values()
    )
    return first, second + plan


def questions(shop, language):
    """Yields the name of each question while the run waits at it."""
    set_language(language)
    words = _WORDS[language]
    first, second = _documents(language)
    checks = [{"name": "测试" if language == "zh" else "tests", "run": "true"}]
    shop.set_up(roles=("auditor",), language=language, checks=checks)
    deduction = {"points": 3, "title": words["finding"], "file": "_analysis.md", "quote": words["text"]}
    shop.script(
        analyzer=[{"say": first}],
        designer=[{"say": second}],
        implementer=[DOUBTFUL],
        auditor=[{"deduct": [deduction]}],
    )
    runner.run(shop.project, opening_for(shop.project, words["request"], Flow.DEVELOP, None), runner.RunOptions())
    yield "analysis"
    for name in ("plan", "held"):
        shop.person.approve()
        shop.resume(yes=False)
        yield name
    shop.person.waive(shop.state.held[0].last.findings[0].id, words["text"])
    shop.resume(yes=False)
    yield "review"


async def after(view, *presses):
    """The screen once each key has been seen through to its end, or to its dialog."""
    app = view.app

    def is_at_rest():
        jobs = (worker for worker in app.workers if worker.name != "_serve_keys")  # the Todo screen's never ends
        is_waiting = app.screen is not app.main_screen or all(job.is_finished for job in jobs)
        return is_waiting and getattr(app.main_screen, "is_settled", True)

    for press in presses or [None]:
        await (view.press(press) if press else view.pilot.pause())
        await view.until(is_at_rest)
        await view.pilot.pause()
    return view.text
