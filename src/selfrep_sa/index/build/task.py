"""One task of a build: it streams some files, and writes the shards of its share of them.

The stream is cut into parts by its bytes alone, so every task and every rerun cuts it alike. A finished
part leaves a receipt, and that is all that resuming needs.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from selfrep_sa.base.progress import Advance
from selfrep_sa.base.safe_output import write_json
from selfrep_sa.base.threads import at_most_threads
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.build.batches import Batch, RecordBounds
from selfrep_sa.index.build.sharding import build_shards
from selfrep_sa.index.store.integrity import damage, seal
from selfrep_sa.index.store.manifest import WORK_FOLDER, StoredShard
from selfrep_sa.index.store.shard_file import new_shard_name, store_shard
from selfrep_sa.text.tokenizers.rules import Tokenizer

PART_BYTES_PER_TOKEN = 5
"""English has about six bytes a token, so that a part is, as a rule, one shard."""


@dataclass
class Receipt:
    """The shards that a task wrote, each with its part, and the file stamps at which they were verified."""

    shards: list[tuple[int, StoredShard]] = field(default_factory=list)
    seals: dict[str, str] = field(default_factory=dict)
    blanks: Counter[Role] = field(default_factory=Counter)
    read: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What was read of each source, by its number."""

    def add(self, other: Receipt) -> None:
        self.shards += other.shards
        self.seals |= other.seals
        self.blanks += other.blanks
        self.read |= other.read


@dataclass(frozen=True)
class BuildTask:
    """Builds the shards of some sources. Several tasks, called lanes, can share one large file.

    Each lane reads all of the sources, and builds the parts whose number is `lane` modulo `lanes`.
    """

    folder: Path
    key: str
    """Changes with the inputs and the settings, so that a stale receipt is never found."""
    sources: tuple[tuple[int, Source], ...]
    tokenizer: Tokenizer
    shard_tokens: int
    threads: int
    lane: int
    lanes: int

    def run(self, advance: Advance | None = None) -> Receipt:
        with at_most_threads(self.threads):
            return self._once(f"lane-{self.lane}-of-{self.lanes}", partial(self._build_lane, advance))

    def _build_lane(self, advance: Advance | None) -> Receipt:
        receipt = Receipt()
        for part, batches in groupby(self._numbered_batches(advance), itemgetter(0)):
            if part % self.lanes == self.lane:
                receipt.add(
                    self._once(f"part-{part}", partial(self._build_part, part, map(itemgetter(1), batches)))
                )
        receipt.read = {str(number): asdict(source.read) for number, source in self.sources}
        return receipt

    def _numbered_batches(self, advance: Advance | None) -> Iterator[tuple[int, Batch]]:
        """A record belongs to the part in which it starts."""
        passed = 0
        for number, source in self.sources:
            for fields in filter(None, source.batches()):
                bounds = RecordBounds.of(fields)
                offsets = bounds.byte_offsets
                parts = (passed + offsets[:-1]) // (self.shard_tokens * PART_BYTES_PER_TOKEN)
                starts = np.flatnonzero(np.diff(parts, prepend=-1)).tolist()
                for start, stop in pairwise([*starts, len(parts)]):
                    yield int(parts[start]), (number, bounds.slice(start, stop))
                passed += int(offsets[-1])
                if advance:
                    advance(int(offsets[-1]))

    def _build_part(self, part: int, batches: Iterable[Batch]) -> Receipt:
        receipt = Receipt()
        for shard in build_shards(batches, self.tokenizer, self.shard_tokens, receipt.blanks):
            stored = store_shard(shard, self.folder / new_shard_name(self.sources[0][0], part, shard.role))
            receipt.shards.append((part, stored))
            receipt.seals[stored.file] = seal(self.folder, stored)
            del shard  # or it stays in memory while the next is sorted
        return receipt

    def _once(self, name: str, build: Callable[[], Receipt]) -> Receipt:
        path = self.folder / WORK_FOLDER / f"{self.key}-{name}.json"
        receipt = _read_receipt(path)
        if receipt is None or any(
            damage(self.folder, s, receipt.seals.get(s.file)) for _, s in receipt.shards
        ):
            receipt = build()
            shards = [(part, asdict(shard)) for part, shard in receipt.shards]
            write_json(
                path,
                {"shards": shards, "seals": receipt.seals, "blanks": receipt.blanks, "read": receipt.read},
            )
        return receipt


def _read_receipt(path: Path) -> Receipt | None:
    try:
        content = json.loads(path.read_bytes())
        shards = [(part, StoredShard(**shard)) for part, shard in content["shards"]]
        return Receipt(shards, content["seals"], Counter(content["blanks"]), content["read"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
