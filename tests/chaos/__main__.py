"""What scripts/chaos does: play schedules, and kill real processes, for as long as asked."""

import argparse
import itertools
import random
import sys
import time

from tests.chaos import endurance
from tests.chaos.real import storm
from tests.chaos.schedule import play, report

parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
parser.add_argument(
    "--seed", type=int, default=random.randrange(10**9), help="of the first; the rest count up"
)
parser.add_argument("--schedules", type=int, help="stop after this many, on the mock clock")
parser.add_argument("--kills", type=int, help="kill this many real processes instead, around the real pi")
parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
parser.add_argument("--keep-going", action="store_true", help="one line for each failure")
parser.add_argument("--soak", action="store_true", help="instead: 2,000 turns, watching the hub's memory")
parser.add_argument("--crowd", action="store_true", help="instead: 200 conversations and 32 editors at once")
options = parser.parse_args()
if options.soak or options.crowd:
    print(endurance.soak() if options.soak else endurance.crowd())
    sys.exit()
end, done, failed = time.monotonic() + 60 * options.minutes, 0, 0
for seed in itertools.count(options.seed):
    if time.monotonic() > end or done >= (options.kills or options.schedules or float("inf")):
        break
    if options.kills:
        done += storm(seed, min(20, options.kills - done))
        continue
    done += 1
    if (world := play(seed)).violations:
        failed += 1
        if not options.keep_going:
            sys.exit(report(seed, world))
        print(seed, str(world.violations[0])[-160:].replace("\n", " "), flush=True)
print(
    f"{done} {'kills' if options.kills else 'schedules'} from seed {options.seed}: {failed} broke a promise"
)
sys.exit(bool(failed))
