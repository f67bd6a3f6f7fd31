"""The demo's agents. No model is involved: each plays a fixed part, and cockpit's real gates judge it."""

import json
import os
import re
import sys
import time
from pathlib import Path

import yaml

ANALYSIS = """\
## Requirement
A shopper gets a percentage off the total and sees what it saves, and the coupon FREESHIP makes shipping free.

## Stack
Plain Python. `tests/run.py` runs the tests.

## Files
- shop/cart.py: the discount, the coupon and the savings
- tests/test_discount.py: new
- tests/test_coupon.py: new
- tests/test_savings.py: new

## Constraints
Without a coupon, shipping under 100 still costs 7.

## Reusable parts
`shipping` in shop/cart.py.

## Risks
A percentage over 100 would give a negative price, so it is refused.
"""
UNDECIDED = "How to round is not decided."
DECIDED = "A discounted amount is rounded to two decimals, once, at the end."
DESIGN = """\
## Approach
Three small changes to shop/cart.py, with no new module.

## Modules
shop/cart.py owns all prices.

## Interfaces
`discounted(amount, percent)` raises ValueError outside 0-100. `shipping(amount, coupon=None)`.
`savings(amount, percent)`.

## Data model
Amounts are plain numbers, and nothing is stored.
{rounding}

## Tasks
US-001, US-002, then US-003.

## How to verify
Unit tests for each, and for the refused percentage.

<!-- plan -->
# PRD: Discounts

## Overview
A percentage off, and free shipping by coupon.

## Goals
- Shoppers pay less with a discount or a coupon.

## User stories

### US-001: Percentage discount
**Acceptance criteria:**
- [ ] `discounted(200, 10)` returns 180
- [ ] A percentage outside 0-100 raises ValueError

### US-002: Free shipping coupon
**Acceptance criteria:**
- [ ] `shipping(50, "FREESHIP")` returns 0
- [ ] Without a coupon, shipping is unchanged

### US-003: Show savings
**Acceptance criteria:**
- [ ] `savings(200, 10)` returns 20

## Functional requirements
FR-1: the discount. FR-2: the coupon. FR-3: the savings.

## Non-goals
Several coupons at once.

## Design considerations
There is no user interface.

## Technical considerations
No new dependency.

## Success metrics
Each story has a test that proves it.

## Open questions
None.
"""
DISCOUNT = """

def discounted(amount, percent):
    if not 0 <= percent <= 100:
        raise ValueError("percent out of range")
    print("percent", percent)
    return round(amount * (100 - percent) / 100, 2)
"""
WEAK_TEST = """\
from shop.cart import discounted


def test_discount():
    assert isinstance(discounted(200, 10), float)
"""
DISCOUNT_TESTS = """\
from unittest import TestCase

from shop.cart import discounted


def test_discount():
    assert [discounted(200, percent) for percent in (0, 10, 100)] == [200, 180, 0]


def test_out_of_range():
    with TestCase().assertRaises(ValueError):
        discounted(200, 101)
"""
COUPON_TEST = 'from shop.cart import shipping\n\n\ndef test_coupon():\n    assert shipping(50, "FREESHIP") == 0\n'
SAVINGS = (
    '\n\ndef savings(amount, percent):\n    print("amount", amount)\n    return amount - discounted(amount, percent)\n'
)
SAVINGS_TEST = "from shop.cart import savings\n\n\ndef test_savings():\n    assert savings(200, 10) == 20\n"
SHIPPING = "def shipping(amount):\n    return 0 if amount >= 100 else 7"
FREE_FOR_ALL = "def shipping(amount, coupon=None):\n    return 0"
BY_COUPON = 'def shipping(amount, coupon=None):\n    return 0 if amount >= 100 or coupon == "FREESHIP" else 7'
EVIDENCE = {
    "US-001": ["return round(amount * (100 - percent) / 100, 2)", 'raise ValueError("percent out of range")'],
    "US-002": ["def shipping(amount, coupon=None):", "return 0"],
    "US-003": ["return amount - discounted(amount, percent)"],
}
DEBUG_PRINT = r"    print\(.*\n"
ASK_FOR_A_RULE = {
    "en": "a debug print was sent back twice. Please make it a rule before I go on.",
    "zh": "调试用的 print 已被退回两次。请先把它变成规则，我再继续。",
}
RULE = {
    "en": ("finishing code in shop", "take out every debug print", "it ends up in the shop's output"),
    "zh": ("写完 shop 里的代码", "删掉所有调试用的 print", "它会混进商店的输出"),
}
DONE = "<ralph>STORY_DONE</ralph>"

STORY, ATTEMPT = os.environ["COCKPIT_STORY"], int(os.environ["COCKPIT_ATTEMPT"])


def say(text):
    print(text, file=sys.stderr, flush=True)
    time.sleep(float(os.environ["DEMO_PAUSE"]))


def edit(name, old, new):
    path = Path(name)
    text = path.read_text() if path.exists() else ""
    path.write_text(text.replace(old, new) if old else text + new)
    say(f"Edit {name}")


def debug_print():
    return "".join(re.findall(DEBUG_PRINT, Path("shop/cart.py").read_text())[:1])


def language_of(prompt):
    return "zh" if "你" in prompt else "en"


def analyzer(prompt):
    say("Read shop/cart.py")
    return ANALYSIS


