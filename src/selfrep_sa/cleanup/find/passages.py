"""Long passages that an earlier record has too, to be cut down to their first copy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from selfrep_sa.base.arrays import I64, groups_of
from selfrep_sa.cleanup.find.snapping import snap
from selfrep_sa.cleanup.find.training_data import TrainingData, name_of_record
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.index.scan.lcp_intervals import Intervals

PASSAGE_TOKENS = 50


def passage_proposals(data: TrainingData) -> Iterator[Proposal]:
    """A row for each document that has the first copy of some passages. Only whole sentences are cut."""
    copies = np.concatenate([later_copies(data, role, PASSAGE_TOKENS) for role in data.index.roles], axis=1)
    own, first = (data.index.documents_at(places) for places in copies[::2])
    records = data.records.of_document
    wanted = (records[own] != records[first]) & data.editable[first]
    places, lengths, first = _joined(copies[0, wanted], copies[1, wanted], first[wanted])
    found = snap(data, places, lengths, first)
    partial = found["inner"]["words"] < data.records.document_tokens[found["document"]]
    found = found[(found["inner"]["words"] > 0) & partial & found["inner_balanced"] & ~found["code"]]
    for document, rows in groups_of(found["phrase"].copy()):
        reason = f"copies {PASSAGE_TOKENS} words or more in a row from {name_of_record(data.index, document)}"
        yield Proposal("passage", "review", None, reason, found["inner"][rows])


def later_copies(data: TrainingData, role: Role, shortest: int) -> I64:
    """The rows of `_longest_earlier` for one role, since a target may well copy from its input."""
    part = data.index.only(role)
    found = np.concatenate(map_blocks(part, shortest, _scan, data.executor, left_maximal=True), axis=1)
    starts = data.index.place_starts[[k for k, shard in enumerate(data.index.shards) if shard.role == role]]
    shifts = starts - part.place_starts[:-1]
    found[::2] += shifts[part.place_starts.searchsorted(found[::2], "right") - 1]
    return found


def _scan(blocks: Iterator[Block]) -> I64:
    return np.concatenate([np.zeros((3, 0), np.int64), *map(_longest_earlier, blocks)], axis=1)


def _longest_earlier(block: Block) -> I64:
    """Three rows: places, the longest span from each that occurs earlier, and its first place.

    A suffix's longest earlier match is at its deepest interval in which it is not the first. A span is left
    out if the same word precedes both copies, because a longer one then covers it.
    """
    tree = Intervals.of(block.lcp, block.documents)
    first = tree.least(block.places)
    places = np.concatenate([block.places, first])
    nodes = np.concatenate([tree.node_of, tree.parent])
    later = (first[nodes] < places) & (tree.depth[nodes] > 0)
    places, nodes = places[later], nodes[later]
    previous = block.index.tokens_at(places - 1)
    kept = (previous == 0) | (previous != block.index.tokens_at(first[nodes] - 1))
    return np.stack([places, tree.depth[nodes], first[nodes]])[:, kept]


def _joined(places: I64, lengths: I64, sources: I64) -> tuple[I64, I64, I64]:
    """Overlapping spans as one, which has the source of its first part."""
    order = np.argsort(places)
    places, reached = places[order], np.maximum.accumulate((places + lengths)[order])
    firsts = np.flatnonzero(places > np.append(-1, reached[:-1])[: len(places)])
    ends = reached[np.append(firsts[1:], len(places))[: len(firsts)] - 1]
    return places[firsts], ends - places[firsts], sources[order[firsts]]
