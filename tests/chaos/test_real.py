import pytest

from tests.chaos.real import storm


@pytest.mark.parametrize("victims", [["pi", "hub", "relay"], ["socket and hub", "everything"]])
def test_turns_on_the_real_pi_outlive_kills_at_random_points(victims):
    assert storm(1, 4, victims) == 4
