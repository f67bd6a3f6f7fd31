"""What crosses from agents and files into records and terminals."""

import pytest

from cockpit.base.agent_answers import find_quote, last_json_object
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import MASK, mask


@pytest.mark.parametrize("hostile", ["\x1b]0;title\x07", "\x1bc", "\x9b2J", "\u202e", "\udcff", "\r", "\0"])
def test_no_control_survives(hostile):
    assert printable(f"a{hostile}b").isprintable()


def test_ordinary_text_is_untouched():
    text = "折扣 [/bold] x/[id].py\n\tend"
    assert (printable(text), printable("\x1b[31mred\x1b[0m"), one_line("a\n  b c d", 5)) == (text, "red", "a b …")


def test_the_last_answer_is_taken_from_prose_and_fences():
    text = 'A draft: {"score": 1}. {broken\n```json\n{"score": {"score": 2}}\n```\nand {"other": 3}'
    assert last_json_object(text, "score") == {"score": {"score": 2}}
    assert last_json_object("no JSON", "score") is None


@pytest.mark.parametrize("last", ['{"score": 2', '{"why": "a "b"", "score": 2}', '{"score": 2, "score": 3}'])
def test_a_draft_does_not_stand_in_for_a_broken_answer(last):
    assert last_json_object(f'{{"score": 1}} or rather {last}', "score") is None
    assert last_json_object(f'{last} or rather {{"score": 1}} and {{"other": ', "score") == {"score": 1}


def test_a_quote_is_found_across_spacing_and_nearest_its_line():
    text = "x = 1\nif a：\n    x = 1\n"
    assert [find_quote(text, "x=1", near) for near in (None, 3)] == [1, 3]
    assert (find_quote(text, "if a: x = 1"), find_quote(text, "x = 2"), find_quote(text, " ")) == (2, None, None)


def test_secrets_are_masked_and_words_are_not(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plainlooking")
    secrets = ["ghp_" + "a1" * 18, "password=hunter2hunter2", "https://me:s3cretpass1@example.com", "plainlooking"]
    assert all(MASK in mask(f"see {secret} here") for secret in secrets)
    assert mask("token = read_token(path)") == "token = read_token(path)"


def test_a_call_is_no_secret_and_a_token_among_chinese_is():
    assert mask("token = hashlib.sha256(data)") == "token = hashlib.sha256(data)"
    assert mask("用ghp_" + "a1" * 18 + "部署") == f"用{MASK}部署"


def test_a_line_is_not_cut_through_a_token():
    assert (one_line("use ghp_" + "a1" * 18, 30), one_line("use " + "a" * 40, 8)) == ("use …", "use aaa…")
