import threading

import pytest

from selfrep_sa.index.scan.work_stealing import map_stretches


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("jobs", [0, 1, 5, 1000])
def test_the_stretches_are_the_jobs_in_order(threads, jobs, monkeypatch):
    monkeypatch.setenv("SELFREP_THREADS", str(threads))
    stretches = map_stretches(list, jobs)
    assert stretches and [job for stretch in stretches for job in stretch] == list(range(jobs))


def test_a_free_thread_takes_over_from_a_slow_one(monkeypatch):
    monkeypatch.setenv("SELFREP_THREADS", "2")
    taken_over = threading.Event()

    def work(jobs):
        done = []
        for job in jobs:
            if job == 0:
                assert taken_over.wait(30)
            if job == 2:
                taken_over.set()
            done.append(job)
        return done

    assert [job for stretch in map_stretches(work, 40) for job in stretch] == list(range(40))
