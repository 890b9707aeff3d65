"""Where each document of a shard came from: its file, field, record and turn, and the record's metadata."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.text.texts import Texts

RECORD_BITS = 40
"""A record's key has the number of its source above this many bits, and its own number in them."""


class FileField(NamedTuple):
    """One text field of one file."""

    source: int
    """The place of the file among those indexed. Parallel files share one."""
    file: str
    field: str


@dataclass(frozen=True, eq=False)
class Catalog:
    """Parallel arrays with one entry per document, in the order of sources, records and turns."""

    origins: tuple[FileField, ...]
    origin_numbers: I64
    """Document `i` is in the file and field `origins[origin_numbers[i]]`."""
    records: I64
    ids: Texts
    """An empty id means that the record has none."""
    leading_records: I64
    """The record's number in the first of its parallel files. It links a target to its input."""
    turns: I64
    """Numbered from 1, and 0 outside a conversation."""
    rejected: Bool
    metadata: Mapping[str, Texts]

    @classmethod
    def of(cls, source: int, documents: Documents, leading_records: I64) -> Catalog:
        count = len(documents)
        return cls(
            (FileField(source, documents.file, documents.field),),
            np.zeros(count, np.int64),
            documents.records,
            documents.ids or Texts.empty(count),
            leading_records,
            np.zeros(count, np.int64) if documents.turns is None else documents.turns,
            np.zeros(count, np.bool_) if documents.rejected is None else documents.rejected,
            documents.metadata,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Catalog]) -> Catalog:
        if len(parts) == 1:
            return parts[0]
        fields = tuple(dict.fromkeys(field for part in parts for field in part.origins))
        number = {field: k for k, field in enumerate(fields)}
        names = dict.fromkeys(name for part in parts for name in part.metadata)
        return cls(
            fields,
            np.concatenate(
                [np.array([number[f] for f in part.origins])[part.origin_numbers] for part in parts]
            ),
            np.concatenate([part.records for part in parts]),
            Texts.concatenate([part.ids for part in parts]),
            np.concatenate([part.leading_records for part in parts]),
            np.concatenate([part.turns for part in parts]),
            np.concatenate([part.rejected for part in parts]),
            {name: Texts.concatenate([part.values_of(name) for part in parts]) for name in names},
        )

    @cached_property
    def record_keys(self) -> I64:
        """An ascending number for each document, which all documents of its record share, in any role."""
        sources = np.array([field.source for field in self.origins], np.int64)
        return sources[self.origin_numbers] << RECORD_BITS | self.leading_records

    def origin(self, document: int) -> FileField:
        return self.origins[self.origin_numbers[document]]

    def files_and_fields(self, documents: I64) -> tuple[list[str], list[str]]:
        _, files, fields = self._origin_table[self.origin_numbers[documents]].T.tolist()
        return files, fields

    @cached_property
    def _origin_table(self) -> np.ndarray:
        return np.array(self.origins, object)

    def values_of(self, name: str) -> Texts:
        """Each document's value of a metadata field, which is empty where its file lacks the field."""
        return self.metadata.get(name) or Texts.empty(len(self.records))

    def metadata_of(self, document: int) -> dict[str, str]:
        return {name: value for name, values in self.metadata.items() if (value := values[document])}

    def take(self, numbers: I64) -> Catalog:
        return Catalog(
            self.origins,
            self.origin_numbers[numbers],
            self.records[numbers],
            self.ids.take(numbers),
            self.leading_records[numbers],
            self.turns[numbers],
            self.rejected[numbers],
            {name: values.take(numbers) for name, values in self.metadata.items()},
        )
