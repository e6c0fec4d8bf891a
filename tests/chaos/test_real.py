import pytest

from tests.chaos.endurance import crowd
from tests.chaos.real import storm


@pytest.mark.parametrize("victims", [["pi", "hub", "relay"], ["socket and hub", "everything"]])
def test_turns_on_the_real_pi_outlive_kills_at_random_points(victims):
    assert storm(1, 4, victims) == 4


def test_a_frozen_hub_is_replaced_and_its_turn_goes_on():
    assert storm(1, 1, ["frozen hub"]) == 1


def test_a_crowd_shares_the_capped_pi_processes():
    assert "at most" in crowd(conversations=9, editors=3, cap=3, fake=True)