def designer(prompt):
    """The second version only deletes the sentence that the auditor quoted."""
    say("Read shop/cart.py")
    return DESIGN.format(rounding={1: UNDECIDED, 2: ""}.get(ATTEMPT, DECIDED))


def implementer(prompt):
    say("Read shop/cart.py")
    if STORY not in EVIDENCE:
        return "<ralph>BLOCKED: I am a script, and know only the demo's own stories.</ralph>"
    return {"US-001": discount, "US-002": coupon, "US-003": savings}[STORY](prompt)


def discount(prompt):
    """Its first test would pass for any amount. It also leaves a debug print, for the first time."""
    tests = Path("tests/test_discount.py")
    if not tests.exists():
        edit("shop/cart.py", "", DISCOUNT)
        edit(tests, "", WEAK_TEST)
    elif tests.read_text() == WEAK_TEST:
        say("cockpit made my code wrong, and my test still passed")
        edit(tests, WEAK_TEST, DISCOUNT_TESTS)
    if ATTEMPT > 1:
        edit("shop/cart.py", debug_print(), "")
    return f"The discount is in.\n{DONE}"


def savings(prompt):
    """A second debug print. Given the rule, it writes a third all the same, which is for the pattern to catch."""
    rule = re.search(r"^- \[r_.*", prompt, re.MULTILINE)
    if ATTEMPT == 1:
        edit("shop/cart.py", "", SAVINGS)
        edit("tests/test_savings.py", "", SAVINGS_TEST)
    elif ATTEMPT == 2 and not rule:
        return f"<ralph>BLOCKED: {ASK_FOR_A_RULE[language_of(prompt)]}</ralph>"
    elif rule and "amount" in debug_print():
        say(f"My prompt now says: {rule[0][2:]}")
        edit("shop/cart.py", debug_print(), '    print("saving", percent)\n')
    else:
        edit("shop/cart.py", debug_print(), "")
    return f"The savings are in.\n{DONE}"


def coupon(prompt):
    if ATTEMPT == 1:
        edit("shop/cart.py", SHIPPING, FREE_FOR_ALL)
        edit("tests/test_coupon.py", "", COUPON_TEST)
    elif ATTEMPT == 2:
        edit("tests/test_cart.py", "shipping(99) == 7", "shipping(99) >= 0")
    else:
        edit("tests/test_cart.py", "shipping(99) >= 0", "shipping(99) == 7")
        edit("shop/cart.py", FREE_FOR_ALL, BY_COUPON)
    return f"Done. All tests pass.\n{DONE}"


def reviewer(prompt):
    say("Read the diff")
    doubts = [line[3:11] for line in prompt.split("\n") if line.startswith("- [") and line[11:12] == "]"]
    criteria = [
        {"number": n, "met": True, "file": "shop/cart.py", "quote": q} for n, q in enumerate(EVIDENCE[STORY], 1)
    ]
    reason = "The story says that shipping without a coupon is unchanged. Restore the test."
    left = {"file": "shop/cart.py", "happens": "A debug print is left in.", "should": "The cart prints nothing."}
    style = [left | {"quote": debug_print().strip(), "suggestion": "Take it out."}] if debug_print() else []
    return json.dumps(
        {
            "criteria": criteria,
            "aspects": {"style": style, "tests": [], "side_effects": [], "scope": []},
            "doubts": [{"id": doubt, "justified": False, "reason": reason} for doubt in doubts],
        }
    )


def distiller(prompt):
    say("Read the mistakes")
    wording = dict(zip(("condition", "action", "reason"), RULE[language_of(prompt)], strict=True))
    groups = [number for number, text in enumerate(prompt.split("\n## ")[1:], 1) if "debug print" in text]
    return json.dumps({"rules": [wording | {"group": n, "class": "process", "pattern": r"\bprint\("} for n in groups]})


def verifier(prompt):
    say("Read shop/cart.py")
    return json.dumps({"error_paths": "A percentage outside 0-100 raises ValueError; test_out_of_range covers it."})


def auditor(prompt):
    """It believes any fix, so the fake one is cockpit's own catch."""
    say("Read the rubric")
    rubric = yaml.safe_load(next(Path().rglob("rubric.yaml")).read_text())
    dimensions = [{"name": each["name"], "deductions": []} for each in rubric["dimensions"]]
    design = Path("_design.md").read_text() if Path("plan.md").exists() else ""
    answer = {"blockers": [], "dimensions": dimensions, "previous": []}
    if UNDECIDED in design:
        answer["blockers"] = [{"title": "Rounding is left open", "file": "_design.md", "quote": UNDECIDED}]
    elif design:
        quote = DECIDED if DECIDED in design else UNDECIDED
        answer["previous"] = [{"id": "F1", "fixed": True, "file": "_design.md", "quote": quote}]
    elif Path("shop/cart.py").exists() and "FREESHIP" in Path("shop/cart.py").read_text():
        note = {"title": "The coupon code is a bare string", "file": "shop/cart.py", "quote": 'coupon == "FREESHIP"'}
        max(zip(rubric["dimensions"], dimensions, strict=True), key=lambda pair: pair[0]["weight"])[1]["deductions"] = [
            note | {"points": 20, "suggestion": "Name it."}
        ]
    return json.dumps(answer)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (analyzer, designer, implementer, reviewer, distiller, verifier, auditor)}
    say("(a scripted agent: no model is involved)")
    print(parts.get(os.environ["COCKPIT_ROLE"], implementer)(sys.stdin.read()))
