"""Teaching pairs as a person reads them: the target beside its input, cut from the stored text in bulk."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, groups_of, sorted_order
from selfrep_sa.base.bulk import instances
from selfrep_sa.base.threads import stream_map, thread_map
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
    return list(map(TargetPlace, *_place_columns(index, documents)))


def _place_columns(index: Index, documents: I64) -> list[list[Any]]:
    """The fields of `TargetPlace`, each as a list."""
    files, records, ids, fields, turns = columns = np.full((len(TargetPlace._fields), len(documents)), None)
    for number, members in groups_of(index.document_starts.searchsorted(documents, "right") - 1):
        catalog, own = index.shards[number].catalog, documents[members] - index.document_starts[number]
        files[members], fields[members] = (np.array(names, object) for names in catalog.files_and_fields(own))
        records[members] = catalog.records[own]
        named, in_turns = catalog.ids.offsets[own + 1] > catalog.ids.offsets[own], catalog.turns[own] > 0
        ids[members[named]] = np.array(list(catalog.ids.take(own[named])), object)
        turns[members[in_turns]] = catalog.turns[own[in_turns]]
    return columns.tolist()


def teaching_pairs(pairs: TrainingPairs, ranked: Ranked, lengths: I64) -> list[TeachingPair]:
    """Spell out ranked pairs. `lengths` has the number of traced words for each."""
    read_target, read_input = pairs.targets.records.texts, pairs.everything.records.texts
    targets, starts = _excerpts(read_target, ranked.pair, ranked.target_token, lengths, _TARGET_WORDS)
    given = pairs.has_input[ranked.pair]
    documents = pairs.input_documents[ranked.segment[given]]
    trigger_lengths = (ranked.trigger[given] < MAX_TRIGGERS).astype(np.int64)
    inputs = iter(_excerpts(read_input, documents, ranked.token[given], trigger_lengths, _INPUT_WORDS)[0])
    sources = [next(inputs) if has_input else None for has_input in given.tolist()]
    return instances(
        TeachingPair,
        *_place_columns(pairs.targets, ranked.pair),
        starts,
        (start + len(target.match) for start, target in zip(starts, targets, strict=True)),
        np.where(given, ranked.lacks > 0, np.array(None)).tolist(),
        ((source and source.match) or None for source in sources),
        (ranked.same_context > 0).tolist(),
        targets,
        sources,
    )


def cut_words(texts: Texts, rows: I64, tokens: I64, lengths: I64) -> list[str]:
    """Spans of `lengths` words from `tokens` on, as the texts in `rows` have them."""

    def cut(first: int) -> Texts:
        part = slice(first, first + _SPANS_AT_ONCE)
        own, numbers = np.unique(rows[part], return_inverse=True)
        some = texts.take(own)
        edges, before = find_tokens(some, word_classes())
        starts = before[numbers] + tokens[part]
        spans = (edges[at].astype(np.int64) for at in (2 * starts, 2 * (starts + lengths[part]) - 1))
        return Texts(*gather_spans(some.data, *spans))

    return list(Texts.concatenate(thread_map(cut, range(0, len(rows), _SPANS_AT_ONCE))))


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

    # The threads handle only arrays, while this one makes the objects.
    excerpts, starts = [], []
    for text, table in stream_map(cut, range(0, spans.shape[1], _SPANS_AT_ONCE)):
        left, start, end, right, cut_left, cut_right, offsets = table.T.tolist()
        before = (
            "…" + text[a:b] if cut else text[a:b] for a, b, cut in zip(left, start, cut_left, strict=True)
        )
        after = (
            text[a:b] + "…" if cut else text[a:b] for a, b, cut in zip(end, right, cut_right, strict=True)
        )
        excerpts += instances(Excerpt, before, map(text.__getitem__, map(slice, start, end)), after)
        starts += offsets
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
