import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from selfrep_sa.base.threads import at_most_threads, cached_property, in_background, thread_map
from selfrep_sa.index.build.memory_budget import threads_within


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


@pytest.mark.parametrize(("memory", "in_place"), [("600M", True), ("1G", True), ("8G", False)])
def test_bulky_work_is_not_done_beside_other_work_in_tight_memory(monkeypatch, memory, in_place):
    monkeypatch.setenv("SELFREP_THREADS", "16")
    with at_most_threads(threads_within(memory)), in_background(bulky=True) as run_later:
        assert (run_later(threading.get_ident)() == threading.get_ident()) == in_place


def test_the_switch_interval_is_short_only_while_threads_have_work(monkeypatch):
    monkeypatch.setenv("SELFREP_THREADS", "2")
    usual = sys.getswitchinterval()
    assert max(thread_map(lambda _: sys.getswitchinterval(), range(4))) < usual / 10
    with pytest.raises(ZeroDivisionError), in_background() as run_later:
        run_later(lambda: thread_map(lambda number: 1 / number, range(4)))
    assert sys.getswitchinterval() == usual


def test_background_work_does_not_hold_up_the_pool(monkeypatch):
    monkeypatch.setenv("SELFREP_THREADS", "2")
    all_started, finished = threading.Barrier(3, timeout=30), threading.Event()

    def wait(_):
        all_started.wait()
        return finished.wait(30)

    with in_background() as run_later:
        waited = run_later(lambda: thread_map(wait, range(2)))
        all_started.wait()
        assert thread_map(abs, [-1, -2]) == [1, 2]
        finished.set()
    assert waited() == [True, True]
