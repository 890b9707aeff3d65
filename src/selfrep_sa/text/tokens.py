"""Documents as one array of token ids."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import cached_property, even_slices, thread_map
from selfrep_sa.text.texts import Texts

_SMALLEST_SHARE = 1 << 18


@dataclass(frozen=True, eq=False)
class Tokens:
    """Document `i` is `ids[offsets[i]:offsets[i + 1] - 1]`; a 0 follows each. Id `k` spells `words[k]`."""

    words: Texts
    ids: U32
    offsets: I64

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> I64:
        """Tokens in each document."""
        return np.diff(self.offsets) - 1

    def spell(self, document: int) -> list[str]:
        ids = self.ids[self.offsets[document] : self.offsets[document + 1] - 1]
        return list(self.words.take(ids.astype(np.int64)))

    def renumbered(self, table: U32) -> U32:
        """`table[self.ids]`, on all threads."""
        ids = np.empty_like(self.ids)
        thread_map(
            lambda part: renumber(self.ids[part], table, ids[part]), even_slices(len(ids), _SMALLEST_SHARE)
        )
        return ids

    def slice(self, start: int, stop: int) -> Tokens:
        offsets = self.offsets[start : stop + 1]
        return Tokens(self.words, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])


@kernel
def renumber(ids: U32, table: U32, renumbered: Out[U32]) -> None:
    """Translate each id through `table`, in linear time."""
    for i in range(len(ids)):
        renumbered[i] = table[ids[i]]
