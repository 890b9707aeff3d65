"""Records that repeat an earlier record, exactly or nearly."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, U8, Bool, Out, budget_slices, offsets_of
from selfrep_sa.base.fingerprints import checksums_of_spans
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import even_slices, run_tasks, thread_map
from selfrep_sa.index.index import Index
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.text.near_duplicates import (
    BINS,
    NONE,
    THRESHOLD,
    find_originals,
    jaccard,
    signatures,
    word_hashes,
)
from selfrep_sa.text.texts import joined_bytes

_TOKENS_PER_TASK = 1 << 20
_RECORDS_PER_TASK = 1 << 14


@dataclass(frozen=True, eq=False)
class Duplicates:
    """For each record, the earlier record that it repeats, or NONE.

    Attributes:
        same_text: The first record whose documents have the same roles, turns and bytes. Fields that are
            not text may still differ.
        near: For a record that has no `same_text`, a record that it is a near duplicate of in every document.
            That record is no duplicate of either kind.
    """

    same_text: I64
    near: I64


def find_duplicates(records: RecordTable, executor: Executor | None = None) -> Duplicates:
    """Sign every document in one pass over the tokens, and compare only records whose signatures agree."""
    with progress.task("Finding duplicates"):
        signed = _record_signatures(records, executor)
        same_text = _same_text(records, signed)
        candidates = np.flatnonzero((same_text == NONE) & (records.tokens > 0))
        return Duplicates(same_text, find_originals(signed, candidates, partial(_alike, records)))


def _record_signatures(records: RecordTable, executor: Executor | None) -> U8:
    """A record's signature takes its bytes from each of its documents in turn.

    So it agrees with another's as often as the documents' do, and a system prompt that all records share
    does not make whole bands equal.
    """
    index = records.index
    shards = range(len(index.shards))
    signed = joined_bytes(run_tasks(partial(_sign_shard, index), shards, executor))
    mixed = np.empty((len(records), BINS), np.uint8)
    thread_map(
        lambda part: _mix(signed, records.members, records.bounds[part.start :], mixed[part].ravel()),
        even_slices(len(records), _RECORDS_PER_TASK),
    )
    return mixed


def _sign_shard(index: Index, shard: int) -> U8:
    """The signatures of its documents, end to end."""
    tokens = index.shards[shard].tokens
    hashes = word_hashes(tokens)
    parts = budget_slices(tokens.offsets, _TOKENS_PER_TASK)
    return joined_bytes(
        thread_map(lambda p: signatures(tokens.slice(p.start, p.stop), hashes).ravel(), parts)
    )


@kernel
def _mix(signed: U8, members: I64, bounds: I64, mixed: Out[U8]) -> None:
    """Byte `k` of a record's row is that of its document number `k`, counted round and round. O(bytes)."""
    for record in range(len(mixed) // BINS):
        member = bounds[record]
        for k in range(BINS):
            mixed[BINS * record + k] = signed[BINS * members[member] + k]
            member = member + 1 if member + 1 < bounds[record + 1] else bounds[record]


def _same_text(records: RecordTable, signed: U8) -> I64:
    """Equal records have equal signatures, so only the text of those few is read and hashed."""
    keys = signed.view(np.int64) @ (2 * np.arange(BINS // 8) + 1) + records.tokens
    _, key_numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    candidates = np.flatnonzero(counts[key_numbers] > 1)
    documents = records.documents_of(candidates)
    turns = records.index.records.turns(documents)
    rows = np.column_stack([_text_hashes(records, documents), records.roles[documents], turns])
    bounds = offsets_of(records.sizes[candidates])
    hashes = checksums_of_spans(rows.view(np.uint8).ravel(), bounds * rows.shape[1] * rows.itemsize)
    _, firsts, groups = np.unique(hashes.view("V16").ravel(), return_index=True, return_inverse=True)
    same_text = np.full(len(records), NONE)
    same_text[candidates] = np.where(
        firsts[groups] == np.arange(len(candidates)), NONE, candidates[firsts[groups]]
    )
    return same_text


def _text_hashes(records: RecordTable, documents: I64) -> I64:
    """Two integers for each document. The text is read a batch at a time, in the order that it is stored."""
    hashes, order = np.empty((len(documents), 2), np.int64), np.argsort(documents)

    def read(part: slice) -> None:
        texts = records.index.records.texts(documents[order[part]])
        hashes[order[part]] = checksums_of_spans(texts.data, texts.offsets)

    # Reading a document unpacks the blocks around it, so a batch is bounded by the stretch that it spans.
    stretches = records.document_places[documents[order]] // _TOKENS_PER_TASK
    edges = np.flatnonzero(np.diff(stretches, prepend=-1, append=-1)).tolist()
    thread_map(read, (slice(start, stop) for start, stop in pairwise(edges)))
    return hashes


def _alike(records: RecordTable, ones: I64, others: I64) -> Bool:
    """Whether the records of each pair have the same roles, and are near duplicates in every document."""
    alike = records.sizes[ones] == records.sizes[others]
    bounds = offsets_of(records.sizes[ones[alike]])
    pairs = np.stack([records.documents_of(ones[alike]), records.documents_of(others[alike])], axis=1)

    def compare(part: slice) -> Bool:
        texts = records.phrases(pairs[part].ravel())
        left = np.arange(0, len(texts), 2)
        return jaccard(texts.ids, texts.starts, texts.lengths, left, left + 1) >= THRESHOLD

    parts = budget_slices(offsets_of(records.document_tokens[pairs].sum(axis=1)), _TOKENS_PER_TASK // 4)
    similar = np.concatenate([np.empty(0, bool), *thread_map(compare, parts)])
    similar &= records.roles[pairs[:, 0]] == records.roles[pairs[:, 1]]
    alike[alike] = np.logical_and.reduceat(similar, bounds[:-1])
    return alike
