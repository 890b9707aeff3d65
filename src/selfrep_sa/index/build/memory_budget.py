"""How large a shard may be, and how many threads may run, in the memory at hand."""

import re

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.limits import free_memory
from selfrep_sa.base.progress import notes
from selfrep_sa.index.build.sharding import DEFAULT_SHARD_TOKENS
from selfrep_sa.index.sort.suffix_sort import MAX_TOKENS

_FIXED_BYTES = 400 << 20  # the libraries, and the batches being read
_BYTES_PER_TOKEN = 44  # the sort of the most repetitive text, and the text itself
_BYTES_PER_THREAD = 40 << 20  # its batches in flight, and what the allocator keeps for it
_FIXED_THREADS = 2  # those that the fixed bytes allow for
_THREADS_SHARE = 0.125  # of the rest. It does not follow the cores, so any machine can resume a build.
_SMALLEST_SHARD = 1 << 18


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
    fitting = max(int(_spare_bytes(memory) * (1 - _THREADS_SHARE)) // _BYTES_PER_TOKEN, _SMALLEST_SHARD)
    if fitting == _SMALLEST_SHARD:
        notes.warning(f"A build needs up to {_FIXED_BYTES >> 20}M however small its shards are.")
    if shard_tokens and fitting < shard_tokens:
        notes.info(f"Shards hold {fitting:,} tokens, not {shard_tokens:,}, to stay within memory.")
    return min(shard_tokens or DEFAULT_SHARD_TOKENS, fitting)


def threads_within(memory: str | int | None) -> int:
    """The most threads whose batches fit in `memory` beside a shard."""
    return _FIXED_THREADS + int(_spare_bytes(memory) * _THREADS_SHARE) // _BYTES_PER_THREAD


def _spare_bytes(memory: str | int | None) -> int:
    budget = free_memory() // 2 if memory is None else parse_size(memory)
    if budget < 1 << 20:
        raise InputError(f"--memory is {budget:,} bytes; give it a unit, as in 8G")
    return max(budget - _FIXED_BYTES, 0)
