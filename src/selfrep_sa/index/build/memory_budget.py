"""How large a shard may be, for the memory at hand."""

import re

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.limits import free_memory
from selfrep_sa.base.progress import notes
from selfrep_sa.index.build.sharding import DEFAULT_SHARD_TOKENS
from selfrep_sa.index.sort.suffix_sort import MAX_TOKENS

_FIXED_BYTES = 400 << 20  # the libraries, and the batches being read
_BYTES_PER_TOKEN = 44  # the sort of the most repetitive text, and the text itself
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
    budget = free_memory() // 2 if memory is None else parse_size(memory)
    if budget < 1 << 20:
        raise InputError(f"--memory is {budget:,} bytes; give it a unit, as in 8G")
    fitting = max((budget - _FIXED_BYTES) // _BYTES_PER_TOKEN, _SMALLEST_SHARD)
    if fitting == _SMALLEST_SHARD:
        notes.warning(f"A build needs up to {_FIXED_BYTES >> 20}M however small its shards are.")
    if shard_tokens and fitting < shard_tokens:
        notes.info(f"Shards hold {fitting:,} tokens, not {shard_tokens:,}, to stay within memory.")
    return min(shard_tokens or DEFAULT_SHARD_TOKENS, fitting)
