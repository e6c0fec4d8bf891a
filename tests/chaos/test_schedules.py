"""The eight promises under random faults, and proof that each check can fail."""

from dataclasses import replace
from itertools import accumulate

import pytest
from loguru import logger

from actors import dialogs, processes, store
from actors.pool import Pool
from actors.run import Run
from actors.turns import Turns
from tests.chaos.schedule import play, report


@pytest.mark.parametrize("first", range(0, 500, 100))
def test_the_promises_hold(first):
    for seed in range(first, first + 100):
        world = play(seed)
        assert not world.violations, report(seed, world)


@pytest.mark.parametrize("seed", [6532, 7367, 7503, 105680, 115306, 215944, 219193, 411840, 416232])
def test_rare_races_stay_mended(seed):
    assert not (world := play(seed)).violations, report(seed, world)


def test_every_kind_of_actor_gets_killed():
    kinds = {"pool", "file", "session", "conversation", "pi", "run", "tool", "dialog", "watchdog"}
    so_far = accumulate((play(seed).killed for seed in range(1000)), set.union)
    assert any(killed >= kinds for killed in so_far)


async def nothing(*_):
    pass


def never_finish(patch):
    patch.setattr(Turns, "finish", lambda *_: None)


def drop_unsent_prompts(patch):
    patch.setattr(Turns, "give_back", lambda *_: None)


def leave_orphans(patch):
    patch.setattr(processes, "end", nothing)


def say_yes_for_the_user(patch):
    async def ask(live, request):
        live.pi.send("extension_ui_response", id=request.id, confirmed=True)

    patch.setattr(dialogs, "ask", ask)


def take_looking_away_for_quitting(patch):
    patch.setattr("actors.audience.Audience.leave", lambda *_: True)


def run_one_pi_at_a_time(patch):
    balance = Pool._balance

    def narrow(pool):
        pool._config = replace(pool._config, max_live=1)
        balance(pool)

    patch.setattr(Pool, "_balance", narrow)


def start_pis_file_afresh(patch):
    ensure = store.ensure
    patch.setattr(store, "ensure", lambda stored: (stored.path.unlink(missing_ok=True), ensure(stored)))


def log_prompts(patch):
    submit = Run.submit
    patch.setattr(Run, "submit", lambda run, order: (logger.info("{}", order), submit(run, order)))


SABOTAGE = [
    never_finish,
    drop_unsent_prompts,
    leave_orphans,
    say_yes_for_the_user,
    take_looking_away_for_quitting,
    run_one_pi_at_a_time,
    start_pis_file_afresh,
    log_prompts,
]


@pytest.mark.parametrize(("promise", "sabotage"), list(enumerate(SABOTAGE, 1)))
def test_breaking_a_promise_on_purpose_is_noticed(promise, sabotage):
    found = (violation.promise for seed in range(200) for violation in play(seed, sabotage).violations)
    assert promise in found
