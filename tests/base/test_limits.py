import pytest

from selfrep_sa.base import limits

MB = 1 << 20


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Lay out control groups on a machine with 64 cores."""

    def lay_out(own, files):
        for name, content in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS_ROOT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(64), raising=False)
    limits._core_quotas.cache_clear()
    limits.total_memory.cache_clear()
    yield lay_out
    limits._core_quotas.cache_clear()
    limits.total_memory.cache_clear()


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 64 * MB, "cpu.max": "250000 100000"}),
        (
            "0::/slurm/job/step",
            {
                "slurm/job/memory.max": 64 * MB,
                "slurm/job/step/memory.max": "max",
                "slurm/memory.max": 128 * MB,
                "slurm/cpu.max": "300000 100000",
                "slurm/job/cpu.max": "max 100000",
            },
        ),
        (
            "4:memory:/docker/abc\n2:cpu,cpuacct:/job\n1:cpuset:/other",
            {
                "memory/memory.limit_in_bytes": 64 * MB,
                "cpu,cpuacct/job/cpu.cfs_quota_us": 150000,
                "cpu,cpuacct/job/cpu.cfs_period_us": 50000,
                "cpu,cpuacct/cpu.cfs_quota_us": -1,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
        ),
    ],
    ids=["container", "nested", "version 1"],
)
def test_the_lowest_limit_above_the_process_holds(groups, own, files):
    groups(own, files)
    assert (limits.total_memory(), limits.free_memory(), limits.usable_cores()) == (64 * MB, 64 * MB, 3)


def test_without_limits_the_machine_decides(groups):
    groups("0::/", {"memory.max": "max", "cpu.max": "max 100000"})
    assert limits.total_memory() > 512 * MB and limits.usable_cores() == 64
