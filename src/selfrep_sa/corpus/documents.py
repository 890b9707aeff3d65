"""Documents in bulk: what readers yield and indexes take."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.text.texts import Texts

Role = Literal["input", "target", "text"]
ROLES: tuple[Role, ...] = ("input", "target", "text")


@dataclass(frozen=True, eq=False)
class Documents:
    """One text field of consecutive records of one file. Blank ones are here too, to keep the alignment."""

    file: str
    field: str
    role: Role
    texts: Texts
    records: I64
    """1-based record numbers, as the user's editor shows them."""
    ids: Texts | None = None
    turns: I64 | None = None
    """In a conversation, the 1-based turn of each document, or 0 for one that is no turn."""
    metadata: Mapping[str, Texts] = dataclasses.field(default_factory=dict)
    """The short scalar fields of each document's record, as text. A missing value is empty."""
    rejected: Bool | None = None
    """Which documents are rejected or badly rated answers: searched, but never cut or learned from."""
    side: bool = False
    """Whether this is prose beside the main text, such as a title, read only so that no search misses it."""

    @classmethod
    def concatenate(cls, parts: Sequence[Documents]) -> Documents:
        """The documents end to end, under the first one's file, field and role."""
        if len(parts) == 1:
            return parts[0]

        def numbers(name: str, dtype: type) -> Any:
            given = [getattr(part, name) for part in parts]
            if all(values is None for values in given):
                return None
            pairs = zip(parts, given, strict=True)
            return np.concatenate([np.zeros(len(part), dtype) if own is None else own for part, own in pairs])

        def metadata(name: str) -> Texts:
            return Texts.concatenate([part.metadata.get(name) or Texts.empty(len(part)) for part in parts])

        ids = [part.ids for part in parts if part.ids is not None]
        return replace(
            parts[0],
            texts=Texts.concatenate([part.texts for part in parts]),
            records=numbers("records", np.int64),
            ids=Texts.concatenate(ids) if len(ids) == len(parts) else None,
            turns=numbers("turns", np.int64),
            metadata={name: metadata(name) for name in dict.fromkeys(n for p in parts for n in p.metadata)},
            rejected=numbers("rejected", bool),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def slice(self, start: int, stop: int) -> Documents:
        return self._select(slice(start, stop), lambda texts: texts.slice(start, stop))

    def take(self, numbers: I64) -> Documents:
        return self._select(numbers, lambda texts: texts.take(numbers))

    def _select(self, rows: Any, select: Callable[[Texts], Texts]) -> Documents:
        return replace(
            self,
            texts=select(self.texts),
            records=self.records[rows],
            ids=None if self.ids is None else select(self.ids),
            turns=None if self.turns is None else self.turns[rows],
            metadata={name: select(values) for name, values in self.metadata.items()},
            rejected=None if self.rejected is None else self.rejected[rows],
        )
