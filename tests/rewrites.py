"""Telling the writers, or `apply_cleanup`, exactly what to remove, whatever the planner would choose."""

import re
from collections import Counter

import numpy as np

from selfrep_sa.cleanup.plan import CleanupPlan, Edits, PlannedField, PlannedSource, PlanRow, proposed_losses
from selfrep_sa.cleanup.planned_sources import identify
from selfrep_sa.corpus.rewriting.changes import FlatCuts
from selfrep_sa.corpus.rewriting.writing import rewrite_file
from selfrep_sa.corpus.sources import open_sources

MARK = "[cut]"


class MarkedChanges:
    """Cuts each MARK from a record's documents, and drops the records with the numbers in `dropped`."""

    def __init__(self, records, dropped, layout):
        self.touched = np.array(sorted(records), np.int64)
        self.dropped = set(dropped)
        self.log = []
        self._layout = layout

    def drop(self, number, record, source=None):
        self.log.append(record)

    def cut(self, number, record):
        pieces = (piece for place in self._layout.places(record) for piece in place.pieces)
        return {
            path: [found.span() for found in re.finditer(re.escape(MARK), text)]
            for path, text in pieces
            if MARK in text
        }

    def flat_cuts(self, first, count):
        return FlatCuts({}, *np.zeros((4, 0), np.int64))


def rewritten(path, dropped=(), **reading):
    """Write a copy of a file beside it. Returns the copy's path, and the dropped records."""
    (source,) = open_sources(path, reading)
    records = {record for batch in source.batches() for documents in batch for record in documents.records}
    changes, copy = (
        MarkedChanges(records, dropped, source.parts[0].final_layout()),
        path.with_name(f"copy-{path.name}"),
    )
    rewrite_file(source.parts[0], changes, copy)
    return copy, changes.log


def plan_for(corpus, texts, dropped=(), **reading):
    """A plan with a row that cuts each of `texts` everywhere, and a last row that drops some records."""
    sources, planned, spans = open_sources(corpus, reading), [], {text: [] for text in texts}
    for number, (source, identity) in enumerate(zip(sources, identify(sources), strict=True)):
        sizes, items = Counter(), Counter()
        for documents in (documents for batch in source.batches() for documents in batch):
            name = documents.role, documents.field
            for record, document in zip(documents.records.tolist(), documents.texts, strict=True):
                if document.strip():
                    data = document.encode(errors="surrogatepass")
                    sizes[name] += len(data)
                    place = number, list(sizes).index(name), record, items[name, record]
                    items[name, record] += 1
                    for text in texts:
                        spans[text] += [
                            (*place, *m.span()) for m in re.finditer(re.escape(text.encode()), data)
                        ]
        planned.append(
            PlannedSource(*identity, tuple(PlannedField(*name, size) for name, size in sizes.items()))
        )
    rows = [_row(text, "sentence", spans[text], []) for text in texts]
    rows.append(_row("copies", "duplicate", [], [(0, record) for record in dropped]))
    rows = tuple(row for row in rows if row.occurrences)
    return CleanupPlan("test", 0, 1, proposed_losses(rows, 1), rows, tuple(planned))


def _row(text, kind, spans, drops):
    edits = Edits(
        kind, "asked for", *(np.array(t, np.int64).reshape(-1, w) for t, w in ((spans, 6), (drops, 2)))
    )
    return PlanRow(text, "cut", kind, text, 1, len(spans) + len(drops), 1, 0, 0, (), edits.reason, (), edits)
