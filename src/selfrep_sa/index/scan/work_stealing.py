"""Sharing a range of jobs among threads, so that each works on consecutive jobs and none waits."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TypeVar

from selfrep_sa.base.threads import thread_count, thread_map

R = TypeVar("R")


@dataclass
class _Stretch:
    next: int
    stop: int


def map_stretches(work: Callable[[Iterator[int]], R], jobs: int) -> list[R]:
    """Call `work` on stretches that together make up `range(jobs)`, and give the results in their order.

    Each thread starts with an equal share. One that has finished takes the far half of the longest rest.
    """
    threads, lock = max(1, min(thread_count(), jobs)), threading.Lock()
    stretches = [_Stretch(*edges) for edges in pairwise(jobs * k // threads for k in range(threads + 1))]
    first_jobs = [stretch.next for stretch in stretches]

    def numbers(own: _Stretch) -> Iterator[int]:
        while True:
            with lock:
                number, own.next = own.next, own.next + 1
                if number >= own.stop:
                    return
            yield number

    def steal(own: _Stretch) -> bool:
        with lock:
            own.stop = own.next  # `work` may have stopped early.
            victim = max(stretches, key=lambda stretch: stretch.stop - stretch.next)
            middle = (victim.next + victim.stop) // 2
            if victim.next >= victim.stop:
                return False
            own.next, own.stop, victim.stop = middle, victim.stop, middle
            return True

    def run(thread: int) -> list[tuple[int, R]]:
        own = stretches[thread]
        results = [(first_jobs[thread], work(numbers(own)))]
        while steal(own):
            results.append((own.next, work(numbers(own))))
        return results

    results = chain.from_iterable(thread_map(run, range(threads)))
    return [result for _, result in sorted(results, key=lambda entry: entry[0])]
