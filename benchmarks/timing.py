"""The one timer, for us and for the peers, whose environments have only their own packages."""

import time


def best_of(work, runs=5):
    """The shortest time in seconds: other load on the machine only ever adds.

    Such load comes in spells, so a job that may be repeated is repeated for a second at least.
    """
    times = []
    while len(times) < runs or (runs > 1 and sum(times) < 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
