"""What a scripted clarifier says."""

import json

SECTIONS = (
    "Background and motivation",
    "Final goal",
    "Assumptions",
    "Scope and implementation details",
    "Acceptable risks",
    "Acceptance criteria",
    "More details",
)
QUESTIONS = [{"text": "Do coupons stack?", "options": ["Yes", "Never"]}, {"text": "Who issues them?"}]


def task(title="Coupons", sections=SECTIONS, body="Settled."):
    return f"# {title}\n" + "".join(f"\n## {section}\n{body}\n" for section in sections)


def asks(questions=QUESTIONS, **cue):
    return {"say": f"<facts>\n- src/cart.py has no discounts\n</facts>\n{json.dumps({'questions': questions})}", **cue}


def drafts(text=None, **cue):
    return {"say": f"<summary>\nOne coupon an order.\n</summary>\n<task>\n{text or task()}</task>", **cue}
