"""What scripts/chaos does: play schedules, or strike real processes, for as long as asked."""

import argparse
import itertools
import random
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.chaos import blows, endurance, schedule, storm

STORM = 20  # blows for one home


def play_schedules(options):
    end, done, failed = time.monotonic() + 60 * options.minutes, 0, 0
    for seed in itertools.islice(itertools.count(options.seed), options.schedules):
        if time.monotonic() > end:
            break
        done += 1
        if (world := schedule.play(seed)).violations:
            failed += 1
            if not options.keep_going:
                sys.exit(schedule.report(seed, world))
            print(seed, str(world.violations[0])[-160:].replace("\n", " "), flush=True)
    print(f"{done} schedules from seed {options.seed}: {failed} broke a promise")
    sys.exit(bool(failed))


def holds(seed, some):
    try:
        storm.play(seed, some)
    except Exception:
        traceback.print_exc()
        return False
    return True


def play_storms(options):
    chosen = [blows.BLOWS[name] for name in options.blows or ()] or blows.draw(options.seed, options.kills)
    storms = [chosen[n : n + STORM] for n in range(0, len(chosen), STORM)]
    with ProcessPoolExecutor() as pool:
        failed = list(pool.map(holds, itertools.count(options.seed), storms)).count(False)
    for name, count in Counter(blow.__name__ for blow in chosen).most_common():
        print(f"{count:5} {name}")
    print(f"{len(chosen)} blows in {len(storms)} homes from seed {options.seed}: {failed} broke a promise")
    sys.exit(bool(failed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=random.randrange(10**9), help="of the first; the rest count up"
    )
    parser.add_argument(
        "--minutes", type=float, default=float("inf"), help="stop the schedules after this long"
    )
    parser.add_argument("--keep-going", action="store_true", help="one line for each schedule that fails")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--schedules", type=int, help="play this many, on the mock clock")
    mode.add_argument("--kills", type=int, help="deal this many random blows to real processes")
    mode.add_argument(
        "--blows", nargs="+", choices=blows.BLOWS, metavar="BLOW", help="deal these: %(choices)s"
    )
    mode.add_argument("--soak", action="store_true", help="2,000 turns, watching the hub's memory")
    mode.add_argument("--crowd", action="store_true", help="200 conversations and 32 editors at once")
    options = parser.parse_args()
    if options.soak or options.crowd:
        print(endurance.soak() if options.soak else endurance.crowd())
    elif options.kills or options.blows:
        play_storms(options)
    else:
        play_schedules(options)
