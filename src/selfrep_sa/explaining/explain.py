"""Which words of each output were made up, which training pairs taught them, and what sets them off."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, budget_slices, offsets_of
from selfrep_sa.base.bulk import collector_paused
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.base.threads import in_background
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions, check_options, for_other_files
from selfrep_sa.corpus.sources import Corpus, absolute_arguments
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.explaining.causes import Drafts, with_causes
from selfrep_sa.explaining.marking.unsupported_spans import Marking
from selfrep_sa.explaining.results import Explanation, Lesson, Subject
from selfrep_sa.explaining.teaching.excerpts import TargetPlace, places_of
from selfrep_sa.explaining.teaching.lessons import teach
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, existing_index, load_corpora, several
from selfrep_sa.text.texts import Texts
from selfrep_sa.views.wording import counted

DEFAULT_LIMIT = 5
MAX_INPUTS_KEPT = 1000
_TOKENS_AT_ONCE = 50_000_000
_NAME_THE_INPUTS = (
    "name their field with --input-field, or give parallel files as --train input=FILE target=FILE"
)


@collector_paused()
def explain(
    outputs: Corpus | None = None,
    train: Indexable | Iterable[Indexable] | None = None,
    *,
    inputs: Corpus | None = None,
    text: str | None = None,
    input: str | None = None,
    limit: int = DEFAULT_LIMIT,
    **reading: Unpack[ReadOptions],
) -> Explanation:
    """Mark what outputs say and their inputs do not, and find the training pairs that taught it.

    Give `outputs`, or one `text` with its `input`. With neither, the pairs of `train` are themselves ranked
    by what their targets make up; they get triggers and causes, but no `origins`.

    Args:
        outputs: A model's outputs: a file, a folder or data in memory.
        train: The training data: one corpus or a list, each files, data in memory or an index. To explain
            texts one at a time, open an `Index` once and pass it: only the first call reads all of it.
        inputs: The inputs of `outputs`, in the same order, if they have no input field.
        text: One output.
        input: What `text` was written from.
        limit: The most teaching pairs to list for a span.
        **reading: How to read the files, as in `ReadOptions`.

    Returns:
        The outputs, riskiest first, and their errors grouped by cause.

    Raises:
        InputError: If there is nothing to explain, the inputs are missing, or a file cannot be read.

    Example:
        >>> told = selfrep_sa.explain("data/explain/outputs.jsonl", train="data/explain/train.jsonl")
        >>> span = told[0].unsupported[0]
        >>> span.phrase, span.triggers
        ('Dunmere', ('Saltby',))
    """
    check_options(reading)
    require_count("limit", limit)
    _check_arguments(outputs, train, inputs, text, input)
    read: list[WhatWasRead] = []
    subject: Subject = "outputs" if outputs is not None else "training pairs" if text is None else "text"
    if outputs is not None:
        texts, sources, places, read = _read_outputs(outputs, inputs, reading)
    else:
        texts, sources = Texts.of([text or ""]), Texts.of([input or ""])
        places = [TargetPlace("", 1, None, "", None)]
    with in_background() as run_later:
        marking = None if subject == "training pairs" else run_later(partial(Marking, texts, sources))
        of_train = reading if outputs is None else for_other_files(reading)
        indexes = load_corpora(train, of_train, searched=("target", "text"))  # Inputs are only scanned.
        pairs = TrainingPairs.of(indexes) if indexes else None
        if marking is None:
            progress.notes.info("No outputs were given, so the training pairs themselves are ranked.")
            numbers, judged = _judge_training_pairs(pairs)
        else:
            with progress.task("Explaining"):
                judged = _judge(marking(), places, pairs, limit)
    order = np.argsort(-judged.risks, kind="stable")
    kept = order[:MAX_INPUTS_KEPT]
    kept_inputs = (
        pairs.input_texts(numbers[kept]) if pairs and subject == "training pairs" else sources.take(kept)
    )
    ranked, causes = with_causes(judged, order)
    return Explanation(
        subject,
        ranked,
        causes,
        tuple(kept_inputs),
        None if pairs is None else int(np.count_nonzero(~pairs.rejected)),
        tuple(_notes(judged, pairs)),
        (*read, *(index.read for index in indexes)),
        {"outputs": _paths(outputs), "inputs": _paths(inputs), "train": _paths(train), "reading": reading},
    )


def _check_arguments(outputs: Any, train: Any, inputs: Any, text: str | None, input: str | None) -> None:
    if outputs is not None and text is not None:
        raise InputError("give a file of outputs or one --text, not both")
    if outputs is None and text is None and train is None:
        raise InputError("give OUTPUTS, or --text with --input, or --train alone to rank its own pairs")
    if text is not None and not (input or "").strip():
        raise InputError("--text needs --input, the text that it was written from")
    if input is not None and text is None:
        raise InputError("--input goes with --text; for a file of inputs, use --inputs")
    if inputs is not None and outputs is None:
        raise InputError("--inputs goes with a file of outputs; for one --text, use --input")
    if outputs is not None and (index := existing_index(outputs)):
        raise InputError(f"{index.name} is an index; to rank its pairs, give it as --train alone")


def _read_outputs(
    outputs: Corpus, inputs: Corpus | None, reading: ReadOptions
) -> tuple[Texts, Texts, list[TargetPlace], list[WhatWasRead]]:
    # Outputs are judged one by one, so it does not matter which of them share an input.
    summaries = read_summaries(outputs, inputs=inputs, reading={"input_id": NO_FIELD, **reading})
    documents = summaries.documents
    if not len(documents):
        raise InputError(f"{documents.file} has no outputs")
    if summaries.inputs is None:
        raise InputError(
            f"{documents.file} has no inputs, and an output is judged against its own input; "
            "give --inputs FILE, or name their field with --input-field"
        )
    ids = documents.ids or [""] * len(documents)
    turns = [0] * len(documents) if documents.turns is None else documents.turns.tolist()
    places = [
        TargetPlace(documents.file, record, id or None, documents.field, turn or None)
        for record, id, turn in zip(documents.records.tolist(), ids, turns, strict=True)
    ]
    return documents.texts, summaries.inputs, places, [summaries.read]


def _judge_training_pairs(pairs: TrainingPairs | None) -> tuple[I64, Drafts]:
    """The numbers of the pairs that have inputs, and those pairs as outputs, judged a part at a time."""
    if pairs is None or not pairs.with_inputs:
        raise InputError(f"the training data has no inputs to judge its targets against; {_NAME_THE_INPUTS}")
    numbers = np.flatnonzero(pairs.has_input)
    parts = []
    with progress.task("Judging the training pairs", len(numbers)) as advance:
        for part in budget_slices(offsets_of(pairs.input_lengths[numbers]), _TOKENS_AT_ONCE):
            own = numbers[part]
            marking = Marking(pairs.targets.records.texts(own), pairs.input_texts(own))
            parts.append(_judge(marking, places_of(pairs.targets, own), pairs, 0, own))
            advance(len(own))
    return numbers, Drafts.concatenate(parts)


def _judge(
    marking: Marking,
    places: list[TargetPlace],
    pairs: TrainingPairs | None,
    limit: int,
    own_pairs: I64 | None = None,
) -> Drafts:
    marked = marking.finish(pairs.targets if pairs else None)
    marks, spelled = marked.marks, list(marking.outputs)
    if pairs:
        lessons = teach(pairs, marked, marking.inputs, limit, own_pairs)
    else:
        spans = np.column_stack([marks.output, marks.start, marks.end]).tolist()
        lessons = [Lesson(spelled[row][start:end], (), (), 0, 0, 0, 0, "") for row, start, end in spans]
    return Drafts(places, spelled, marked.risks, ~marked.open_ended, marks, lessons, marked.draws_on_inputs)


def _notes(judged: Drafts, pairs: TrainingPairs | None) -> Iterator[str]:
    skipped = sum(bool(judged.texts[row].strip()) for row in np.flatnonzero(~judged.judged).tolist())
    if not judged.draws_on_inputs:
        yield (
            "These texts take few of their words from their inputs. The task is open-ended, where a new word "
            "is no sign of an error, or else the inputs are out of step with them."
        )
    if skipped:
        yield (
            f"{counted(skipped, 'text was', 'texts were')} not judged: the input is blank, or is a short "
            "prompt that calls for new words."
        )
    if pairs and not pairs.with_inputs:
        yield (
            "The training data has no inputs, so its targets were searched but no trigger can be found. "
            f"If it has some, {_NAME_THE_INPUTS}."
        )


def _paths(given: object) -> list[str]:
    """The absolute paths among what was given. Data in memory has none."""
    named = (
        item.stored_at[0] if isinstance(item, Index) and item.stored_at else item for item in several(given)
    )
    return [path for item in named for path in absolute_arguments(item)]
