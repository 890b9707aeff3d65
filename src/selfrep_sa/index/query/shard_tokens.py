"""Reading the tokens of many shards in one kernel, as ids of the vocabulary that they share.

A token is named by an *address*: the number of its shard above bit 32, and its position in the bits below.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out, offsets_of
from selfrep_sa.base.jit import ArrayTable, as_int, helper, kernel, prefetch, u32_in
from selfrep_sa.index.document_lookup import Locator

POSITION_BITS = 32

_POSITION_MASK = (1 << POSITION_BITS) - 1
_SPACING_BITS = 14
_LOOK_AHEAD = 32


class ShardTokens:
    """The token arrays of the shards. `shared_ids[s]` takes the ids of shard `s` to the shared ones."""

    def __init__(self, tokens: Sequence[U32], shared_ids: Sequence[U32]):
        self._arrays = ArrayTable(chain.from_iterable(zip(tokens, shared_ids, strict=True)))
        starts = offsets_of(np.array([len(ids) for ids in tokens], np.int64))
        self._shard_of = Locator(starts, _SPACING_BITS)
        self._address_less_place = (np.arange(len(tokens)) << POSITION_BITS) - starts[:-1]
        self.table = self._arrays.entries
        """What a kernel passes to `token_at`."""
        self.size = int(starts[-1])
        self.token_bits = max(1, max((int(ids[-1]) for ids in shared_ids), default=0).bit_length())

    def addresses(self, places: I64) -> I64:
        if len(self._address_less_place) < 2:
            return np.ascontiguousarray(places, np.int64)
        return places + self._address_less_place[self._shard_of.documents(places)]

    def places(self, addresses: I64) -> I64:
        return addresses - self._address_less_place[addresses >> POSITION_BITS]

    def windows(self, addresses: I64, width: int, step: int = 1) -> U32:
        """A row of `width` tokens from each address, in the direction `step`; zeros past the document."""
        rows = np.empty((len(addresses), width), np.uint32)
        _read_windows(self.table, addresses, width, step, rows.ravel())
        return rows

    def spans(self, addresses: I64, lengths: I64) -> U32:
        """The tokens of some spans, end to end."""
        offsets = offsets_of(lengths)
        ids = np.empty(offsets[-1], np.uint32)
        _read_spans(self.table, addresses, offsets, ids)
        return ids


@helper
def token_at(table: I64, address: int) -> int:
    """The shared id at an address, or 0 outside its shard: a damaged shard is never read out of bounds."""
    return token_after(table, address, 0)


@helper
def token_after(table: I64, address: int, steps: int) -> int:
    """`token_at` some steps on. In a loop over the steps, the compiler looks the shard up only once."""
    tokens, shared_ids = shard_at(table, address)
    return translated(shared_ids, own_token(tokens, address, steps))


@helper
def shard_at(table: I64, address: int) -> tuple[U32, U32]:
    """The tokens of an address's shard, and the table from its ids to the shared ones."""
    shard = max(address >> POSITION_BITS, 0)
    return u32_in(table, 2 * shard), u32_in(table, 2 * shard + 1)


@helper
def own_token(tokens: U32, address: int, steps: int) -> int:
    """The shard's own id some steps from an address. Outside the shard it is the last token, which is 0."""
    return as_int(tokens[min(np.uint64((address & _POSITION_MASK) + steps), np.uint64(len(tokens) - 1))])


@helper
def translated(shared_ids: U32, token: int) -> int:
    return as_int(shared_ids[np.uint64(min(token, len(shared_ids) - 1))])


@helper
def prefetch_token(table: I64, address: int) -> None:
    prefetch(u32_in(table, 2 * max(address >> POSITION_BITS, 0)), address & _POSITION_MASK)


@kernel
def _read_windows(table: I64, addresses: I64, width: int, step: int, rows: Out[U32]) -> None:
    """About one cache miss for each row, overlapped by prefetching."""
    for i in range(len(addresses)):
        ahead = addresses[np.uint64(min(i + _LOOK_AHEAD, len(addresses) - 1))]
        prefetch_token(table, ahead)
        prefetch_token(table, ahead + (width - 1) * step)
        address, token = addresses[i], 1
        for k in range(width):
            token = token_after(table, address, k * step) * (token != 0)
            rows[np.uint64(i * width + k)] = token


@kernel
def _read_spans(table: I64, addresses: I64, offsets: I64, ids: Out[U32]) -> None:
    """O(tokens read)."""
    for i in range(len(addresses)):
        prefetch_token(table, addresses[np.uint64(min(i + _LOOK_AHEAD, len(addresses) - 1))])
        span = ids[offsets[i] : offsets[i + 1]]
        for k in range(len(span)):
            span[k] = token_after(table, addresses[i], k)
