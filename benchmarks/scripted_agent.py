"""Every role of `agent_cost.py`, as a script. It notes the size of its prompt, and writes as much as a model does."""

import json
import os
import re
import sys
from pathlib import Path

import yaml

MODULES = {"US-001": "orders", "US-002": "invoices", "US-003": "refunds"}
RULES_IN_A_STORY = 4
UNDECIDED, DECIDED = "How a fee is rounded is open.", "A fee is rounded down to whole cents, once."
WRONG, RIGHT = "    return weight // 1000\n", "    return -(-weight // 1000)\n"
FEE = '''

def {module}_fee_{n}(amount, member=False):
    """The fee of tariff {n}, in cents."""
    if amount < 0:
        raise ValueError("the amount is negative")
    fee = amount * {n} // 100
    if member:
        return fee // 2
    return fee
'''
FEE_TEST = """

def test_fee_{n}():
    assert [{module}.{module}_fee_{n}(amount) for amount in (0, 10_000)] == [0, {n}00]
    assert {module}.{module}_fee_{n}(10_000, member=True) == {n}00 // 2
    with pytest.raises(ValueError, match="negative"):
        {module}.{module}_fee_{n}(-1)
"""
SENTENCE = "The {topic} follows what the order already does with its items, and its callers see whole cents as before. "


def prose(topic: str, chars: int) -> str:
    sentence = SENTENCE.format(topic=topic.lower())
    return "\n".join([sentence.strip()] * (chars // len(sentence)))


def document(chars: int, *titles: str, **endings: str) -> str:
    return "".join(f"## {t}\n{prose(t, chars // len(titles))}\n{endings.get(t, '')}\n\n" for t in titles)


def append(name: str, text: str) -> None:
    with Path(name).open("a") as file:
        file.write(text)


def analyzer(prompt: str) -> str:
    if "Root cause" in prompt:
        fix = "Round up in shop/orders.py, and test it in tests/test_parcels.py."
        return document(3000, "Symptom", "Reproduction", "Root cause", "Fix", "Risks", Fix=fix)
    return document(6000, "Requirement", "Stack", "Files", "Constraints", "Reusable parts", "Risks")


def designer(prompt: str) -> str:
    rounding = DECIDED if UNDECIDED in prompt else UNDECIDED
    titles = ("Approach", "Modules", "Interfaces", "Data model", "Tasks", "How to verify")
    stories = "".join(
        f"### {story}: Fees of {module}\n**Description:** {prose('fee', 250)}\n\n**Acceptance criteria:**\n"
        + "".join(f"- [ ] `{module}_fee_{n}` takes {n}%, and half of that from a member\n" for n in rules())
        + "\n"
        for story, module in MODULES.items()
    )
    rest = ("Functional requirements", "Non-goals", "Design considerations", "Technical considerations")
    plan = f"{document(700, 'Overview', 'Goals')}## User stories\n\n{stories}"
    plan += document(2100, *rest, "Success metrics", "Open questions")
    return f"{document(7000, *titles, Interfaces=rounding)}<!-- plan -->\n# PRD: Fees\n\n{plan}"


def rules() -> range:
    return range(2, 2 + RULES_IN_A_STORY)


def implementer(prompt: str) -> str:
    story, orders = os.environ["COCKPIT_STORY"], Path("shop/orders.py")
    if "root cause" in prompt.lower() and story == "US-001":
        orders.write_text(orders.read_text().replace(WRONG, RIGHT))
        test = (
            "def test_a_part_of_a_kilo_counts():\n    assert [kilos(g) for g in (0, 1, 1000, 1001)] == [0, 1, 1, 2]\n"
        )
        append("tests/test_parcels.py", f"from shop.orders import kilos\n\n\n{test}")
    else:
        module, numbers = (MODULES[story], rules()) if story in MODULES else ("orders", range(9, 10))
        if story in MODULES:
            append(f"tests/test_{module}_fees.py", f"import pytest\n\nfrom shop import {module}\n")
        append(f"shop/{module}.py", "".join(FEE.format(module=module, n=n) for n in numbers))
        append(f"tests/test_{module}_fees.py", "".join(FEE_TEST.format(module=module, n=n) for n in numbers))
    return f"{prose('change', 600)}\n<ralph>STORY_DONE</ralph>"


def reviewer(prompt: str) -> str:
    quote = RIGHT if RIGHT in Path("shop/orders.py").read_text() else "return fee // 2"
    file = f"shop/{MODULES.get(os.environ['COCKPIT_STORY'], 'orders')}.py"
    criteria = [{"number": n, "met": True, "file": file, "quote": quote.strip()} for n in range(1, 9)]
    aspects: dict[str, list[str]] = {"style": [], "tests": [], "side_effects": [], "scope": []}
    return json.dumps({"criteria": criteria, "aspects": aspects, "doubts": [], "defects": []})


def verifier(prompt: str) -> str:
    """It words its reading anew each time, as a model does."""
    return json.dumps({"error_paths": prose(f"path of reading {os.environ['COCKPIT_ATTEMPT']}", 2500), "failures": []})


def auditor(prompt: str) -> str:
    """It sends the first design back, and leaves a small finding on the code open."""
    names = [each["name"] for each in yaml.safe_load(Path("_audit/rubric.yaml").read_text())["dimensions"]]
    texts = {name: Path(name).read_text() for name in ("_design.md", "shop/refunds.py") if Path(name).exists()}
    earlier = re.findall(r'(?m)^\{"id": "(F\d+)"', prompt)
    blockers, found, previous = [], [], [{"id": each, "fixed": False} for each in earlier]
    if UNDECIDED in texts.get("_design.md", ""):
        blockers = [{"title": "Rounding is left open", "file": "_design.md", "quote": UNDECIDED}]
    elif "shop/refunds.py" not in texts:
        previous = [{"id": each, "fixed": True, "file": "_design.md", "quote": DECIDED} for each in earlier]
    elif not earlier:
        found = [{"points": 10, "title": "The halving has no name", "file": "shop/refunds.py", "quote": "fee // 2"}]
    dimensions = [{"name": name, "deductions": found if name == names[0] else []} for name in names]
    return json.dumps({"blockers": blockers, "dimensions": dimensions, "previous": previous})


if __name__ == "__main__":
    role, given = os.environ["COCKPIT_ROLE"], sys.stdin.read()
    append(sys.argv[1], f"{role} {len(given)}\n")
    print({each.__name__: each for each in (analyzer, designer, implementer, reviewer, verifier, auditor)}[role](given))
