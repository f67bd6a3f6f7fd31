from contextlib import chdir

import pytest
from click.testing import CliRunner

from cockpit.cli.main import cockpit
from cockpit.rules.instruction_files import declared_scope
from cockpit.rules.instruction_text import passages
from tests.rules.rule_project import add, answer, change, statuses


def imported(repo, *args):
    done = answer(repo, "rules", "import", "--yes", *args)
    return {each["action"]: each["scope"] for each in done["candidates"]}, done["skipped"]


def causes(skipped):
    return [(each["file"], each["cause"]) for each in skipped]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Never:\n- commit secrets\n- force a push\n", ["Never: commit secrets", "Never: force a push"]),
        ("## Git\n### Don't\n1. rebase main\n2. amend\n", ["Git|Don't: rebase main", "Git|Don't: amend"]),
        ("**Avoid**\n\n* global state\n", ["Avoid: global state"]),
        ("# CLAUDE.md\n\nThis file must guide you.\n\nTests must\nbe **quick**.\n", ["Tests must be quick."]),
        ("## Layout\n- `src/` - the code\n- State Management: Redux\n- Tests are in one folder\n", []),
        ("## Conventions\n- Dates in UTC\n- `make lint` - the linter\n", ["Conventions|Dates in UTC"]),
        ("Before a commit, run:\n```sh\nmake lint\n```\n", ["Before a commit, run: `make lint`"]),
        ("```\n- Never do this\n```\n<!--\n- Never that\n-->\n", []),
        ("## Release\n1. Bump the version\n2. Tag it\n", ["Release|(1) Bump the version; (2) Tag it"]),
        ("- Each log line must hold:\n  - the id\n  - the time\n", ["Each log line must hold: the id; the time"]),
        ("You must use the following form:\n```\na\nb\nc\n```\n**Why:** it should be quick\n", []),
        ("- " + "`a` " * 60 + "and more\n", []),
        ("Use tabs\nNo default exports\n", ["Use tabs", "No default exports"]),
        ("<rules>\n- [ ] Keep **/*.py typed\n</rules>\n", ["Keep **/*.py typed"]),
        ("| Layer | Note |\n|-|-|\n| ui | never query |\n| db | Postgres |\n", ["Layer: ui | Note: never query"]),
        ("## 二、接口\n- 列表接口必须分页\n- 前端基于 React\n", ["接口|列表接口必须分页"]),
        ("### Never edit the lock file\n\nIt is generated.\n", ["Never edit the lock file"]),
        ("- 공백과 특수문자 사용 금지\n", ["공백과 특수문자 사용 금지"]),
    ],
)
def test_a_rule_keeps_what_it_needs_to_stand_alone(text, rules):
    found = [each for each in passages(text, "AGENTS.md") if each.is_rule]
    assert ["|".join(filter(None, (each.heading, each.text))) for each in found] == rules


@pytest.mark.parametrize(
    ("front", "folder", "scope"),
    [
        ("description: a: b\nglobs: *.ts, src/**/*.{js,jsx}", "", ("*.ts", "src/**/*.js", "src/**/*.jsx")),
        ('globs: ["a/**",\n  "app/[id]/*"]  # both\nalwaysApply: false', "", ("a/**", "app/[id]/*")),
        ("paths:\n- ./a/*.py\n# old\n- '!a/x.py'\n- \"my docs/\"\nname: x", "", ("a/*.py", "my docs")),
        ("applyTo: '**/*.py,**/*.pyi'", "", ("**/*.py", "**/*.pyi")),
        ("globs: *.ts *.tsx", "", ("*.ts", "*.tsx")),
        ("globs: *.ts, src/**, web/lib/**", "web", ("web/**/*.ts", "web/src/**", "web/lib/**")),
        ('applyTo: "**"', "", ()),
        ("globs: **/*", "web", ("web",)),
        ("globs:\nalwaysApply: false", "", None),
        ("globs: *.py\nalwaysApply: true", "", None),
        ("globs: ../other/**", "", None),
    ],
)
def test_front_matter_as_people_write_it(front, folder, scope):
    assert declared_scope(f"---\n{front}\n---\n- Use it\n", folder) == scope


