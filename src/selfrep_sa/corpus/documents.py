"""What readers yield and indexes take."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from selfrep_sa.base.arrays import I64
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

    def __len__(self) -> int:
        return len(self.texts)

    def slice(self, start: int, stop: int) -> Documents:
        ids = None if self.ids is None else self.ids.slice(start, stop)
        return replace(self, texts=self.texts.slice(start, stop), records=self.records[start:stop], ids=ids)

    def take(self, numbers: I64) -> Documents:
        ids = None if self.ids is None else self.ids.take(numbers)
        return replace(self, texts=self.texts.take(numbers), records=self.records[numbers], ids=ids)
