import codecs
import os

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cockpit.base.decoding import MAX_BYTES, decode, decode_together, may_hold, read_bytes, read_document, source_text
from cockpit.base.errors import CockpitError

TEXT = "# 折扣 Café\n\n- [ ] 满 100 减 10\n"
FORMS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (b"", "utf-32-le"),
    (b"", "utf-32-be"),
    (b"", "gb18030"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "encoding"), FORMS)
def test_every_form_reads_as_the_clean_file_and_is_written_back_as_it_was(mark, encoding, newline):
    data = mark + TEXT.replace("\n", newline).encode(encoding)
    document = decode(data, "a.md")
    assert (document.text, document.newline, document.encode(document.raw)) == (TEXT, newline, data)


@given(st.binary(max_size=40))
def test_any_bytes_come_back_the_same_or_are_refused_by_name(data):
    try:
        document = decode(data, "a.md")
    except CockpitError as error:
        assert error.file == "a.md"
    else:
        assert document.encode(document.raw) == data


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=12))
@example("# ✓→★")
@example("é")
@example("┌─┐\x1b[0m")
@example("# coding: cp1252\nname = 'é'\n")
def test_valid_utf_8_is_never_read_as_anything_else(text):
    document = decode(text.encode(), "a.md")
    assert (document.raw, document.encode("登录")) == (text, "登录".encode())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Größe der Bestellung prüfen\n", "cp1252"),
        ("# Don’t charge the café twice\n", "cp1252"),
        ("# Añadir envío rápido\n", "cp1252"),
        ("# Reverter configuração\n\n## Acceptance criteria\n- [ ] It works for the user\n", "cp1252"),
        ("# Pixel-Größe\n\n## Acceptance criteria\n- [ ] It works for the user\n", "cp1252"),
        ("# PC générique\n\n## Acceptance criteria\n- [ ] It works for the user\n", "cp1252"),
        ("# 退款\n", "gb18030"),
        ("# 臺灣的運費\n", "gb18030"),
        ("The order page shows the total of the cart and its taxes.\n" * 40 + "Ask 张三.\n", "gb18030"),
    ],
)
def test_western_and_chinese_windows_files_are_told_apart(text, encoding):
    document = decode(text.encode(encoding), "a.md")
    assert (document.raw, document.encoding) == (text, encoding)


def test_an_edit_that_the_files_encoding_cannot_hold_is_refused():
    with pytest.raises(CockpitError, match=r"a\.md: its encoding, cp1252, cannot hold '登'; save it as UTF-8"):
        decode("# Café menu\n".encode("cp1252"), "a.md").encode("# 登录\n")


def test_source_in_an_unknown_encoding_keeps_its_code_and_binary_data_has_no_text():
    assert source_text(b"x = 1  # \x81\xff\r\n") == "x = 1  # \x81\xff\r\n"
    assert source_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") is None


def test_what_is_not_text_is_refused_with_its_line():
    with pytest.raises(CockpitError, match=r"a\.md:3: not text"):
        decode(b"one\ntwo\n\xff\x81\n", "a.md")


def test_a_stray_zero_does_not_make_utf_16_of_a_file():
    with pytest.raises(CockpitError, match=r"a\.md:2: not text"):
        decode(b"# Title\nsome text\0\n\n", "a.md")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.md").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(CockpitError, match="limit of 16 MB"):
        read_document(tmp_path / "big.md")


def test_a_pipe_a_folder_and_a_missing_file_each_name_their_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"pipe": "not a regular file", ".": "not a regular file", "gone": "no such file"}.items():
        with pytest.raises(CockpitError, match=cause):
            read_bytes(tmp_path / name)


@pytest.mark.parametrize(("mark", "encoding"), FORMS)
def test_the_short_cuts_agree_with_decoding_each_document(mark, encoding):
    data = mark + f"{TEXT}language: zh\n".encode(encoding)
    documents = [TEXT.encode(), b"", data]
    each = [decode(document, "a.md")._replace(name=None) for document in documents]
    assert decode_together(documents) == (each if (mark, encoding) == (b"", "utf-8") else None)
    assert may_hold(data, "zh") and not may_hold(data, "rules_")
