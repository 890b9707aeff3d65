"""Scanning the inputs of training pairs where they lie, in any shard.

An input is a run of *segments*, one for each of its documents, and pair `p` has the segments from
`first_segment[p]` up to `first_segment[p + 1]`. `segments` has three numbers for each: its shard, its count
of tokens, and its start in the shard. `table` is an `ArrayTable` with two arrays for each shard: the tokens,
and the word of the whole training data that each token id stands for.
"""

import math

from selfrep_sa.base.arrays import F64, I32, I64, U8, U32, Bool, Out
from selfrep_sa.base.jit import as_int, helper, kernel, u32_in

MAX_TRIGGERS = 3
SCORES, CONTEXT_MASK = 128, 7
CONTEXT_WORDS = 3
"""How many words on each side of a span are compared. As many matches in all count as the same context."""

_MIN_PAIRS = 2
_MIN_ODDS_RATIO = 3.0

# A pair's score adds these to its number of matching context words.
_OTHER_TRIGGER, _SWAPPED, _LACKS, _FIRST_TRIGGER = 8, 16, 32, 64


@helper
def _read(segments: I64, table: I64, segment: int) -> tuple[U32, U32]:
    """A segment's tokens, and the word for each token id."""
    shard, start = segments[3 * segment], segments[3 * segment + 2]
    return u32_in(table, 2 * shard)[start : start + segments[3 * segment + 1]], u32_in(table, 2 * shard + 1)


@kernel
def count_inputs(
    first_segment: I64, segments: I64, table: I64, pairs: I64, last_pair: Out[I32], counts: Out[I32]
) -> None:
    """Add to `counts` the number of these pairs whose input has each word, in one pass over the inputs.

    `last_pair` must start as zeros; it keeps a word from counting twice for a pair.
    """
    for number in range(len(pairs)):
        for segment in range(first_segment[pairs[number]], first_segment[pairs[number] + 1]):
            tokens, word_of = _read(segments, table, segment)
            for at in range(len(tokens)):
                word = word_of[tokens[at]]
                counts[word] += last_pair[word] != number + 1
                last_pair[word] = number + 1


@kernel
def count_teaching_inputs(
    first_segment: I64,
    segments: I64,
    table: I64,
    stem_of: U32,
    pairs: I64,
    stems: U32,
    seen: Out[Bool],
    words: Out[U32],
    counts: Out[I32],
    lacks: Out[Bool],
) -> None:
    """Find the pairs whose input lacks half or more of `stems`, and count the words of those inputs.

    `seen` is all false before and after, and `words` is scratch. Time is the inputs times the stems.
    """
    for number in range(len(pairs)):
        first, stop = first_segment[pairs[number]], first_segment[pairs[number] + 1]
        distinct = 0
        for segment in range(first, stop):
            tokens, word_of = _read(segments, table, segment)
            for at in range(len(tokens)):
                word = word_of[tokens[at]]
                words[distinct] = word
                distinct += not seen[word]
                seen[word] = True
        present = 0
        for stem in stems:
            found = False
            for word in words[:distinct]:
                found |= stem_of[word] == stem
            present += found
        lacks[number] = first < stop and 2 * present <= len(stems)
        for word in words[:distinct]:
            seen[word] = False
            counts[word] += lacks[number]


@kernel
def clear_counts(first_segment: I64, segments: I64, table: I64, pairs: I64, counts: Out[I32]) -> None:
    """Zero the counts of these pairs' words, which for a few pairs is far quicker than zeroing all."""
    for pair in pairs:
        for segment in range(first_segment[pair], first_segment[pair + 1]):
            tokens, word_of = _read(segments, table, segment)
            for at in range(len(tokens)):
                counts[word_of[tokens[at]]] = 0


@helper
def _log_choose(log_factorials: F64, n: int, k: int) -> float:
    return log_factorials[n] - log_factorials[k] - log_factorials[n - k]


