"""An exact LCP array in about a byte an entry."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, offsets_of
from selfrep_sa.base.threads import cached_property

LONG = 255
_STRIDE = 1 << 16


@dataclass(frozen=True, eq=False)
class Lcp:
    """Entry `r` is the number of tokens that suffix `r` shares with suffix `r - 1`, within their documents.

    `short` holds that number, or LONG if it needs over a byte. Those values are in `long`, in order.
    """

    short: U8
    long: U32

    def read(self, start: int, stop: int) -> U32:
        """The entries from `start` to `stop`, in full."""
        values = self.short[start:stop].astype(np.uint32)
        if len(self.long):
            escaped = np.flatnonzero(values == LONG)
            stride, into = divmod(start, _STRIDE)
            first = self._long_before[stride] + np.count_nonzero(self.short[start - into : start] == LONG)
            values[escaped] = self.long[first : first + len(escaped)]
        return values

    @cached_property
    def _long_before(self) -> I64:
        starts = range(0, len(self.short), _STRIDE)
        return offsets_of(np.array([np.count_nonzero(self.short[s : s + _STRIDE] == LONG) for s in starts]))
