def total(prices):
    return sum(prices)


def shipping(amount):
    return 0 if amount >= 100 else 7
