"""The one timer, for us and for the peers, whose environments have only their own packages."""

import time


def best_of(work, runs=5):
    """The shortest time in seconds: other load on the machine only ever adds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
