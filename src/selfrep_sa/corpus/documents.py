"""What readers yield and indexes take."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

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
    """In a conversation, the 1-based turn of each document; a record then has any number of documents."""
    metadata: Mapping[str, Texts] = dataclasses.field(default_factory=dict)
    """The short scalar fields of each document's record, as text. A missing value is empty."""
    rejected: Bool | None = None
    """Which documents are rejected or badly rated answers: searched, but never cut or learned from."""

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
