"""Copying many spans of a byte buffer end to end."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U8, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import thread_map

Item = TypeVar("Item", bound=np.integer)

_BYTES_PER_TASK = 8 << 20


def gather_spans(data: U8, starts: I64, ends: I64) -> tuple[U8, I64]:
    """The spans `data[start:end]` in one buffer, and their offsets in it."""
    offsets = offsets_of(ends - starts)
    gathered = np.empty(offsets[-1], np.uint8)
    starts = np.ascontiguousarray(starts)
    if len(gathered) < 2 * _BYTES_PER_TASK:
        _copy_spans(data, starts, offsets, gathered)
    else:
        parts = budget_slices(offsets, _BYTES_PER_TASK)
        thread_map(lambda part: _copy_spans(data, starts[part], offsets[part.start :], gathered), parts)
    return gathered, offsets


def gather_items(items: NDArray[Item], starts: I64, lengths: I64) -> NDArray[Item]:
    """`items[concatenated_ranges(starts, lengths)]`, without an index for each item."""
    first = starts * items.itemsize
    return gather_spans(items.view(np.uint8), first, first + lengths * items.itemsize)[0].view(items.dtype)


@kernel
def _copy_spans(data: U8, starts: I64, offsets: I64, gathered: Out[U8]) -> None:
    """Copy each span to its offset, in time linear in the bytes copied."""
    for span in range(len(starts)):
        source = data[starts[span] :]
        target = gathered[offsets[span] : offsets[span + 1]]
        for i in range(min(len(target), len(source))):  # A damaged shard may point past the end.
            target[i] = source[i]
