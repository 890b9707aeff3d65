"""Which words of each marked span are looked for in the training data."""

import numpy as np

from selfrep_sa.base.arrays import I64, concatenated_ranges, first_of_each, offsets_of, sorted_order
from selfrep_sa.explaining.marking.unsupported_spans import PHRASE, MarkedOutputs
from selfrep_sa.explaining.teaching.triggers import WordOccurrences
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases

_SHORTEST_PART = 3
_LONGEST_TRACED = 64


def words_to_trace(marked: MarkedOutputs, targets: Index) -> tuple[WordOccurrences, I64, Phrases]:
    """For each mark: all of it, or a phrase's longest known part; and then each name in it.

    Occurrences are grouped by their words, and by which of those the input lacks. With them come the number
    of each one's mark, and the missing words of each group.
    """
    marks, tokens = marked.marks, marked.tokens
    starts, lengths = _longest_known_parts(marked, targets)
    inside = concatenated_ranges(marks.position, marks.length)
    owners = np.repeat(np.arange(len(starts)), marks.length)
    alone = marked.names[inside] & (marks.length[owners] > 1)
    owners = np.append(np.arange(len(starts)), owners[alone])
    order = sorted_order(owners)
    owners, starts = owners[order], np.append(starts, inside[alone])[order]
    lengths = np.append(lengths, np.ones(np.count_nonzero(alone), np.int64))[order]

    positions, offsets = concatenated_ranges(starts, lengths), offsets_of(lengths)
    missing = marked.missing[positions]
    # If the input has each of the words, though not so, a teaching pair is tested for all of them.
    edges: I64 = offsets_of(missing)[offsets]
    missing |= np.repeat(edges[1:] == edges[:-1], lengths)
    keys = (tokens.ids[positions] << 1 | missing).astype(np.uint32)
    groups = Phrases(tokens.words, keys, offsets[:-1], lengths).distinct()[1]
    edges, firsts = offsets_of(missing)[offsets], first_of_each(groups)
    lacking = Phrases(tokens.words, tokens.ids[positions[missing]], edges[firsts], np.diff(edges)[firsts])
    tests = np.bincount(owners)[owners]
    return WordOccurrences(groups, marks.output[owners], starts, lengths, tests), owners, lacking


def _longest_known_parts(marked: MarkedOutputs, targets: Index) -> tuple[I64, I64]:
    """The start and length of each mark; for a long phrase, of its longest part that some target has."""
    marks, tokens = marked.marks, marked.tokens
    long = np.flatnonzero((marks.kind == PHRASE) & (marks.length > _SHORTEST_PART))
    positions, sizes = marks.position[long], marks.length[long]
    inside = concatenated_ranges(positions, sizes)
    rest = np.minimum(np.repeat(positions + sizes, sizes) - inside, _LONGEST_TRACED)
    known = targets.longest_prefixes(Phrases(tokens.words, tokens.ids, inside, rest).compacted())
    best = sorted_order(np.repeat(long, sizes), -known)[offsets_of(sizes)[:-1]]
    missing_before = offsets_of(marked.missing[inside])
    kept = (known[best] >= _SHORTEST_PART) & (missing_before[best + known[best]] - missing_before[best] >= 2)
    starts, lengths = marks.position.copy(), marks.length.copy()
    starts[long[kept]], lengths[long[kept]] = inside[best[kept]], known[best[kept]]
    return starts, lengths
