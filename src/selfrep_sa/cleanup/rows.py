"""From proposals to the rows of a plan: places by record, examples in context, and the loss."""

from collections.abc import Iterator, Sequence

import numpy as np

from selfrep_sa.base.arrays import concatenated_ranges, distinct
from selfrep_sa.cleanup.find.dataset import Dataset
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.plan import CutInContext, Edits, Loss, PlanRow
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.corpus.documents import ROLES

ROWS_WITH_EXAMPLES = 300
"""Of each kind."""

_EXAMPLES = 3
_CONTEXT_BYTES = 140
_SHOWN_BYTES = 600
_NO_SPANS, _NO_DROPS = np.zeros((0, 6), np.int64), np.zeros((0, 2), np.int64)


def plan_rows(dataset: Dataset, proposals: Sequence[Proposal], tag: str, all_words: int) -> Iterator[PlanRow]:
    offsets = dataset.texts.offsets
    seen = dict.fromkeys((proposal.kind for proposal in proposals), 0)
    for number, proposal in enumerate(proposals, 1):
        spans, drops = _NO_SPANS, _NO_DROPS
        if len(proposal.examples):
            documents = dataset.firsts[proposal.examples]
            starts, ends, count = offsets[documents], offsets[documents + 1], len(documents)
            drops = np.stack([dataset.source[documents], dataset.leading[documents]], axis=1)
        else:
            starts, ends = proposal.starts, proposal.ends
            documents = np.searchsorted(offsets, starts, "right") - 1
            count = len(distinct(documents))
            where = (
                column[documents] for column in (dataset.source, dataset.role, dataset.record, dataset.item)
            )
            spans = np.stack([*where, starts - offsets[documents], ends - offsets[documents]], axis=1)
        seen[proposal.kind] += 1
        shown = (
            range(0, len(starts), -(-len(starts) // _EXAMPLES))
            if seen[proposal.kind] <= ROWS_WITH_EXAMPLES
            else ()
        )
        yield PlanRow(
            f"{tag}-{number}",
            proposal.action,
            proposal.kind,
            proposal.text,
            count,
            len(starts),
            proposal.words,
            proposal.words / max(all_words, 1),
            proposal.outputs,
            tuple(ROLES[role] for role in sorted(set(spans[:, 1].tolist()))),
            proposal.reason,
            tuple(_excerpt(dataset, int(documents[k]), int(starts[k]), int(ends[k])) for k in shown),
            Edits(proposal.kind, proposal.reason, spans, drops),
        )


def loss_of(survey: Survey, proposals: Sequence[Proposal], all_words: int) -> Loss:
    dataset = survey.dataset
    examples = distinct(np.zeros(0, np.int64), *(p.examples for p in proposals))
    dropped = np.zeros(len(dataset.texts), bool)
    dropped[dataset.members[concatenated_ranges(dataset.bounds[examples], dataset.sizes[examples])]] = True
    words = int(survey.words[dropped].sum())
    for proposal in proposals:
        if len(proposal.starts):
            documents = np.searchsorted(dataset.texts.offsets, proposal.starts, "right") - 1
            words += round(proposal.words * (1 - dropped[documents].mean()))
    return Loss(len(proposals), words, words / max(all_words, 1), len(examples))


def _excerpt(dataset: Dataset, document: int, start: int, end: int) -> CutInContext:
    first, last = dataset.texts.offsets[document : document + 2].tolist()
    origin = dataset.origins[dataset.origin[document]]
    lead = max(first, start - _CONTEXT_BYTES)
    before = "…" * (lead > first) + dataset.snippet(lead, start, _CONTEXT_BYTES)
    text, after = dataset.snippet(start, end, _SHOWN_BYTES), dataset.snippet(end, last, _CONTEXT_BYTES)
    return CutInContext(origin.file, int(dataset.record[document]), origin.field, before, text, after)
