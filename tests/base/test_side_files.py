from pathlib import Path
from typing import NamedTuple

import pytest

from cockpit.base.errors import CockpitError
from cockpit.base.records import Record
from cockpit.base.side_files import read_cache, read_log, read_record, write_record


class Light(NamedTuple):
    from_: str
    pair: tuple[str | None, int] = (None, 0)
    paths: frozenset[str] = frozenset()
    seconds: dict[str, float] = {}


class Heavy(Record):
    folder: Path
    names: dict[str, frozenset[str]] = {}


@pytest.mark.parametrize(
    "record",
    [Light("登录", ("a", 1), frozenset({"b\udcff"}), {"c": 0.5}), Heavy(folder="/a\udcff", names={"\udcfe": {"a"}})],
)
def test_a_record_comes_back_as_it_was_even_with_a_name_that_is_not_utf_8(tmp_path, record):
    assert read_record(tmp_path / "a.json", type(record)) is None
    write_record(tmp_path / "a.json", record)
    assert read_record(tmp_path / "a.json", type(record)) == record


@pytest.mark.parametrize(
    "fields",
    [
        '"to": "a"',
        '"from": 1',
        '"from": "a", "pair": ["a"]',
        '"from": "a", "pair": ["a", true]',
        '"from": "a", "paths": "ab"',
        '"from": "a", "seconds": {"a": "1"}',
        f'"from": {"[" * 100_000}',
    ],
    ids=lambda fields: fields[:40],
)
def test_content_of_the_wrong_shape_is_named_in_a_record_and_passed_over_in_a_cache(tmp_path, fields):
    (path := tmp_path / "a.json").write_text(f'{{"version": 1, {fields}}}')
    with pytest.raises(CockpitError, match=r"a\.json: damaged"):
        read_record(path, Light)
    assert read_cache(path, Light) is None


def test_a_newer_record_says_to_upgrade_and_a_newer_field_does_not(tmp_path):
    (path := tmp_path / "a.json").write_text('{"version": 2}')
    with pytest.raises(CockpitError, match=r"a\.json: written by a newer cockpit; upgrade"):
        read_record(path, Light)
    path.write_text('{"version": 1, "from": "a", "added": 1}')
    assert read_record(path, Light) == Light("a")


def test_a_log_loses_only_its_bad_lines():
    lines = [b"[]", b'{"version": 1, "from": "a"}', b'{"version": 2, "from": "b"}', b'{"version": 1}', b'{"vers\xff']
    assert list(read_log(lines, Light)) == [Light("a")]