def test_each_file_gives_its_scope_and_is_read_once(repo):
    repo.write(
        {
            ".gitignore": "vendor/\n*.local.md\n",
            "AGENTS.md": "- Use tabs\n",
            "GEMINI.md": "@AGENTS.md\n@api/AGENTS.md\n@../private.md\n",
            "CLAUDE.local.md": "- Be brief\n",
            "../private.md": "- Keep this out\n",
            ".claude/CLAUDE.md": "## Style\n- use tabs.\n- Ask first\n",
            ".claude/skills/x/AGENTS.md": "- Follow the skill\n",
            ".claude/rules/db/sql.md": "---\npaths:\n  - '*.sql'\n---\n- Name each index\n",
            "api/AGENTS.md": "- Check types\n\n@../docs/api.md\n",
            "docs/api.md": "- Pass a page size\n",
            "web/.cursorrules": "- Check types\n",
            "vendor/AGENTS.md": "- Use spaces\n",
        }
    )
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "web/CLAUDE.md").symlink_to("gone.md")
    rules, skipped = imported(repo)
    assert rules == {
        "Style: use tabs.": [],
        "Style: Ask first": [],
        "Be brief": [],
        "Name each index": ["*.sql"],
        "Check types": ["api", "web"],
        "Pass a page size": ["api"],
    }
    assert {each for each in causes(skipped) if each[1] != "no rule"} == {
        ("AGENTS.md", "repeated"),
        ("web/.cursorrules", "repeated"),
        ("CLAUDE.md", "same file"),
        ("web/CLAUDE.md", "unreadable"),
        (str(repo.root.parent / "private.md"), "outside"),
    }
    assert set(statuses(repo).values()) == {"candidate"}
    assert imported(repo)[0] == {}
    assert imported(repo, "../private.md")[0] == {"Keep this out": []}


def test_what_was_decided_does_not_come_back(repo):
    add(repo)
    pasted = answer(repo, "rules", "inject")["text"]
    repo.write({"AGENTS.md": f"- Always pass a page size when listing orders.\n- Use tabs\n- Be brief\n\n{pasted}\n"})
    done = answer(repo, "rules", "import", "--yes")
    tabs, brief = (each["rule_id"] for each in done["candidates"])
    assert [each["cause"] for each in done["skipped"]] == ["exists", "own"]
    change(repo, "retire", tabs)
    change(repo, "accept", brief, {"action": "answer in one line"}, "team")
    repo.write({"AGENTS.md": "## Moved\n- **Use tabs.**\n- Be brief\n"})
    assert [(each["cause"], each["other"]) for each in imported(repo)[1]] == [("retired", tabs), ("exists", brief)]
    repo.project.personal_rules_file.unlink()  # as in a teammate's clone
    assert list(imported(repo)[0]) == ["Moved: Use tabs."]


def test_rules_that_only_look_alike_are_all_kept(repo):
    text = "- Prefer maps over enums\n- Prefer enums over maps\n- Use `===`\n- Use `==`\n## Go\n- Use tabs\n"
    repo.write({"AGENTS.md": text + "## Make\n- Use tabs\n", "CLAUDE.md": "## Never\n- Use tabs\n"})
    assert len(imported(repo)[0]) == 7


def test_rules_conflict_by_their_words_and_not_by_their_heading(repo):
    heading = "## Landing the work at the end of a long session\n"
    repo.write({"AGENTS.md": f"{heading}- Push it\n- Never push tags\n## Git\nNever:\n- squash merge commits\n"})
    repo.write({"CLAUDE.md": "## Git habits\n- Squash merge commits\n"})
    for each in answer(repo, "rules", "import", "--yes")["candidates"]:
        change(repo, "accept", each["rule_id"], {}, "team")
    assert list(statuses(repo).values()) == ["active"] * 2 + ["conflict_need_review"] * 2


def test_a_preview_saves_nothing_and_shows_no_secret_or_control(repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    (repo.root / "AGENTS.md").write_bytes(f"It is a shop.\r\n\r\n- Use {token} \x1b]0;x\x07\r\n".encode("utf-16"))
    with chdir(repo.root):
        shown = CliRunner().invoke(cockpit, ["rules", "import"]).output
    assert "○ Use " in shown and "line 1: not read as a rule" in shown and "--yes" in shown
    assert token not in shown and "\x1b" not in shown
    assert not answer(repo, "rules", "import")["saved"]
    assert not answer(repo, "rules", "import", "--yes", "--dry-run")["saved"]
    assert not statuses(repo)
