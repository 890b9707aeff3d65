import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from selfrep_sa.base.threads import cached_property, in_background


def test_two_objects_compute_a_cached_property_at_once():
    both_inside = threading.Barrier(2, timeout=30)

    class Batch:
        @cached_property
        def turn(self):
            return both_inside.wait()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda batch: batch.turn, [Batch(), Batch()])) == {0, 1}


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_background_task_gives_its_result_or_its_error(monkeypatch, threads):
    monkeypatch.setenv("SELFREP_THREADS", threads)
    with in_background() as run_later:
        assert run_later(lambda: 7)() == 7
    with pytest.raises(ZeroDivisionError), in_background() as run_later:
        run_later(lambda: 1 / 0)
