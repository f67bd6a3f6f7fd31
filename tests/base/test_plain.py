import pytest

from cockpit.base.plain import Frozen, Plain, fresh


class Place(Frozen):
    file: str
    line: int = 1


class Span(Place):
    last: int = 1


class Basket(Plain):
    items: list[str] = fresh(list)


def test_fields_are_given_by_place_or_name_and_are_inherited():
    assert Span("a", last=3)._asdict() == {"file": "a", "line": 1, "last": 3}
    assert repr(Place("a")._replace(line=2)) == "Place(file='a', line=2)"


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), (("a", 1, 2), {}), (("a",), {"file": "b"}), (("a",), {"column": 2})]
)
def test_a_missing_extra_repeated_or_unknown_field_is_refused(values, named):
    with pytest.raises(TypeError, match="Place takes file, line"):
        Place(*values, **named)


def test_a_frozen_one_is_a_value():
    assert len({Place("a"), Place("a", 1), Place("b"), Span("a")}) == 3
    with pytest.raises(AttributeError):
        Place("a").line = 2


def test_each_plain_one_has_its_own_fresh_default_and_no_hash():
    first, second = Basket(), Basket()
    first.items.append("pear")
    assert (first, second) == (Basket(["pear"]), Basket([]))
    with pytest.raises(TypeError):
        hash(first)
