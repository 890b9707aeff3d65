"""Which documents a query counts: by the metadata of their records, and by whether they were rejected."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import Bool
from selfrep_sa.base.errors import InputError
from selfrep_sa.index.shard import Shard
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import UNKNOWN, look_up


@dataclass(frozen=True)
class DocumentFilter:
    """Passes the documents whose metadata has every value in `where`; rejected ones only if `rejected`."""

    where: Mapping[str, str]
    rejected: bool = True

    @classmethod
    def checked(cls, where: Mapping[str, str] | None, known: Sequence[str]) -> DocumentFilter:
        """A filter by metadata. A field that is not `known` is refused, since it would match nothing."""
        for name in where or ():
            if name not in known:
                choice = f"choose from {', '.join(known)}" if known else "the records have none"
                raise InputError(f"there is no metadata field {name!r}; {choice}")
        return cls({name: str(value) for name, value in (where or {}).items()})

    def passing(self, shard: Shard) -> Bool | None:
        """Whether each document of the shard passes; None if there is nothing to test."""
        catalog = shard.catalog
        tests = [
            look_up(Texts.of([value]), catalog.values_of(name)) != UNKNOWN
            for name, value in self.where.items()
        ]
        if not self.rejected and catalog.rejected.any():
            tests.append(~catalog.rejected)
        return np.logical_and.reduce(tests) if tests else None
