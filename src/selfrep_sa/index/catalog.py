"""Where each document of a shard came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.text.texts import Texts


class Origin(NamedTuple):
    source: int
    """The place of the file among those indexed. Parallel files share one."""
    file: str
    field: str


@dataclass(frozen=True, eq=False)
class Catalog:
    """Document `i` is record `records[i]` of `origins[origin_numbers[i]]`. An empty id means none."""

    origins: tuple[Origin, ...]
    origin_numbers: I64
    records: I64
    ids: Texts

    @classmethod
    def concatenate(cls, parts: Sequence[Catalog]) -> Catalog:
        origins = tuple(dict.fromkeys(origin for part in parts for origin in part.origins))
        number = {origin: k for k, origin in enumerate(origins)}
        return cls(
            origins,
            np.concatenate(
                [np.array([number[o] for o in part.origins])[part.origin_numbers] for part in parts]
            ),
            np.concatenate([part.records for part in parts]),
            Texts.concatenate([part.ids for part in parts]),
        )

    def origin(self, document: int) -> Origin:
        return self.origins[self.origin_numbers[document]]

    def take(self, numbers: I64) -> Catalog:
        return Catalog(
            self.origins, self.origin_numbers[numbers], self.records[numbers], self.ids.take(numbers)
        )
