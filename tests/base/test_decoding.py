import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.decoding import MAX_BYTES, decode, read_bytes, read_document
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


def test_what_is_not_text_is_refused_with_its_line():
    with pytest.raises(CockpitError, match=r"a\.md:3: not text"):
        decode(b"one\ntwo\n\xff\xff\n", "a.md")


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
