"""Every message has its Chinese, with the same placeholders, and the catalogue holds nothing else."""

import ast
import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import click
import pytest

import cockpit
from cockpit.base.messages import catalogue, set_language, tr, trn
from cockpit.cli import main, translated_help

SOURCE = Path(cockpit.__file__).parent
ARGUMENTS = {"tr": [0], "translatable": [0], "trn": [1], "with_keys": [0], "Key": [2, 3], "confirmation": [2]}


@cache
def messages():
    found = {}
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call):
                places = ARGUMENTS.get(getattr(node.func, "id", None), ())
                for place, text in enumerate(node.args):
                    if place in places and isinstance(text, ast.Constant):
                        found[text.value] = str(path.relative_to(SOURCE))
    return found


@pytest.mark.slow
def test_every_message_is_translated():
    missing = [f"{file}: {text}" for text, file in messages().items() if text not in catalogue("zh")]
    assert not missing, "\n".join(sorted(missing))


def test_no_translation_is_left_over_or_given_in_two_ways():
    pairs = {pair for path in (SOURCE / "base/zh").glob("*.json") for pair in json.loads(path.read_bytes()).items()}
    keys = Counter(key for key, _ in pairs)
    assert [key for key, count in keys.items() if count > 1] == []
    assert sorted(keys.keys() - messages().keys()) == []


def test_translations_keep_their_placeholders():
    def fields(text):
        return set(re.findall(r"\{\w+", text))

    assert [key for key, text in catalogue("zh").items() if fields(key) != fields(text)] == []


def test_values_are_not_read_as_formats():
    assert tr("git failed: {cause}", cause="{0.__class__}") == "git failed: {0.__class__}"
    set_language("zh")
    assert tr("no such file") == "文件不存在"


def test_counts_choose_their_form():
    assert [trn("{count} cat", "{count} cats", count) for count in (1, 2)] == ["1 cat", "2 cats"]


def test_every_sentence_of_the_help_is_translated(monkeypatch):
    asked = set()
    monkeypatch.setattr(translated_help, "translated", lambda sentence: asked.add(sentence) or sentence)
    monkeypatch.setattr(click.Context, "formatter_class", translated_help.TranslatedHelp)

    def print_help(command, parent=None):
        context = click.Context(command, parent, command.name, **command.context_settings)
        command.get_help(context)
        for name in command.list_commands(context) if isinstance(command, click.Group) else ():
            print_help(command.get_command(context, name), context)

    print_help(main.cockpit)
    assert asked - {""} == catalogue("zh/help").keys(), "base/zh/help/commands.json must hold just these sentences"
