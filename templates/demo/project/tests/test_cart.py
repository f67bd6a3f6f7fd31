from shop.cart import shipping, total


def test_total():
    assert total([5, 7]) == 12


def test_shipping():
    assert shipping(99) == 7
