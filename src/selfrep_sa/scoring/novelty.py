"""What each summary's own input supports, and the novelty that follows from it."""

from collections.abc import Sequence

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out, budget_slices
from selfrep_sa.base.jit import as_int, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.index.sort.suffix_sort import sort_suffixes
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import UNKNOWN, look_up

NOVELTY_ORDERS = (1, 2, 3, 4)


def supported_lengths(summaries: Sequence[Tokens], inputs: Texts) -> I64:
    """For each position of `summaries` (words) end to end, the longest span from there that its input has."""
    support = np.zeros(sum(len(tokens.ids) for tokens in summaries), np.int64)
    tasks, documents, places = [], 0, 0
    for tokens in summaries:
        own = inputs.slice(documents, documents + len(tokens))
        for part in budget_slices(own.offsets + tokens.offsets, BATCH_BYTES):
            start, stop = places + tokens.offsets[[part.start, part.stop]]
            tasks.append(
                (tokens.slice(part.start, part.stop), own.slice(part.start, part.stop), support[start:stop])
            )
        documents, places = documents + len(tokens), places + len(tokens.ids)
    thread_map(lambda task: _match_pairs(*task), tasks)
    return support


def novelty(support: I64, lengths: I64) -> tuple[float | None, ...]:
    """For n = 1 to 4, the mean share of n-grams that the input lacks, over the summaries that have any."""
    starts = np.cumsum(lengths + 1) - lengths - 1

    def mean(n: int) -> float | None:
        supported, long_enough = np.add.reduceat(support >= n, starts, dtype=np.int64), lengths >= n
        shares = 1 - supported[long_enough] / (lengths[long_enough] - n + 1)
        return float(shares.mean()) if len(shares) else None

    return tuple(thread_map(mean, NOVELTY_ORDERS))


def _match_pairs(summaries: Tokens, inputs: Texts, support: Out[I64]) -> None:
    """Sort all pairs at once, with words renamed so that no two pairs share any.

    A summary's suffix then shares most with the nearest input suffix on one side or the other.
    """
    raw = WORDS.cut(inputs)
    in_summaries = look_up(summaries.words, WORDS.fold(raw.words))
    in_summaries[in_summaries == UNKNOWN] = 0
    size = len(summaries.ids)
    both = np.concatenate([summaries.ids, in_summaries[raw.ids]])
    names = _rename(both, summaries.offsets, raw.offsets + size, np.zeros(len(summaries.words), np.int64))
    order = sort_suffixes(both, names + 1)
    _nearest_input(order.suffixes, order.lcp.read(0, len(order.suffixes)), support)


@kernel
def _rename(tokens: Out[U32], summary_offsets: I64, input_offsets: I64, name_of: Out[I64]) -> int:
    """Give each pair's words numbers that no other pair has, in O(n), and return how many were used.

    An input's word that its summary lacks can be in no match, so it becomes a document end. A name above
    `earlier` belongs to the current pair.
    """
    names = 0
    for pair in range(len(summary_offsets) - 1):
        earlier = names
        for at in range(summary_offsets[pair], summary_offsets[pair + 1] - 1):
            if name_of[tokens[at]] <= earlier:
                names += 1
                name_of[tokens[at]] = names
            tokens[at] = name_of[tokens[at]]
        for at in range(input_offsets[pair], input_offsets[pair + 1]):
            tokens[at] = name_of[tokens[at]] if name_of[tokens[at]] > earlier else 0
    return names


@kernel
def _nearest_input(suffixes: U32, lcp: U32, support: Out[I64]) -> None:
    """Sweep the sorted suffixes in both directions, in O(n).

    `shared` is the least LCP since the last suffix of an input: what the current suffix shares with it.
    """
    for backwards in range(2):
        shared = 0
        for step in range(len(suffixes)):
            rank = len(suffixes) - 1 - step if backwards else step
            if step:
                shared = min(shared, as_int(lcp[rank + backwards]))
            if suffixes[rank] >= len(support):
                shared = len(support)
            else:
                support[suffixes[rank]] = max(support[suffixes[rank]], shared)
