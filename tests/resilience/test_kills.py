"""A run that is killed again and again ends as one that never was."""

import pytest

from tests.cast import Shop
from tests.resilience import scenarios
from tests.resilience.killing import Killer, Unharmed


def compare(scenario, folder, **how):
    unharmed, killed = Shop(folder / "unharmed/shop"), Shop(folder / "killed/shop")
    scenario(unharmed, Unharmed(unharmed))
    assert unharmed.state.closed
    killer = Killer(killed, **how)
    scenario(killed, killer)
    assert scenarios.outcome(killed) == scenarios.outcome(unharmed)
    return killer


@pytest.mark.slow
@pytest.mark.parametrize(("stride", "offset"), [(1, 0), (3, 0), (3, 1), (3, 2)])
@pytest.mark.parametrize("scenario", scenarios.SCENARIOS)
def test_a_kill_at_every_point(scenario, stride, offset, tmp_path):
    """A resumed step may take another way, so the strides let it get further before the next kill."""
    killer = compare(scenario, tmp_path, stride=stride, offset=offset)
    print(f"{scenario.__name__}: {killer.kills} kills")
    assert killer.kills