@helper
def _log_tail(log_factorials: F64, both: int, teaching: int, with_word: int, total: int) -> float:
    """The log of the hypergeometric chance of `both` or more. Above the mean, its terms fall fast."""
    first = _log_choose(log_factorials, with_word, both) - _log_choose(log_factorials, total, teaching)
    first += _log_choose(log_factorials, total - with_word, teaching - both)
    term = tail = 1.0
    while term > 1e-9 * tail and both < min(teaching, with_word):
        term *= (
            (with_word - both) * (teaching - both) / ((both + 1) * (total - with_word - teaching + both + 1))
        )
        tail += term
        both += 1
    return first + math.log(tail)


@kernel
def find_triggers(
    input_offsets: I64,
    input_words: U32,
    outputs: I64,
    own_pair: U8,
    counts: I32,
    teaching: int,
    input_counts: I32,
    total: int,
    log_factorials: F64,
    seen: Out[Bool],
    positions: Out[I64],
    log_chances: Out[F64],
) -> None:
    """For each output, the words of its input that are most over-represented among the teaching pairs.

    Each output gets `MAX_TRIGGERS` places in `positions` (in `input_words`) and `log_chances`, which start as
    zeros, best first. A chance is multiplied by the number of words tried. An output that is a training
    pair (`own_pair` 1), or a teaching one (2), is left out of the counts. Time is linear in the inputs.
    """
    for query in range(len(outputs)):
        best, chances = positions[MAX_TRIGGERS * query :], log_chances[MAX_TRIGGERS * query :]
        first, stop = input_offsets[outputs[query]], input_offsets[outputs[query] + 1] - 1
        is_pair, is_teaching = as_int(own_pair[query] > 0), as_int(own_pair[query] > 1)
        others, all_others, tried = teaching - is_teaching, total - is_pair, 0
        for position in range(first, stop):
            word = input_words[position]
            if seen[word] or word == 0:
                continue
            seen[word], tried = True, tried + 1
            both, with_word = counts[word] - is_teaching, input_counts[word] - is_pair
            neither = all_others - others - with_word + both
            if both < _MIN_PAIRS or both * neither <= _MIN_ODDS_RATIO * (others - both) * (with_word - both):
                continue
            chance, place = _log_tail(log_factorials, both, others, with_word, all_others), position
            for rank in range(MAX_TRIGGERS):
                if chance < chances[rank]:
                    chances[rank], chance = chance, chances[rank]
                    best[rank], place = place, best[rank]
        for position in range(first, stop):
            seen[input_words[position]] = False
        for rank in range(MAX_TRIGGERS):
            chances[rank] += math.log(max(tried, 1))


@kernel
def find_words(
    first_segment: I64, segments: I64, table: I64, pairs: I64, row_of: I32, has: Out[Bool]
) -> None:
    """Set `has[row * len(pairs) + number]` if that pair's input has the word of that row. Linear time.

    Row 0 takes all the words that are not wanted.
    """
    for number in range(len(pairs)):
        for segment in range(first_segment[pairs[number]], first_segment[pairs[number] + 1]):
            tokens, word_of = _read(segments, table, segment)
            for at in range(len(tokens)):
                has[row_of[word_of[tokens[at]]] * len(pairs) + number] = True


@kernel
def read_contexts(
    first_segment: I64, segments: I64, table: I64, pairs: I64, starts: I64, length: int, contexts: Out[U32]
) -> None:
    """Copy the words around a span of `length` that starts at `starts[number]` of each pair's one segment."""
    for number in range(len(pairs)):
        tokens, word_of = _read(segments, table, first_segment[pairs[number]])
        for step in range(2 * CONTEXT_WORDS):
            at = starts[number] + (-1 - step if step < CONTEXT_WORDS else length + step - CONTEXT_WORDS)
            inside = 0 <= at < len(tokens)
            contexts[2 * CONTEXT_WORDS * number + step] = word_of[tokens[at]] if inside else 0


@helper
def _matching_context(own: U32, other: U32) -> int:
    """Each has the words before a span, the nearest first, and then those after it. 0 ends a side."""
    matches = 0
    for side in range(2):
        for at in range(side * CONTEXT_WORDS, (side + 1) * CONTEXT_WORDS):
            if own[at] != other[at] or own[at] == 0:
                break
            matches += 1
    return matches


