"""What scripts/fuzz does: gives each parser's property random inputs for a time, on every core."""

import argparse
import importlib
import itertools
import random
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from functools import partial, wraps

import hypothesis
from loguru import logger

MODULES = ("actors.test_parsers", "hub.test_framing", "ide.test_fuzz", "chaos.test_damaged_files")

# Before the tests are imported, which is when they take their settings.
hypothesis.settings.register_profile(
    "fuzz", max_examples=500, deadline=None, database=None, suppress_health_check=["too_slow"]
)
hypothesis.settings.load_profile("fuzz")
PROPERTIES = {
    name.removeprefix("test_"): test
    for module in MODULES
    for name, test in vars(importlib.import_module(f"tests.{module}")).items()
    if hypothesis.is_hypothesis_test(test)
}


def fuzz(minutes, first_seed, name):
    """Returns whether the property held."""
    logger.remove()
    test, inputs, end = PROPERTIES[name], 0, time.monotonic() + 60 * minutes

    @wraps(inner := test.hypothesis.inner_test)
    def counted(*arguments, **named):
        nonlocal inputs
        inputs += 1
        inner(*arguments, **named)

    test.hypothesis.inner_test = counted
    for seed in itertools.count(first_seed):
        try:
            hypothesis.seed(seed)(test)()
        except Exception:
            print(f"{traceback.format_exc()}Replay with: scripts/fuzz 0 --seed {seed} --only {name}")
            return False
        if time.monotonic() > end:
            print(f"{inputs:9,} inputs: {name.replace('_', ' ')}", flush=True)
            return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=2, help="for each property (%(default)s)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    parser.add_argument("--only", default="", metavar="WORD", help="the properties with this in their name")
    options = parser.parse_args()
    if not (names := [name for name in PROPERTIES if options.only in name]):
        parser.error(f"no property has {options.only!r} in its name")
    with ProcessPoolExecutor() as pool:
        held = list(pool.map(partial(fuzz, options.minutes, options.seed), names))
    print(f"{len(held)} properties from seed {options.seed}: {held.count(False)} failed")
    sys.exit(not all(held))
