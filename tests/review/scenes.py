"""Changes worth reviewing: a run at its final review, and a working tree with every odd kind of file."""

import json
import shutil

from tests.cast import DOUBTFUL, PLAN

CART = '''"""Prices, in cents."""


def total(prices):
    return sum(prices)


def count(items):
    return len(items)


def shipping(amount):
    """Free from a hundred."""
    return 0 if amount >= 100 else 7
'''
DISCOUNTED = CART.replace("total(prices):", "total(prices, percent=0):").replace(
    "return sum(prices)", "return sum(prices) * (100 - percent) / 100  # VALUE after the 折扣, whatever the percent is"
)
GUARDED = DISCOUNTED.replace("    return sum", "    percent = min(percent, 100)\n    return sum")


def deduction(points, title, quote, line=5):
    return {"points": points, "title": title, "file": "src/cart.py", "line": line, "quote": quote}


def _copied(play, shop, tmp_path_factory):
    """A scene is played once, and copied for each test."""
    played = tmp_path_factory.getbasetemp() / play.__name__
    if played.exists():
        shutil.copytree(played, shop.root, dirs_exist_ok=True)
    else:
        play(shop)
        shutil.copytree(shop.root, played)
    return shop


def at_final_review(shop, tmp_path_factory):
    return _copied(to_final_review, shop, tmp_path_factory)


def at_held_story(shop, tmp_path_factory):
    return _copied(to_held_story, shop, tmp_path_factory)


def to_held_story(shop):
    return approve_plan(shop.set_up().script(implementer=[DOUBTFUL]))


def to_final_review(shop):
    """The first audit sends it back; the second finds that fixed, and leaves one small finding."""
    met = {"criteria": [{"number": 1, "met": True, "file": "src/cart.py", "quote": "percent=0"}]}
    fixed = {"id": "F1", "fixed": True, "file": "src/cart.py", "line": 5, "quote": "percent = min(percent, 100)"}
    unbounded = deduction(80, "A percent over 100 makes the total negative", "(100 - percent)")
    inexact = deduction(5, "Division turns cents into a float", "/ 100", 6)
    dimensions = [{"name": "Correctness", "weight": 60, "checks": ["It works"]}]
    dimensions += [{"name": "Clarity", "weight": 40, "checks": ["It reads well"]}]

    def audit(deductions, **more):
        scored = [{"name": "Correctness", "deductions": deductions}, {"name": "Clarity", "deductions": []}]
        return {"json": {"dimensions": scored, **more}}

    rubric = {".agent/templates/rubrics/judgement.yaml": json.dumps({"blockers": [], "dimensions": dimensions})}
    shop.set_up({"src/cart.py": CART, **rubric}, roles=("reviewer", "auditor"))
    shop.script(
        {"reviewer": {"json": met}},
        implementer=[
            {"write": {"src/cart.py": DISCOUNTED, "src/notes.txt": "Sell more.\n"}},
            {"write": {"src/cart.py": GUARDED}},
        ],
        auditor=[audit([unbounded]), audit([inexact], previous=[fixed])],
    )
    return approve_plan(shop)


def approve_plan(shop, target=PLAN):
    shop.run(target, yes=False)
    shop.person.approve()
    return shop.resume(yes=False)


def odd_files(repo):
    moved = "".join(f"line {number}\n" for number in range(20))
    repo.commit(
        {
            "cart.py": CART,
            "old name.txt": moved,
            "gone.txt": "bye\n",
            "run.sh": "echo hi\n",
            "logo.png": b"\x89PNG\0\0\1\2\xff\xd8",
            "uv.lock": "a = 1\n",
            "dos.txt": "one\ntwo\n",
            "link": "a file\n",
        }
    )
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    (repo.root / "library").mkdir()
    repo.write(
        {
            "cart.py": DISCOUNTED,
            "old name.txt": None,
            "new name.txt": moved + "line 20",
            "gone.txt": None,
            "logo.png": b"\x89PNG\0\0\1\2\xff\xd8\xff\xd8\0",
            "uv.lock": "a = 2\n",
            "dos.txt": "one\r\ntwo\n",
            "link": None,
            "文档/[bold]说明.md": "# 折扣\n[@click=app.quit]x[/] \x1b]0;title\x07 \x1b[31mred \u202eabc\n",
            "gbk.txt": "满一百包邮\n".encode("gbk"),
        }
    )
    (repo.root / "link").symlink_to("cart.py")
    (repo.root / "run.sh").chmod(0o755)
