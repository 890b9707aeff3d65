"""How large a shard may be, for the memory at hand."""

import re
from pathlib import Path

import psutil

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.index.build.sharding import DEFAULT_SHARD_TOKENS
from selfrep_sa.index.sort.suffix_sort import MAX_TOKENS

_FIXED_BYTES = 400 << 20  # the libraries, and the batches being read
_BYTES_A_TOKEN = 44  # the sort of the most repetitive text, and the text itself
_SMALLEST_SHARD = 1 << 18
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def parse_size(size: str | int) -> int:
    """Bytes, from a number of them or from the likes of `8G`, `1.5 GiB` and `512mb`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", str(size).strip().lower())
    if not match:
        raise InputError(f"cannot read the size {size!r}; write it like 8G or 512M")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def shard_tokens_within(memory: str | int | None, shard_tokens: int | None) -> int:
    """The shard size that was asked for, or the default; but no more than fits in `memory`."""
    if shard_tokens is not None and not 0 < shard_tokens <= MAX_TOKENS:
        raise InputError(f"--shard-tokens is {shard_tokens:,}; it must be from 1 to {MAX_TOKENS:,}")
    budget = _free_memory() // 2 if memory is None else parse_size(memory)
    if budget < 1 << 20:
        raise InputError(f"--memory is {budget:,} bytes; give it a unit, as in 8G")
    fitting = max((budget - _FIXED_BYTES) // _BYTES_A_TOKEN, _SMALLEST_SHARD)
    if fitting == _SMALLEST_SHARD:
        notes.warning(f"A build needs up to {_FIXED_BYTES >> 20}M however small its shards are.")
    if shard_tokens and fitting < shard_tokens:
        notes.info(f"Shards hold {fitting:,} tokens, not {shard_tokens:,}, to stay within memory.")
    return min(shard_tokens or DEFAULT_SHARD_TOKENS, fitting)


def _free_memory() -> int:
    """In a container or a batch job, the limit may be far below what the machine has."""
    limit = _CGROUP_LIMIT.read_text().strip() if _CGROUP_LIMIT.exists() else ""
    available = int(psutil.virtual_memory().available)
    return min(available, int(limit)) if limit.isdecimal() else available
