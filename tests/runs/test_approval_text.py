"""What an approval shows, and in what order."""

import pytest

from cockpit.base.styled_markdown import styled_lines
from cockpit.runs.render.question_text import agents_and_commands, question_details
from tests.cast import CHECK, PLAN, analysis, plan


def asked(shop):
    return question_details(shop.project, shop.state, shop.state.question)


def ask_again(shop):
    shop.person.halt("abort")
    shop.settle()
    shop.run(yes=False)
    return asked(shop)


def test_the_decision_comes_first_and_nothing_of_the_request_or_the_analysis_is_cut(shop):
    request = "Add discounts. " + "Keep whole cents. " * 12 + "No refunds."
    risks = "<!-- drop the table -->\n" + "It may round wrongly. " * 40 + "The end.\n```\nleft open"
    shop.set_up().script(analyzer=[{"say": analysis(Risks=risks)}]).run(request, yes=False)
    lines = [line.plain for line in styled_lines(asked(shop), 2000)]
    assert lines[0].startswith("Approving starts the design.")
    assert {f"│ {request}", "│ <!-- drop the table -->", f"│ {risks.splitlines()[1]}"} <= {*lines}
    assert lines.index("│ left open") < lines.index("Agents")


@pytest.mark.parametrize("change", ["check", "agent", "criterion"])
def test_agents_and_commands_take_one_line_until_they_change(shop, change):
    shop.set_up().run(yes=False)
    assert "are new here" in asked(shop) and CHECK["run"] in asked(shop)
    assert CHECK["run"] in ask_again(shop), "only an approval counts, and not a look"
    shop.person.approve()
    known = ask_again(shop)
    assert "Agents (a) and 1 command: as you approved before." in known and "$ " not in known
    assert CHECK["run"] in agents_and_commands(shop.project, shop.state)
    assert CHECK["run"] in shop.json("status")["question"]["detail"]
    if change == "criterion":
        shop.write({PLAN: plan().replace("Part 1 works", "Part 1 works `check: sh other.sh`")})
    elif change == "check":
        shop.configure(checks=[CHECK | {"run": "sh other.sh"}])
    else:
        shop.configure(agents={"a": {"kind": "command", "command": ["sh", "other.sh"]}})
    assert shop.person.look_again()
    assert "$ sh other.sh" in asked(shop)
    assert asked(shop).count("**(not approved before)**" if change == "criterion" else "**(changed)**") == 1
