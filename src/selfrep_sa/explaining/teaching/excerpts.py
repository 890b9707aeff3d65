"""Teaching pairs as a person reads them: the target beside its input, cut from the stored text in bulk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, groups_of, sorted_order
from selfrep_sa.base.threads import thread_map
from selfrep_sa.explaining.marking.output_words import character_offsets
from selfrep_sa.explaining.results import TeachingPair
from selfrep_sa.explaining.teaching.ranking import Ranked
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
from selfrep_sa.explaining.teaching.triggers import MAX_TRIGGERS
from selfrep_sa.index.index import Index
from selfrep_sa.repetition.examples import Excerpt
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.boundaries import find_tokens, word_classes

_TARGET_WORDS, _INPUT_WORDS = 25, 12
_SPANS_AT_ONCE = 512


class TargetPlace(NamedTuple):
    """Where a document is, in its user's terms."""

    file: str
    record: int
    id: str | None
    field: str
    turn: int | None


def places_of(index: Index, documents: I64) -> list[TargetPlace]:
    places: list[TargetPlace] = [TargetPlace("", 0, None, "", None)] * len(documents)
    for number, members in groups_of(index.document_starts.searchsorted(documents, "right") - 1):
        catalog, own = index.shards[number].catalog, documents[members] - index.document_starts[number]
        columns = (
            column[own].tolist() for column in (catalog.origin_numbers, catalog.records, catalog.turns)
        )
        for member, id, origin, record, turn in zip(
            members.tolist(), catalog.ids.take(own), *columns, strict=True
        ):
            _, file, field = catalog.origins[origin]
            places[member] = TargetPlace(file, record, id or None, field, turn or None)
    return places


def teaching_pairs(pairs: TrainingPairs, ranked: Ranked, lengths: I64) -> list[TeachingPair]:
    """Spell out ranked pairs. `lengths` has the number of traced words for each."""
    read_target, read_input = pairs.targets.records.texts, pairs.everything.records.texts
    targets, starts = _excerpts(read_target, ranked.pair, ranked.target_token, lengths, _TARGET_WORDS)
    given = pairs.has_input[ranked.pair]
    documents = pairs.input_documents[ranked.segment[given]]
    trigger_lengths = (ranked.trigger[given] < MAX_TRIGGERS).astype(np.int64)
    inputs = iter(_excerpts(read_input, documents, ranked.token[given], trigger_lengths, _INPUT_WORDS)[0])
    flags = np.column_stack([given, ranked.lacks, ranked.same_context]).astype(np.bool_).tolist()
    found = []
    for where, target, start, (has_input, lacks, same) in zip(
        places_of(pairs.targets, ranked.pair), targets, starts, flags, strict=True
    ):
        source, unsupported = (next(inputs), lacks) if has_input else (None, None)
        trigger, end = source.match if source and source.match else None, start + len(target.match)
        found.append(TeachingPair(*where, start, end, unsupported, trigger, same, target, source))
    return found


def cut_words(texts: Texts, rows: I64, tokens: I64, lengths: I64) -> list[str]:
    """Spans of `lengths` words from `tokens` on, as the texts in `rows` have them."""
    return [excerpt.match for excerpt in _excerpts(texts.take, rows, tokens, lengths, 0)[0]]


def _excerpts(
    read: Callable[[I64], Texts], documents: I64, tokens: I64, lengths: I64, context: int
) -> tuple[list[Excerpt], list[int]]:
    """Spans of `lengths` from `tokens` on, amid `context` words, and the character at which each starts."""
    order = sorted_order(documents, tokens, lengths)
    spans = np.stack([documents, tokens, lengths])[:, order]
    is_new = np.diff(spans, prepend=-1).any(axis=0)
    spans, numbers = spans[:, is_new], np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1

    def cut(first: int) -> tuple[str, I64]:
        documents, tokens, lengths = spans[:, first : first + _SPANS_AT_ONCE]
        own, rows = np.unique(documents, return_inverse=True)
        return _windows(read(own), rows, tokens, lengths, context)

    # Only arrays are handled on the threads, since making objects there would keep the others waiting.
    excerpts, starts = [], []
    for text, table in thread_map(cut, range(0, spans.shape[1], _SPANS_AT_ONCE)):
        for left, start, end, right, cut_left, cut_right, offset in table.tolist():
            excerpts.append(
                Excerpt("…" * cut_left + text[left:start], text[start:end], text[end:right] + "…" * cut_right)
            )
            starts.append(offset)
    return [excerpts[k] for k in numbers.tolist()], [starts[k] for k in numbers.tolist()]


def _windows(texts: Texts, rows: I64, tokens: I64, lengths: I64, context: int) -> tuple[str, I64]:
    """The spans with their context, end to end, and a row of numbers for each.

    A row has the character offsets of the window's start, the span's start and end, and the window's end;
    whether the window leaves out text on the left and on the right; and the span's start in its own text.
    """
    edges, before = find_tokens(texts, word_classes())
    edges = np.append(edges, np.zeros(2, edges.dtype))
    first, stop = before[rows] + tokens, before[rows] + tokens + lengths
    # With nothing to mark, the excerpt is the start of the text, and as long as the others.
    low, high = first - context, stop + np.where(lengths, context, 2 * context)
    cut_left, cut_right = low > before[rows], high < before[rows + 1]
    left = np.where(cut_left, edges.take(2 * low, mode="clip"), texts.offsets[rows])
    right = np.where(cut_right, edges.take(2 * high - 1, mode="clip"), texts.offsets[rows + 1])
    start, end = (np.where(lengths, edges.take(at, mode="clip"), left) for at in (2 * first, 2 * stop - 1))
    data, offsets = gather_spans(texts.data, left, right)
    inside = character_offsets(data, np.stack([left, start, end, right]) - left + offsets[:-1])
    own_start, span_start = character_offsets(texts.data, np.stack([texts.offsets[rows], start]))
    return decode(data), np.column_stack([*inside, cut_left, cut_right, span_start - own_start])
