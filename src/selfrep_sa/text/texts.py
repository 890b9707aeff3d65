"""Many strings in one UTF-8 buffer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, U8, budget_slices, offsets_of
from selfrep_sa.base.threads import thread_map

BATCH_BYTES = 4 << 20
MAX_RECORD_BYTES = 500_000_000
_BYTES_PER_COPY = 16 << 20
_BYTES_DECODED_AT_ONCE = 1 << 18
_SURROGATE = re.compile("[\ud800-\udfff]")


def encode(text: str) -> bytes:
    # JSON can hold half a surrogate pair; it is kept, so that character offsets stay right.
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes | memoryview | U8) -> str:
    return str(data, "utf-8", "surrogatepass")  # type: ignore[arg-type]


def well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which other libraries reject, by as many replacement characters."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def joined_bytes(parts: Sequence[U8]) -> U8:
    """The arrays end to end. The threads share the copying of large ones, and a lone one is not copied."""
    if len(filled := [part for part in parts if len(part)]) == 1:
        return filled[0]
    starts = offsets_of(np.array(list(map(len, parts)), np.int64))
    data = np.empty(starts[-1], np.uint8)
    thread_map(
        lambda own: np.concatenate(parts[own], out=data[starts[own.start] : starts[own.stop]]),
        budget_slices(starts, _BYTES_PER_COPY),
    )
    return data


@dataclass(frozen=True, eq=False)
class Texts:
    """String `i` is `data[offsets[i]:offsets[i + 1]]`, valid UTF-8. The offsets span all of `data`."""

    data: U8
    offsets: I64

    @classmethod
    def of(cls, strings: Iterable[str]) -> Texts:
        return cls.of_bytes([encode(string) for string in strings])

    @classmethod
    def of_bytes(cls, strings: Sequence[bytes]) -> Texts:
        offsets = np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1)
        return cls(np.frombuffer(b"".join(strings), np.uint8), offsets)

    @classmethod
    def empty(cls, count: int) -> Texts:
        """So many empty strings."""
        return cls(np.empty(0, np.uint8), np.zeros(count + 1, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        if len(parts) < 2:
            return parts[0] if parts else cls.of([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(joined_bytes([part.data for part in parts]), offsets_of(lengths))

    @property
    def lengths(self) -> I64:
        """In bytes."""
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> str:
        return decode(self.data[self.offsets[number] : self.offsets[number + 1]])

    def __iter__(self) -> Iterator[str]:
        if len(self.data) <= _BYTES_DECODED_AT_ONCE:
            return iter(self._decoded())
        parts = budget_slices(self.offsets, _BYTES_DECODED_AT_ONCE)
        return chain.from_iterable(self.slice(part.start, part.stop)._decoded() for part in parts)

    def _decoded(self) -> list[str]:
        data = self.data.tobytes()  # A slice of bytes is much quicker to make than one of a memoryview.
        return [data[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise(self.offsets.tolist())]

    def slice(self, start: int, stop: int) -> Texts:
        offsets = self.offsets[start : stop + 1]
        return Texts(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, numbers: I64) -> Texts:
        from selfrep_sa.text.gather import gather_spans

        return Texts(*gather_spans(self.data, self.offsets[numbers], self.offsets[numbers + 1]))

    def replaced(self, numbers: I64, replacements: Texts) -> Texts:
        """The same strings, but for those with these numbers."""
        order = np.arange(len(self))
        order[numbers] = len(self) + np.arange(len(numbers))
        return Texts.concatenate([self, replacements]).take(order)
