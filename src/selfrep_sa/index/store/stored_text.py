"""The original text of a shard's documents, in blocks that may be compressed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U8, budget_slices, concatenated_ranges, distinct, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import thread_map
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import BATCH_BYTES, Texts, joined_bytes

_BLOCK_BYTES = 1 << 17


@dataclass(frozen=True, eq=False)
class StoredText:
    """The documents end to end: `offsets` cut the bytes into documents, `block_offsets` into `blocks`."""

    offsets: I64
    block_offsets: I64
    blocks: Sequence[U8] | ZstdBlocks

    @classmethod
    def of(cls, batches: Sequence[Texts]) -> StoredText:
        offsets = offsets_of(np.concatenate([batch.lengths for batch in batches]))
        blocks = [
            b.data[at : at + _BLOCK_BYTES] for b in batches for at in range(0, len(b.data), _BLOCK_BYTES)
        ]
        return cls(offsets, offsets_of(np.array([len(block) for block in blocks], np.int64)), blocks)

    def __getitem__(self, document: int) -> str:
        return self.slice(document, document + 1)[0]

    def slice(self, start: int, stop: int) -> Texts:
        offsets = self.offsets[start : stop + 1]
        first = int(np.searchsorted(self.block_offsets, offsets[0], "right")) - 1
        last = int(np.searchsorted(self.block_offsets, offsets[-1]))
        data = np.concatenate([self.blocks[block] for block in range(first, last)])
        skipped = self.block_offsets[first]
        return Texts(data[offsets[0] - skipped : offsets[-1] - skipped], offsets - offsets[0])

    def take(self, documents: I64) -> Texts:
        """The text of some documents, in the order given. Only the blocks that they touch are read."""
        starts, ends = self.offsets[documents], self.offsets[documents + 1]
        first = self.block_offsets.searchsorted(starts, "right") - 1
        needed = distinct(concatenated_ranges(first, self.block_offsets.searchsorted(ends) - first))
        blocks = thread_map(self.blocks.__getitem__, needed.tolist())
        moved_to = offsets_of(self.block_offsets[needed + 1] - self.block_offsets[needed])
        shift = moved_to[needed.searchsorted(first)] - self.block_offsets[first]
        return Texts(*gather_spans(joined_bytes(blocks), starts + shift, ends + shift))

    def batches(self) -> Iterator[Texts]:
        return (self.slice(part.start, part.stop) for part in budget_slices(self.offsets, BATCH_BYTES))

    def compressed_blocks(self) -> list[U8]:
        import pyarrow

        def compress(part: slice) -> list[U8]:
            codec = pyarrow.Codec("zstd", 1)
            blocks = range(part.start, part.stop)
            return [np.frombuffer(codec.compress(self.blocks[k], asbytes=True), np.uint8) for k in blocks]

        groups = thread_map(compress, budget_slices(self.block_offsets, BATCH_BYTES))
        return [block for group in groups for block in group]


@dataclass(frozen=True, eq=False)
class ZstdBlocks:
    """Block `i` is the Zstandard frame `data[offsets[i]:offsets[i + 1]]`, of `sizes[i]` bytes when opened."""

    data: U8
    offsets: I64
    sizes: I64
    file: str

    def __getitem__(self, block: int) -> U8:
        import pyarrow

        frame = self.data[self.offsets[block] : self.offsets[block + 1]]
        try:
            return np.frombuffer(pyarrow.decompress(frame, int(self.sizes[block]), "zstd"), np.uint8)
        except OSError as error:
            raise InputError(f"shard {self.file} is damaged: its text cannot be read ({error})") from error
