"""From marked spans to lessons: which of their words the training data has, who taught them, and when."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, U32
from selfrep_sa.base.threads import thread_count, thread_map
from selfrep_sa.explaining.marking.unsupported_spans import Mark
from selfrep_sa.explaining.marking.word_kinds import is_function_word
from selfrep_sa.explaining.results import Lesson
from selfrep_sa.explaining.support import word_support
from selfrep_sa.explaining.teaching.attribution import Attributor, Occurrence, Queries
from selfrep_sa.explaining.teaching.excerpts import cut_words, teaching_pairs
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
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
    candidates = _candidates(pairs, tokens, marks)
    _find_triggers(pairs, tokens, queries, marks, candidates)
    # A part speaks for its span only if it has a trigger and the whole has none.
    chosen = [own[0] if own[0].trigger_positions else min(own, key=_log_chance) for own in candidates]
    groups = defaultdict(list)
    for occurrence in chosen:
        if occurrence.targets and limit:
            groups[id(occurrence.lacks)].append(occurrence)
    _share_out(pairs, queries, list(groups.values()), lambda worker, group: worker.rank_pairs(group, limit))

    rows, positions, lengths = (
        np.array([(c.output, c.position, c.length) for c in chosen], np.int64).reshape(-1, 3).T
    )
    taught = cut_words(outputs, rows, positions - tokens.offsets[rows], lengths)
    rows = np.repeat(rows, [len(each.trigger_positions) for each in chosen])
    positions = np.array([position for each in chosen for position in each.trigger_positions], np.int64)
    triggers = iter(cut_words(inputs, rows, positions - input_tokens.offsets[rows], np.ones_like(rows)))
    ranked = [pair for each in chosen for pair in each.ranked]
    origins = iter(teaching_pairs(pairs, ranked, [each.length for each in chosen for _ in each.ranked]))
    lessons, noun = [], "training" if own_pairs is None else "other training"
    for mark, each, words in zip(marks, chosen, taught, strict=True):
        own_triggers = tuple(islice(triggers, len(each.trigger_positions)))
        why = _why(
            each, own_triggers, words if each.length < mark.length else None, pairs.with_inputs > 0, noun
        )
        counts = each.targets, each.teaching_pairs, each.trigger_pairs, each.trigger_inputs
        lessons.append(Lesson(words, own_triggers, tuple(islice(origins, len(each.ranked))), *counts, why))
    return lessons


def _log_chance(occurrence: Occurrence) -> float:
    return occurrence.log_chance


def _candidates(pairs: TrainingPairs, tokens: Tokens, marks: Sequence[Mark]) -> list[list[Occurrence]]:
    """What to trace for each mark: all of it, or a phrase's longest known part; then each name in it."""
    long = [mark for mark in marks if mark.kind == "phrase" and mark.length > _SHORTEST_PART]
    starts = np.array(
        [at for mark in long for at in range(mark.position, mark.position + mark.length)], np.int64
    )
    stops = np.repeat(np.array([m.position + m.length for m in long], np.int64), [m.length for m in long])
    suffixes = Phrases(tokens.words, tokens.ids, starts, np.minimum(stops - starts, _LONGEST_TRACED))
    known = dict(
        zip(starts.tolist(), pairs.targets.longest_prefixes(suffixes.compacted()).tolist(), strict=True)
    )
    candidates = []
    for mark in marks:
        spans = [(mark.position, mark.length)]
        if mark.position in known:
            start = max(range(mark.position, mark.position + mark.length), key=known.__getitem__)
            missing = sum(start <= at < start + known[start] for at in mark.missing_positions)
            if known[start] >= _SHORTEST_PART and missing >= 2:
                spans = [(start, known[start])]
        if mark.length > 1 and mark.kind != "number":
            spans += [(position, 1) for position in mark.key_positions]
        candidates.append([Occurrence(mark.output, start, length, len(spans)) for start, length in spans])
    return candidates


def _find_triggers(
    pairs: TrainingPairs,
    tokens: Tokens,
    queries: Queries,
    marks: Sequence[Mark],
    candidates: Sequence[Sequence[Occurrence]],
) -> None:
    """Group the occurrences by their words, and by which of those the input lacks; then test each group."""
    ids = tokens.ids.tolist()
    groups: dict[tuple[tuple[int, ...], tuple[int, ...]], list[Occurrence]] = defaultdict(list)
    for mark, own in zip(marks, candidates, strict=True):
        for each in own:
            start, stop = each.position, each.position + each.length
            words = tuple(ids[start:stop])
            missing = tuple(ids[at] for at in mark.missing_positions if start <= at < stop)
            groups[words, missing or words].append(each)
    spans = np.array([(group[0].position, group[0].length) for group in groups.values()], np.int64).reshape(
        -1, 2
    )
    holders = pairs.holders_of(Phrases(tokens.words, tokens.ids, *spans.T.copy()))
    stem_of: U32 = look_up(pairs.stems[0], stems(tokens.words))
    work = [
        (group, own, stem_of[list(missing)])
        for ((_, missing), group), own in zip(groups.items(), holders, strict=True)
        if len(own.pairs)
    ]
    _share_out(pairs, queries, work, lambda worker, item: worker.find_triggers(*item))


def _share_out(
    pairs: TrainingPairs, queries: Queries, items: list[T], work: Callable[[Attributor, T], None]
) -> None:
    """Each thread has its own scratch arrays, and takes the next item whenever it is free."""
    workers = [Attributor(pairs, queries) for _ in range(min(thread_count(), len(items)))]
    remaining = iter(items)

    def run(worker: Attributor) -> None:
        for item in remaining:
            work(worker, item)

    thread_map(run, workers)


def _why(found: Occurrence, triggers: Sequence[str], part: str | None, has_inputs: bool, noun: str) -> str:
    it = f"“{part}”" if part else "it"
    if triggers:
        written = f"{it} is written" if part else "Written"
        same = counted(found.trigger_pairs, f"{noun} pair")
        share = f"of {found.trigger_inputs:,} with that word"
        return f"{written} when the input has “{triggers[0]}”: {same} do the same, {share}."
    if not found.targets:
        return f"The training data does not explain it: no {noun} target has it."
    targets = counted(found.targets, f"{noun} target has", f"{noun} targets have")
    if not has_inputs:
        return f"{targets} {it}. Without their inputs, a trigger cannot be found."
    if not found.teaching_pairs:
        return f"The training data does not explain it: {targets} {it}, but none makes it up."
    made_up = counted(found.teaching_pairs, f"{noun} pair makes", f"{noun} pairs make")
    return f"{made_up} {it} up too, but no word of the input stands out as a trigger."
