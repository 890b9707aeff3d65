"""Copying many spans of a byte buffer end to end."""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Out, offsets_of
from selfrep_sa.base.jit import kernel


def gather_spans(data: U8, starts: I64, ends: I64) -> tuple[U8, I64]:
    """The spans `data[start:end]` in one buffer, and their offsets in it."""
    offsets = offsets_of(ends - starts)
    gathered = np.empty(offsets[-1], np.uint8)
    _copy_spans(data, np.ascontiguousarray(starts), offsets, gathered)
    return gathered, offsets


@kernel
def _copy_spans(data: U8, starts: I64, offsets: I64, gathered: Out[U8]) -> None:
    """Copy each span to its offset, in time linear in the bytes copied."""
    for span in range(len(starts)):
        source = data[starts[span] :]
        target = gathered[offsets[span] : offsets[span + 1]]
        for i in range(len(target)):
            target[i] = source[i]
