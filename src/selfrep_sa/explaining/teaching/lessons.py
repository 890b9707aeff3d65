"""From marked spans to lessons: which of their words the training data has, who taught them, and when."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, concatenated_ranges, first_of_each
from selfrep_sa.explaining.marking.unsupported_spans import Mark
from selfrep_sa.explaining.marking.word_kinds import is_function_word
from selfrep_sa.explaining.results import Lesson
from selfrep_sa.explaining.support import word_support
from selfrep_sa.explaining.teaching.excerpts import cut_words, teaching_pairs
from selfrep_sa.explaining.teaching.ranking import rank_pairs
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
from selfrep_sa.explaining.teaching.triggers import Queries, Triggers, WordOccurrences, find_triggers
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import look_up
from selfrep_sa.text.word_forms import stems
from selfrep_sa.views.wording import counted

T = TypeVar("T")

_SHORTEST_PART = 3
_LONGEST_TRACED = 64


def explain_phrase(pairs: TrainingPairs, phrase: str, inputs: Sequence[str], limit: int = 5) -> Lesson:
    """Explain a phrase that several outputs make up, from the inputs of those outputs.

    The lesson is that of the commonest first trigger, which is reported only if two of the inputs, and a
    fifth of them, have it: among many inputs some would get a trigger by chance.
    """
    given = Texts.of(inputs or [""])
    texts = Texts.of([phrase] * len(given))
    tokens = WORDS.tokenize(texts)
    length, supported = int(tokens.lengths[0]), word_support(tokens, given).supported
    # The words that most of the inputs lack are those that a teaching pair must lack too.
    missing = np.flatnonzero(supported.reshape(len(given), -1)[:, :length].mean(axis=0) <= 0.5)
    marks = [
        Mark(output, 0, len(phrase), start, length, 0.0, "phrase", (), (start + missing).tolist())
        for output, start in enumerate(tokens.offsets[:-1].tolist())
    ]
    lessons = teach(pairs, texts, tokens, given, marks, limit)
    votes = Counter(lesson.triggers[0].casefold() for lesson in lessons if lesson.triggers)
    for trigger, count in votes.most_common(1):
        if count >= min(max(2, len(given) / 5), len(given)):
            return next(each for each in lessons if each.triggers and each.triggers[0].casefold() == trigger)
    return teach(pairs, texts.slice(0, 1), tokens.slice(0, 1), Texts.of([""]), marks[:1], limit)[0]


def teach(
    pairs: TrainingPairs,
    outputs: Texts,
    tokens: Tokens,
    inputs: Texts,
    marks: Sequence[Mark],
    limit: int,
    own_pairs: I64 | None = None,
) -> list[Lesson]:
    """The lesson of each mark. `own_pairs` numbers outputs that are themselves training targets."""
    input_tokens = WORDS.tokenize(inputs)
    input_words = pairs.word_numbers(input_tokens.words)
    input_words[is_function_word(input_tokens.words)] = 0  # They would make poor triggers.
    queries = Queries(
        tokens.offsets,
        pairs.word_numbers(tokens.words)[tokens.ids],
        input_tokens.offsets,
        input_words[input_tokens.ids],
        np.full(len(tokens), -1) if own_pairs is None else own_pairs,
    )
    occurrences, owners, missing = _occurrences(pairs, tokens, marks)
    firsts = first_of_each(occurrences.group)
    holders = pairs.holders_of(
        Phrases(tokens.words, tokens.ids, occurrences.position[firsts], occurrences.length[firsts])
    )
    stem_of = look_up(pairs.stems[0], stems(tokens.words))
    found, lacks = find_triggers(
        pairs, queries, occurrences, holders, [stem_of[list(ids)] for ids in missing]
    )
    # A part speaks for its span only if it has a trigger and the whole, which comes first, has none.
    whole = np.diff(owners, prepend=-1) > 0
    order = np.lexsort((np.where(whole & (found.log_chance < 0), -np.inf, found.log_chance), owners))
    occurrences = WordOccurrences._make(column[order[whole]] for column in occurrences)
    found = Triggers._make(column[order[whole]] for column in found)

    ranked = rank_pairs(pairs, queries, occurrences, found.positions, holders, lacks, limit)
    origins = _split(
        teaching_pairs(pairs, ranked, occurrences.length[ranked.occurrence]), ranked.occurrence, len(marks)
    )
    rows = occurrences.output
    taught = cut_words(outputs, rows, occurrences.position - tokens.offsets[rows], occurrences.length)
    owners, positions = np.nonzero(found.positions >= 0)[0], found.positions[found.positions >= 0]
    words = cut_words(
        inputs, rows[owners], positions - input_tokens.offsets[rows[owners]], np.ones_like(owners)
    )
    counts = (column.tolist() for column in found[2:])
    lessons = map(Lesson, taught, _split(words, owners, len(marks)), origins, *counts, repeat(""))
    noun = "training" if own_pairs is None else "other training"
    return [
        lesson._replace(why=_why(lesson, length < mark.length, pairs.with_inputs > 0, noun))
        for lesson, mark, length in zip(lessons, marks, occurrences.length.tolist(), strict=True)
    ]


def _split(items: Sequence[T], owners: I64, count: int) -> list[tuple[T, ...]]:
    """The items of each of `count` owners, whose numbers ascend."""
    return [
        tuple(items[low:high]) for low, high in pairwise(owners.searchsorted(np.arange(count + 1)).tolist())
    ]


def _occurrences(
    pairs: TrainingPairs, tokens: Tokens, marks: Sequence[Mark]
) -> tuple[WordOccurrences, I64, list[tuple[int, ...]]]:
    """What to trace for each mark: all of it, or a phrase's longest known part; then each name in it.

    WordOccurrences are grouped by their words, and by which of those the input lacks. With them come the
    number of each one's mark, and the missing words of each group.
    """
    ids, known = tokens.ids.tolist(), _known_lengths(pairs, tokens, marks)
    groups: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = {}
    rows = []
    for number, mark in enumerate(marks):
        spans = [(mark.position, mark.position + mark.length)]
        if mark.position in known:
            start = max(range(*spans[0]), key=known.__getitem__)
            lacking = sum(start <= at < start + known[start] for at in mark.missing_positions)
            if known[start] >= _SHORTEST_PART and lacking >= 2:
                spans = [(start, start + known[start])]
        if mark.length > 1:
            spans += [(position, position + 1) for position in mark.key_positions]
        for start, stop in spans:
            words = tuple(ids[start:stop])
            missing = tuple(ids[at] for at in mark.missing_positions if start <= at < stop)
            group = groups.setdefault((words, missing or words), len(groups))
            rows.append((group, mark.output, start, stop - start, len(spans), number))
    *columns, owners = np.array(rows, np.int64).reshape(-1, 6).T.copy()
    return WordOccurrences(*columns), owners, [missing for _, missing in groups]


def _known_lengths(pairs: TrainingPairs, tokens: Tokens, marks: Sequence[Mark]) -> dict[int, int]:
    """For each position in a long phrase, how many of its words from there on some training target has."""
    long = [(m.position, m.length) for m in marks if m.kind == "phrase" and m.length > _SHORTEST_PART]
    positions, lengths = np.array(long, np.int64).reshape(-1, 2).T
    starts = concatenated_ranges(positions, lengths)
    rest = np.minimum(np.repeat(positions + lengths, lengths) - starts, _LONGEST_TRACED)
    known = pairs.targets.longest_prefixes(Phrases(tokens.words, tokens.ids, starts, rest).compacted())
    return dict(zip(starts.tolist(), known.tolist(), strict=True))


def _why(found: Lesson, part: bool, has_inputs: bool, noun: str) -> str:
    it = f"“{found.taught}”" if part else "it"
    if found.triggers:
        written = f"{it} is written" if part else "Written"
        same = counted(found.trigger_pairs, f"{noun} pair")
        share = f"of {found.trigger_inputs:,} with that word"
        return f"{written} when the input has “{found.triggers[0]}”: {same} do the same, {share}."
    if not found.targets:
        return f"The training data does not explain it: no {noun} target has it."
    targets = counted(found.targets, f"{noun} target has", f"{noun} targets have")
    if not has_inputs:
        return f"{targets} {it}. Without their inputs, a trigger cannot be found."
    if not found.teaching_pairs:
        return f"The training data does not explain it: {targets} {it}, but none makes it up."
    made_up = counted(found.teaching_pairs, f"{noun} pair makes", f"{noun} pairs make")
    return f"{made_up} {it} up too, but no word of the input stands out as a trigger."
