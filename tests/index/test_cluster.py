"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import blocks_of, zipf_texts

from selfrep_sa import Index, InputError, build_index
from selfrep_sa.base.threads import connect

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
    ) as scheduler:
        worker = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            scheduler.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        worker += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", str(folder)]
        workers = [subprocess.Popen(worker, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for process in workers:
                process.kill()
                process.wait()


def test_a_build_survives_the_death_of_a_worker(cluster, tmp_path, answers):
    address, workers = cluster
    file, folder = tmp_path / "corpus.txt", tmp_path / "index"
    file.write_text("\n".join(zipf_texts(1500, 60)))
    with connect(address) as executor, ThreadPoolExecutor(1) as background:
        build = background.submit(build_index, file, folder, shard_tokens=500, executor=executor)
        while not build.done() and len(list(folder.glob("shard*"))) < 10:
            time.sleep(0.002)
        workers[0].kill()
        assert not build.done()
        assert build.result(timeout=200).shards == len(list(folder.glob("shard*"))) > 100
        with blocks_of(20_000):
            assert answers(Index.open(folder), executor) == answers(Index.of(file))


def test_the_command_line_uses_a_cluster_with_relative_paths(cluster, training_file, selfrep):
    here = {"cwd": training_file.parent}
    selfrep(
        "index", training_file.name, "-o", "index", "--shard-tokens", 5000, "--cluster", cluster[0], **here
    )
    remote, local = (
        selfrep("repeats", "index", "--json", *flags, **here) for flags in (["--cluster", cluster[0]], [])
    )
    assert json.loads(remote.stdout) == json.loads(local.stdout) != []


def test_a_failing_task_fails_the_build(cluster, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": "cut of\n')
    with connect(cluster[0]) as executor, pytest.raises(InputError, match="line 2"):
        build_index(tmp_path / "bad.jsonl", tmp_path / "index", executor=executor)
