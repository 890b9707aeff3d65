"""From marked spans to lessons: which of their words the training data has, who taught them, and when."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from operator import mul
from typing import TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, concatenated_ranges, first_of_each, offsets_of
from selfrep_sa.base.threads import in_background
from selfrep_sa.explaining.marking.unsupported_spans import PHRASE, MarkedOutputs, Marks
from selfrep_sa.explaining.marking.word_kinds import is_function_word
from selfrep_sa.explaining.results import Lesson, TeachingPair
from selfrep_sa.explaining.support import word_support
from selfrep_sa.explaining.teaching.excerpts import cut_words, teaching_pairs
from selfrep_sa.explaining.teaching.ranking import rank_pairs
from selfrep_sa.explaining.teaching.traced_words import words_to_trace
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


def explain_phrase(pairs: TrainingPairs, phrase: str, inputs: Sequence[str], limit: int = 5) -> Lesson:
    """Explain a phrase that several outputs make up, from the inputs of those outputs.

    The lesson is that of the commonest first trigger, which is reported only if two of the inputs, and a
    fifth of them, have it: among many inputs some would get a trigger by chance.
    """
    given = Texts.of(inputs or [""])
    lessons = teach(pairs, _as_marked(phrase, given, len(given)), given, limit)
    votes = Counter(lesson.triggers[0].casefold() for lesson in lessons if lesson.triggers)
    for trigger, count in votes.most_common(1):
        if count >= min(max(2, len(given) / 5), len(given)):
            return next(each for each in lessons if each.triggers and each.triggers[0].casefold() == trigger)
    return teach(pairs, _as_marked(phrase, given, 1), Texts.of([""]), limit)[0]


def _as_marked(phrase: str, inputs: Texts, copies: int) -> MarkedOutputs:
    """Copies of the phrase as outputs. Its missing words are those that most of the inputs lack."""
    texts = Texts.of([phrase] * len(inputs))
    tokens = WORDS.tokenize(texts)
    missing = word_support(tokens, inputs).supported.reshape(len(inputs), -1).mean(axis=0) <= 0.5
    texts, tokens, missing = texts.slice(0, copies), tokens.slice(0, copies), np.tile(missing, copies)
    start, end, kind = (np.full(copies, value) for value in (0, len(phrase), PHRASE))
    marks = Marks(np.arange(copies), start, end, tokens.offsets[:-1], tokens.lengths, kind)
    return MarkedOutputs(texts, tokens, marks, missing, np.zeros_like(missing))


def teach(
    pairs: TrainingPairs, marked: MarkedOutputs, inputs: Texts, limit: int, own_pairs: I64 | None = None
) -> list[Lesson]:
    """The lesson of each mark. `own_pairs` numbers outputs that are themselves training targets."""
    tokens, count = marked.tokens, len(marked.marks.output)
    with in_background() as run_later:
        encoded = run_later(partial(_queries, pairs, tokens, inputs, own_pairs))
        occurrences, owners, missing = words_to_trace(marked, pairs.targets)
        firsts = first_of_each(occurrences.group)
        holders = pairs.holders_of(
            Phrases(tokens.words, tokens.ids, occurrences.position[firsts], occurrences.length[firsts])
        )
        stem_of = look_up(pairs.stems[0], stems(tokens.words))
    queries, wanted = encoded(), stem_of[missing.ids[concatenated_ranges(missing.starts, missing.lengths)]]
    found, lacks = find_triggers(pairs, queries, occurrences, holders, offsets_of(missing.lengths), wanted)
    # A part speaks for its span only if it has a trigger and the whole, which comes first, has none.
    whole = np.diff(owners, prepend=-1) > 0
    order = np.lexsort((np.where(whole & (found.log_chance < 0), -np.inf, found.log_chance), owners))
    occurrences = WordOccurrences._make(column[order[whole]] for column in occurrences)
    found = Triggers._make(column[order[whole]] for column in found)

    def origins() -> list[tuple[TeachingPair, ...]]:
        ranked = rank_pairs(pairs, queries, occurrences, found.positions, holders, lacks, limit)
        listed = teaching_pairs(pairs, ranked, occurrences.length[ranked.occurrence])
        return _split(listed, ranked.occurrence, count)

    # Ranking runs in kernels, and the wording meanwhile in Python.
    with in_background() as run_later:
        ranked_origins = run_later(origins)
        taught, triggers = _spelled(marked, inputs, queries, occurrences, found)
        counts = [column.tolist() for column in found[2:]]
        parts = map(mul, taught, (occurrences.length < marked.marks.length).tolist())
        noun = "training" if own_pairs is None else "other training"
        sentences = list(map(cache(partial(_why, noun, pairs.with_inputs > 0)), parts, triggers, *counts))
    return list(map(Lesson, taught, triggers, ranked_origins(), *counts, sentences))


def _queries(pairs: TrainingPairs, outputs: Tokens, inputs: Texts, own_pairs: I64 | None) -> Queries:
    input_tokens = WORDS.tokenize(inputs) if own_pairs is None else pairs.input_tokens(own_pairs)
    input_words = pairs.word_numbers(input_tokens.words)
    input_words[is_function_word(input_tokens.words)] = 0  # They would make poor triggers.
    return Queries(
        outputs.offsets,
        outputs.renumbered(pairs.word_numbers(outputs.words)),
        input_tokens.offsets,
        input_tokens.renumbered(input_words),
        np.full(len(outputs), -1) if own_pairs is None else own_pairs,
    )


def _spelled(
    marked: MarkedOutputs, inputs: Texts, queries: Queries, occurrences: WordOccurrences, found: Triggers
) -> tuple[list[str], list[tuple[str, ...]]]:
    """For each occurrence, its words as the output has them, and its triggers as the input does."""
    rows = occurrences.output
    starts = occurrences.position - queries.output_offsets[rows]
    taught = cut_words(marked.texts, rows, starts, occurrences.length)
    owners, positions = np.nonzero(found.positions >= 0)[0], found.positions[found.positions >= 0]
    words = cut_words(
        inputs, rows[owners], positions - queries.input_offsets[rows[owners]], np.ones_like(owners)
    )
    return taught, _split(words, owners, len(rows))


def _split(items: Sequence[T], owners: I64, count: int) -> list[tuple[T, ...]]:
    """The items of each of `count` owners, whose numbers ascend."""
    return [
        tuple(items[low:high]) for low, high in pairwise(owners.searchsorted(np.arange(count + 1)).tolist())
    ]


def _why(
    noun: str,
    has_inputs: bool,
    part: str,
    triggers: tuple[str, ...],
    targets: int,
    teaching: int,
    trigger_pairs: int,
    trigger_inputs: int,
) -> str:
    """A lesson as a sentence. `part` is the words that were traced, unless they are the whole span."""
    it = f"“{part}”" if part else "it"
    if triggers:
        written = f"{it} is written" if part else "Written"
        same, share = counted(trigger_pairs, f"{noun} pair"), f"of {trigger_inputs:,} with that word"
        return f"{written} when the input has “{triggers[0]}”: {same} do the same, {share}."
    if not targets:
        return f"The training data does not explain it: no {noun} target has it."
    holders = counted(targets, f"{noun} target has", f"{noun} targets have")
    if not has_inputs:
        return f"{holders} {it}. Without their inputs, a trigger cannot be found."
    if not teaching:
        return f"The training data does not explain it: {holders} {it}, but none makes it up."
    made_up = counted(teaching, f"{noun} pair makes", f"{noun} pairs make")
    return f"{made_up} {it} up too, but no word of the input stands out as a trigger."
