"""How much memory and how many cores this process may use.

In a container or a batch job that is far less than the machine has. Linux says so through control groups, of
version 1 or 2, and a limit on any group above the process's own holds too.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS_ROOT = Path("/sys/fs/cgroup")


@cache
def total_memory() -> int:
    """The bytes that this process could use if nothing else ran."""
    limits = [*_settings("memory", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for (limit,) in limits)])


def free_memory() -> int:
    """The bytes that this process can use now."""
    import psutil

    return min(int(psutil.virtual_memory().available), total_memory())


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if it has a quota of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_core_quotas()])


@cache
def _core_quotas() -> list[int]:
    quotas = [*_settings("cpu", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return [math.ceil(quota / period) for quota, period in quotas]


def _settings(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each group that sets a limit. "max" and -1 mean that it sets none."""
    for folder in _group_folders(controller):
        with suppress(OSError):
            values = [value for file in files for value in (folder / file).read_text().split()]
            if values and all(value.isdecimal() for value in values):
                yield [int(value) for value in values]


def _group_folders(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of those above it. A container mounts only the lowest."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            yield from (_GROUPS_ROOT / controllers / above for above in (group, *group.parents))
