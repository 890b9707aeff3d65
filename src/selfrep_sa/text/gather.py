"""Copying many spans of a byte buffer end to end."""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import thread_map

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


@kernel
def _copy_spans(data: U8, starts: I64, offsets: I64, gathered: Out[U8]) -> None:
    """Copy each span to its offset, in time linear in the bytes copied."""
    for span in range(len(starts)):
        source = data[starts[span] :]
        target = gathered[offsets[span] : offsets[span + 1]]
        for i in range(len(target)):
            target[i] = source[i]
