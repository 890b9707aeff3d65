"""Between the places of a plan and the documents of an index: addresses, and cuts shown in their context."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.find.training_data import origin_of, read_spans
from selfrep_sa.cleanup.plan import (
    END,
    FIELD,
    ITEM,
    RECORD,
    SOURCE,
    START,
    CleanupPlan,
    CutInContext,
    PlannedField,
    PlanRow,
    record_keys,
)
from selfrep_sa.cleanup.planned_sources import in_planned_order, planned_reading
from selfrep_sa.cleanup.proposals import CUT, Table, table_of
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.index.catalog import RECORD_BITS
from selfrep_sa.index.index import Index
from selfrep_sa.text.texts import MAX_RECORD_BYTES
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import ending

CONTEXT_BYTES = 140
SHOWN_BYTES = 600


class Addresses:
    """Gives each document of an index its (source, field, record, item), as a plan names it, and back."""

    def __init__(self, index: Index):
        self._index = index
        keys = [[(o.source, ROLES.index(s.role), o.field) for o in s.catalog.origins] for s in index.shards]
        self._numbers = {key: number for number, key in enumerate(sorted({k for own in keys for k in own}))}
        self._fields = np.concatenate(
            [
                np.array([self._numbers[key] for key in own], np.int64)[shard.catalog.origin_numbers]
                for own, shard in zip(keys, index.shards, strict=True)
            ]
        )
        self._sources = np.array([source for source, _, _ in self._numbers], np.int64)
        addresses = self._fields << RECORD_BITS | index.records.numbers()
        self._order = np.argsort(addresses, kind="stable")
        self._sorted = addresses[self._order]

    def planned_fields(self, sources: int) -> list[tuple[PlannedField, ...]]:
        """The text fields of each source."""
        lengths = np.concatenate([np.diff(shard.text.offsets) for shard in self._index.shards])
        fields: list[list[PlannedField]] = [[] for _ in range(sources)]
        sizes = np.bincount(self._fields, lengths, len(self._numbers))
        for (source, role, name), size in zip(self._numbers, sizes.tolist(), strict=True):
            fields[source].append(PlannedField(ROLES[role], name, int(size)))
        return [*map(tuple, fields)]

    def spans(self, cuts: Table) -> I64:
        ranks = np.empty(len(self._order), np.int64)
        ranks[self._order] = np.arange(len(ranks))
        own, fields = ranks[cuts["document"]], self._fields[cuts["document"]]
        sources, addresses = self._sources[fields], self._sorted[own]
        records, items = addresses & (1 << RECORD_BITS) - 1, own - self._sorted.searchsorted(addresses)
        within = fields - self._sources.searchsorted(sources)
        return np.stack([sources, within, records, items, cuts["start"], cuts["end"]], axis=1)

    def document(self, source: int, role: Role, field: str, record: int, item: int) -> int | None:
        address = self._numbers.get((source, ROLES.index(role), field), -1) << RECORD_BITS | record
        rank = int(self._sorted.searchsorted(address)) + item
        return int(self._order[rank]) if rank < len(self._order) and self._sorted[rank] == address else None


class PlanContext:
    """Shows any row's cuts in the text around them.

    Args:
        plan: The plan, perhaps from `open_plan`.
        index: An index of the plan's files, in their order. Without one, they are indexed when needed.
    """

    def __init__(self, plan: CleanupPlan, index: Index | None = None):
        self._plan, self._given = plan, index

    @cached_property
    def index(self) -> Index:
        if self._given:
            return self._given
        plan = self._plan
        if not plan.corpus:
            raise InputError(f"this plan does not say where {plan.name} is; give that corpus or its index")
        sources = open_sources([*map(Path, plan.corpus)], planned_reading(plan.sources[0]))
        return Index.of_sources(in_planned_order(sources, plan.sources), WORDS)

    @cached_property
    def _addresses(self) -> Addresses:
        return Addresses(self.index)

    def cuts(
        self, row: PlanRow, offset: int = 0, limit: int = 20, longest: int = SHOWN_BYTES
    ) -> list[CutInContext]:
        """Some of the row's `occurrences`, in the corpus's order. A dropped record shows its first text."""
        spans, drops = row.edits.spans[offset : offset + limit], row.edits.drops[offset : offset + limit]
        documents = []
        for span in spans.tolist():
            field = self._plan.sources[span[SOURCE]].fields[span[FIELD]]
            documents.append(
                self._addresses.document(span[SOURCE], field.role, field.name, span[RECORD], span[ITEM])
            )
        owners, members = self.index.records.documents_with(record_keys(drops))
        firsts = members[np.lexsort((self.index.records.roles(members), owners))]
        firsts = firsts[np.flatnonzero(np.diff(owners, prepend=-1))]
        if None in documents or len(firsts) < len(drops):
            raise InputError(f"{self.index.name} is not the corpus that this plan was made for")
        cuts = table_of(CUT, document=documents, start=spans[:, START], end=spans[:, END], words=0)
        return in_context(self.index, np.concatenate([cuts, whole_documents(firsts)]), longest)


def whole_documents(documents: Sequence[int] | I64) -> Table:
    return table_of(CUT, document=documents, start=0, end=MAX_RECORD_BYTES, words=0)


def in_context(index: Index, cuts: Table, longest: int = SHOWN_BYTES) -> list[CutInContext]:
    """Up to `longest` bytes of each cut, between the text around it. An ellipsis stands for more."""
    before, after = cuts.copy(), cuts.copy()
    before["start"], before["end"] = cuts["start"] - CONTEXT_BYTES, cuts["start"]
    after["start"], after["end"] = cuts["end"], MAX_RECORD_BYTES
    parts = (before, CONTEXT_BYTES), (cuts, longest), (after, CONTEXT_BYTES)
    columns = (read_spans(index, spans, most) for spans, most in parts)
    return [
        CutInContext(
            *origin_of(index, document), ending(lead, len(lead) - (start > CONTEXT_BYTES)), text, trail
        )
        for document, start, lead, text, trail in zip(
            cuts["document"].tolist(), cuts["start"].tolist(), *columns, strict=True
        )
    ]
