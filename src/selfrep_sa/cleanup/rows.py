"""From proposals to the rows of a plan: their order, addresses, sizes and examples."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, offsets_of
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.cleanup.context import Addresses, in_context, whole_documents
from selfrep_sa.cleanup.find.training_data import TrainingData, read_spans
from selfrep_sa.cleanup.plan import Action, Edits, PlanRow
from selfrep_sa.cleanup.proposals import Proposal, all_cuts
from selfrep_sa.corpus.documents import ROLES

ROWS_WITH_EXAMPLES = 100
"""Of each kind."""

_EXAMPLES = 3
_TEXT_BYTES = 300


def plan_rows(
    data: TrainingData,
    addresses: Addresses,
    proposals: Sequence[Proposal],
    by_kind: Mapping[str, Action],
    checksums: Sequence[str],
) -> Iterator[PlanRow]:
    """The rows that were asked for come first, then the cuts and the rest, each by the words at stake."""
    table = data.records
    proposals = [replace(p, action=by_kind[p.kind]) if p.kind in by_kind else p for p in proposals]
    cuts, records = (
        all_cuts(proposals),
        np.concatenate([np.zeros(0, np.int64), *(p.records for p in proposals)]),
    )
    cut_counts = np.array([len(p.cuts) for p in proposals], np.int64)
    drop_counts = np.array([len(p.records) for p in proposals], np.int64)
    spans, drops = addresses.spans(cuts), np.stack([table.source[records], table.number[records]], axis=1)
    span_bounds, drop_bounds = offsets_of(cut_counts), offsets_of(drop_counts)
    words = (_sums(cuts["words"], span_bounds) + _sums(table.tokens[records], drop_bounds)).tolist()
    owners = np.repeat(np.arange(len(proposals)), cut_counts)
    holding = distinct(owners * data.index.documents + cuts["document"]) // data.index.documents
    documents = (np.bincount(holding, minlength=len(proposals)) + drop_counts).tolist()
    roles = np.zeros((len(proposals), len(ROLES)), bool)
    roles[owners, table.roles[cuts["document"]]] = True

    # One table of what each row would remove, in which one document stands for a whole record.
    shown = np.concatenate([cuts, whole_documents(table.representatives(records))])
    firsts, counts = (
        np.where(cut_counts, span_bounds[:-1], len(cuts) + drop_bounds[:-1]),
        cut_counts + drop_counts,
    )
    texts = read_spans(data.index, shown[firsts], _TEXT_BYTES)
    texts = [text if p.text is None else p.text for p, text in zip(proposals, texts, strict=True)]
    order = sorted(
        range(len(proposals)),
        key=lambda n: (
            not proposals[n].lead,
            proposals[n].lead,
            proposals[n].action != "cut",
            -words[n],
            texts[n],
        ),
    )
    seen: Counter[str] = Counter()
    samples: dict[int, range] = {}
    for n in order:
        seen[proposals[n].kind] += 1
        if seen[proposals[n].kind] <= ROWS_WITH_EXAMPLES:
            samples[n] = range(firsts[n], firsts[n] + counts[n], -(-counts[n] // _EXAMPLES))
    examples = iter(in_context(data.index, shown[[row for rows in samples.values() for row in rows]]))

    # An id names its plan, so that an edited plan.csv cannot be taken for that of another run.
    tag = checksum_of_value([checksums, [(texts[n], words[n]) for n in order]])[:5]
    for number, n in enumerate(order, 1):
        p = proposals[n]
        own = spans[span_bounds[n] : span_bounds[n + 1]], drops[drop_bounds[n] : drop_bounds[n + 1]]
        yield PlanRow(
            f"p{tag}-{number}",
            p.action,
            p.kind,
            texts[n],
            documents[n],
            int(counts[n]),
            words[n],
            words[n] / max(data.index.tokens, 1),
            p.outputs,
            tuple(role for role, has in zip(ROLES, roles[n].tolist(), strict=True) if has),
            p.reason,
            tuple(islice(examples, len(samples.get(n, ())))),
            Edits(p.kind, p.reason, *own),
        )


def _sums(values: np.ndarray, bounds: I64) -> I64:
    return np.diff(offsets_of(values)[bounds])