@kernel
def shortlist_pairs(
    own_contexts: U32,
    own_rows: I32,
    own_swapped: Bool,
    own_numbers: I64,
    contexts: U32,
    lacks: Bool,
    has_input: Bool,
    in_input: Bool,
    in_target: Bool,
    scores: Out[U8],
    tally: Out[I64],
    listed: Out[I64],
    listed_scores: Out[U8],
) -> None:
    """For each output, fill its equal share of `listed` with the best-scored of the pairs that have a span.

    `own_rows` are the rows of `in_input` and `in_target` for each output's triggers. A pair looks swapped if
    only its input has the first trigger, as holds for the output. A score of 0 means that a pair taught
    nothing, as does the output's own pair. Ties go to earlier pairs. Time is outputs times pairs.
    """
    count, width = len(scores), len(listed) // len(own_numbers)
    for query in range(len(own_numbers)):
        rows, context = own_rows[MAX_TRIGGERS * query :], own_contexts[2 * CONTEXT_WORDS * query :]
        for score in range(SCORES):
            tally[score] = 0
        for number in range(count):
            score = _matching_context(context, contexts[2 * CONTEXT_WORDS * number :])
            if rows[0] and in_input[rows[0] * count + number]:
                score += _FIRST_TRIGGER
                score += _SWAPPED * (own_swapped[query] and not in_target[rows[0] * count + number])
            if lacks[number]:
                other = False
                for rank in range(1, MAX_TRIGGERS):
                    other |= rows[rank] > 0 and in_input[rows[rank] * count + number]
                score += _LACKS + _OTHER_TRIGGER * other
            elif not has_input[number]:
                score += _OTHER_TRIGGER
            elif score < CONTEXT_WORDS:
                score = 0
            scores[number] = 0 if number == own_numbers[query] else score
            tally[scores[number]] += 1
        lowest, ties = SCORES - 1, width
        while tally[lowest] < ties:
            ties, lowest = ties - tally[lowest], lowest - 1
        filled = width * query
        for number in range(count):
            if scores[number] > lowest or (scores[number] == lowest and ties > 0):
                ties -= scores[number] == lowest
                listed[filled], listed_scores[filled] = number, scores[number]
                filled += 1


@kernel
def compare_inputs(
    first_segment: I64,
    segments: I64,
    table: I64,
    input_offsets: I64,
    input_words: U32,
    outputs: I64,
    triggers: U32,
    pairs: I64,
    idf: F64,
    met: Out[I32],
    similarities: Out[F64],
    found: Out[I64],
) -> None:
    """Compare each output's input with those of its equal share of `pairs`, in time linear in all of them.

    Similarity is the idf of the shared words over the root of the pair's length. `found` gets three numbers
    for each pair: the rank of the best trigger that it has (or `MAX_TRIGGERS`), and its segment and token.
    `met` is zero before and after; meanwhile it holds, for the output's words, the last pair to have each.
    """
    width = len(pairs) // len(outputs)
    for query in range(len(outputs)):
        own = input_words[input_offsets[outputs[query]] : input_offsets[outputs[query] + 1]]
        for word in own:
            met[word] = -1
        for number in range(width * query, width * (query + 1)):
            first, shared, length = first_segment[pairs[number]], 0.0, 1
            best = found[3 * number :]
            best[0], best[1], best[2] = MAX_TRIGGERS, first, 0
            for segment in range(first, first_segment[pairs[number] + 1]):
                length += segments[3 * segment + 1]
                tokens, word_of = _read(segments, table, segment)
                for at in range(len(tokens)):
                    word = word_of[tokens[at]]
                    if met[word] and met[word] != number + 1:
                        met[word] = number + 1
                        shared += idf[word]
                        for rank in range(MAX_TRIGGERS):
                            if rank < best[0] and word == triggers[MAX_TRIGGERS * query + rank]:
                                best[0], best[1], best[2] = rank, segment, at
            similarities[number] = shared / math.sqrt(length)
        for word in own:
            met[word] = 0
