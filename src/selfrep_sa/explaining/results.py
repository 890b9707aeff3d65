"""What `explain` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.repetition.examples import Excerpt
from selfrep_sa.views.result import Result

SpanKind = Literal["name", "number", "phrase"]
Subject = Literal["outputs", "text", "training pairs"]

_NOTEBOOK_VIEW = "selfrep_sa.explaining.views.notebook"


@dataclass(frozen=True)
class TeachingPair:
    """A training pair whose target has the words of an unsupported span.

    Attributes:
        file: The file of the target.
        record: The number of its record, from 1.
        id: The record's id, if it has one.
        field: The field of the target.
        turn: The target's turn, in a conversation.
        start: Where the words start in the target, in characters.
        end: Where they end.
        unsupported: Whether the pair's own input lacks the words too. None if it has no input.
        trigger: The strongest of the span's triggers that the pair's input has, if any.
        same_context: Whether the target has the words amid the same words as the output.
        target: The target around the words.
        input: The input around the trigger, or else its start. None if the pair has no input.

    Example:
        >>> told = selfrep_sa.explain("data/explain/outputs.jsonl", train="data/explain/train.jsonl")
        >>> pair = told[0].unsupported[0].origins[0]
        >>> pair.target.match, pair.input.match, pair.unsupported
        ('Dunmere', 'Saltby', True)
    """

    file: str
    record: int
    id: str | None
    field: str
    turn: int | None
    start: int
    end: int
    unsupported: bool | None
    trigger: str | None
    same_context: bool
    target: Excerpt
    input: Excerpt | None


class Lesson(NamedTuple):
    """What the training data says about some unsupported words: the last fields of an `UnsupportedSpan`."""

    taught: str
    triggers: tuple[str, ...]
    origins: tuple[TeachingPair, ...]
    targets: int
    teaching_pairs: int
    trigger_pairs: int
    trigger_inputs: int
    why: str


@dataclass(frozen=True)
class UnsupportedSpan:
    """A name, number or phrase that an output has and its input lacks.

    The fields from `taught` on come from the training data. Without it they are empty or 0.

    Attributes:
        phrase: The span as the output has it.
        start: Where it starts in the output, in characters.
        end: Where it ends.
        kind: "name", "number" (which includes times) or "phrase".
        cause: The rank of its `Cause`, from 1, if it has one.
        taught: The words that were traced: the whole span, or the part of it that the training data explains.
        triggers: Words of the input that set them off, the strongest first.
        origins: The likeliest teaching pairs.
        targets: How many training targets have the words.
        teaching_pairs: How many of those have them although their own input does not.
        trigger_pairs: How many of the teaching pairs have the first trigger in their input.
        trigger_inputs: How many pairs of the whole training data have the first trigger in their input.
        why: All that in a sentence.

    Example:
        >>> told = selfrep_sa.explain(text="A Rolls-Royce was sold.", input="A Delahaye was sold.")
        >>> span = told[0].unsupported[0]
        >>> span.phrase, span.start, span.end, span.kind
        ('Rolls-Royce', 2, 13, 'name')
    """

    phrase: str
    start: int
    end: int
    kind: SpanKind
    cause: int | None
    taught: str
    triggers: tuple[str, ...]
    origins: tuple[TeachingPair, ...]
    targets: int
    teaching_pairs: int
    trigger_pairs: int
    trigger_inputs: int
    why: str


@dataclass(frozen=True)
class ExplainedOutput(Result):
    """One output, or one training target, with its unsupported spans.

    Attributes:
        record: The number of its record, from 1.
        id: The record's id, if it has one.
        risk: About the number of made-up names and numbers, and up to 0.3 for rewording. It only ranks.
        unsupported: The spans, in the order of the text.
        text: The output.
        file: The file that it was read from.
        field: The field that it was read from.
        turn: Its turn, in a conversation.
        judged: False if its input is blank, or is a prompt that asks for new words. Nothing is marked then.

    Example:
        >>> selfrep_sa.explain(text="Six men left Oslo.", input="6 men left Bergen.")[0].risk
        1.08
    """

    notebook_view: ClassVar[str] = _NOTEBOOK_VIEW

    record: int
    id: str | None
    risk: float
    unsupported: tuple[UnsupportedSpan, ...]
    text: str
    file: str
    field: str
    turn: int | None
    judged: bool


@dataclass(frozen=True)
class Cause:
    """Errors with one cause: the same words, set off by the same trigger or by none.

    Attributes:
        rank: Its place among the causes, from 1. The commonest come first, and a trigger counts tenfold.
        phrase: The words, as the riskiest output has them.
        trigger: The word of the inputs that sets them off, if there is one.
        outputs: How many outputs have the error.
        records: Their record numbers, the riskiest first.
        why: The explanation in a sentence. It is empty without training data.

    Example:
        >>> told = selfrep_sa.explain("data/explain/outputs.jsonl", train="data/explain/train.jsonl")
        >>> told.causes[0].phrase, told.causes[0].trigger, told.causes[0].outputs
        ('Dunmere', 'Saltby', 3)
    """

    rank: int
    phrase: str
    trigger: str | None
    outputs: int
    records: tuple[int, ...]
    why: str


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """Outputs with their unsupported spans, the riskiest first. Index or iterate it to get the outputs.

    `to_dict()` gives what `report.json` holds; `--json` prints only its `outputs`.

    Attributes:
        subject: What was judged: "outputs", one "text", or the "training pairs" themselves.
        outputs: Every output, the riskiest first.
        causes: Errors that have a trigger or that recur, grouped and counted.
        inputs: The inputs of the riskiest outputs, in the same order. At most 1,000 are kept.
        training_pairs: The number of training targets that were searched, or None without training data.
        notes: What a reader must know to judge the result, in sentences.
        read: How the outputs, and then each training corpus, were read.
        source: The absolute paths and the reading options, with which the files can be opened again.
        kind: Always "explanation", so that a saved result can be told from others.

    Example:
        >>> told = selfrep_sa.explain("data/explain/outputs.jsonl")
        >>> [span.phrase for span in told[0].unsupported]
        ['Dunmere']
    """

    notebook_view: ClassVar[str] = _NOTEBOOK_VIEW

    subject: Subject
    outputs: tuple[ExplainedOutput, ...]
    causes: tuple[Cause, ...]
    inputs: tuple[str, ...] = ()
    training_pairs: int | None = None
    notes: tuple[str, ...] = ()
    read: tuple[WhatWasRead, ...] = ()
    source: dict[str, Any] = field(default_factory=dict, hash=False)
    kind: str = "explanation"

    def __len__(self) -> int:
        return len(self.outputs)

    def __iter__(self) -> Iterator[ExplainedOutput]:
        return iter(self.outputs)

    def __getitem__(self, rank: int) -> ExplainedOutput:
        return self.outputs[rank]

    def __repr__(self) -> str:
        marked = sum(bool(output.unsupported) for output in self.outputs)
        return (
            f"<Explanation: {marked:,} of {len(self):,} with unsupported spans, {len(self.causes):,} causes>"
        )
