"""A few blows to real processes. `scripts/chaos --kills` deals every kind."""

import pytest

from tests.chaos import blows, storm
from tests.chaos.endurance import crowd


@pytest.mark.parametrize(
    "names",
    [
        "kill_pi kill_hub kill_relay kill_editor",
        "remove_socket_and_kill_hub kill_all_behind_the_relays",
        "flood_from_pi freeze_editor fill_disk",
    ],
)
def test_turns_on_the_real_pi_outlive_blows_at_random_points(names):
    storm.play(1, [blows.BLOWS[name] for name in names.split()])


def test_a_frozen_hub_is_replaced_and_its_turn_goes_on():
    storm.play(1, [blows.freeze_hub])


def test_a_crowd_shares_the_capped_pi_processes():
    assert "at most" in crowd(conversations=9, editors=3, cap=3, fake=True)
