"""`cockpit.yaml`: its defaults, and errors that name the line and the cause."""

import pytest

from cockpit.base.errors import CockpitError
from cockpit.project.settings import load_settings, parse_settings

TWO = "version: 1\nagents:\n  one: {kind: claude}\n  two: {kind: codex}\n"


def rungs(text):
    return [(rung.agent, rung.attempts, rung.router) for rung in parse_settings(text).rungs]


def test_the_default_ladder_ends_with_the_router():
    assert rungs("version: 1") == [("claude", 2, False), ("claude", 1, True)]
    assert rungs(TWO) == [("one", 2, False), ("two", 2, False), ("one", 1, True)]


def test_a_role_left_out_is_the_ladders_first_agent():
    settings = parse_settings(TWO + "ladder: [{agent: two}]\nroles: {auditor: none, verifier: one}\n")
    assert [settings.agent_for(role) for role in ("reviewer", "verifier", "auditor")] == ["two", "one", None]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("language: en", 1, "version"),
        ("version: 2", 1, "version"),
        ("version: 1\nchecks:\n  - name: a\n    run: b\n    layr: unit", 5, "layer"),
        ("version: 1\nlimits:\n  attempt_seconds: -5", 3, "attempt_seconds"),
        (TWO + "ladder:\n  - agent: one\n  - agent: tow", 7, "two"),
        (TWO + "roles:\n  analyzer: none", 6, "cannot be `none`"),
        ("version: 1\nagents:\n  mine: {kind: command}", 3, "needs `command`"),
        ("version: 1\nchecks:\n  - {name: a, run: b}\n  - {name: a, run: c}", 4, "two checks"),
        ("version: 1\nchecks:\n  - {name: a, run: b, cwd: ../x}", 3, "inside the project"),
        ("version: 1\ncommit_message: '{story}'", 2, "{id}"),
        ("version: 1\nchecks: [\n", 3, ""),
        ("version: 1\nlanguage: en\nlanguage: zh", 3, "language"),
        ("- a list", 1, ""),
        ("version: 1\nagents:\n  4: {kind: claude, modl: x}", 3, "`model`"),
        ("version: !!bool one", 1, "not valid YAML"),
        ("version: !!timestamp one", 1, "not valid YAML"),
    ],
)
def test_an_error_names_its_line_and_cause(text, line, words):
    with pytest.raises(CockpitError) as caught:
        parse_settings(text)
    assert (caught.value.file, caught.value.line or 1) == ("cockpit.yaml", line)
    assert words in caught.value.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_encoding_and_line_ends_make_no_difference(repo, encoding):
    text = "version: 1\nchecks:\n  - {name: 测试, run: make test}\n"
    repo.write({"cockpit.yaml": text.replace("\n", "\r\n").encode(encoding)})
    assert load_settings(repo.project) == parse_settings(text)


def test_a_value_is_read_in_any_letter_case():
    values = (
        "version: 1\nlanguage: ZH\narchive: Full\naudits: [DESIGN, Judge]\nrequire_proof: fALSE\n"
        "agents: {one: {kind: Claude}}\nladder: [{agent: ONE}]\nroles: {auditor: None, reviewer: One}\n"
        "checks: [{name: a, run: b, layer: Static, when: FINAL}]\n"
    )
    assert parse_settings(values) == parse_settings(values.lower())


def test_names_and_commands_keep_their_letters():
    agents = "agents: {None: {kind: claude, model: Big}, a: {kind: codex}, A: {kind: codex}}"
    settings = parse_settings(f"version: 1\n{agents}\nroles: {{auditor: None, reviewer: A, verifier: none}}")
    assert [settings.agent_for(role) for role in ("auditor", "reviewer", "verifier")] == ["None", "A", None]
    assert settings.agents["None"].model == "Big"


def test_the_language_in_capitals_reaches_the_commands_that_parse_no_settings(repo):
    repo.write({"cockpit.yaml": "version: 1\nlanguage: ZH\n"})
    assert "还没有任务" in repo.cockpit("todo", "list").stderr
