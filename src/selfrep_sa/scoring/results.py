"""What scoring gives: the figures of a set of summaries, and those of each summary."""

from __future__ import annotations

from dataclasses import dataclass, field

from selfrep_sa.base.arrays import F64, I64
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.scoring.size_matching import SampledScore
from selfrep_sa.views.result import NOT_IN_JSON, Result


@dataclass(frozen=True, eq=False)
class PerSummary:
    """Parallel arrays with one entry for each summary that is not blank, by the score's `tokenizer`.

    Attributes:
        record: The number of its record, from 1.
        length: Its length in tokens.
        repetition: The paper's Equation 1.
        longest_repeat: The length in tokens of its longest phrase that another has; 0 if that is under `n`.
    """

    record: I64
    length: I64
    repetition: F64
    longest_repeat: I64


@dataclass(frozen=True)
class Score(Result):
    """How much one set of summaries repeats itself.

    Attributes:
        name: The set's name, or the value that a group shares.
        documents: The number of summaries that are not blank.
        blank_documents: The number of blank ones, which are left out.
        holders: The number of different inputs or conversations that the summaries belong to.
        with_repeat: How many summaries share an n-gram with a summary of another input.
        score: Their share, with the `paper` tokenizer, which splits at white space.
        score_words: The same share with the `words` tokenizer.
        mean_repetition: The mean of the paper's Equation 1.
        mean_length: The mean length in `paper` tokens.
        mean_repetition_words: The mean of Equation 1 with the `words` tokenizer.
        mean_length_words: The mean length in `words` tokens.
        tokenizer: Whose figures to lead with: "paper", or "words" for scripts without spaces.
        loops: The share of summaries that repeat a run of 8 words within themselves.
        novelty: The percentages of 1- to 4-grams that the input lacks, if there are inputs.
        diversity: The `diversity` package's self-repetition score, if it was asked for.
        matched: The score at the size of the smallest set, when sets of different sizes are compared.
        signature: The settings that the figures depend on.
        read: Which files and fields were read, and what was left out.
        per_summary: The figures of each summary. `to_pandas()` gives them as a table.
        by: The field that `groups` are formed by.
        groups: A score for each value of that field, from the summaries of that group alone.

    Example:
        >>> scored = selfrep_sa.score(["The bridge will stay shut today.", "The bridge will stay open."])
        >>> scored.score, scored.mean_length
        (1.0, 5.5)
    """

    notebook_view = "selfrep_sa.scoring.views.notebook"

    name: str
    documents: int
    blank_documents: int
    holders: int
    with_repeat: int
    score: float
    score_words: float
    mean_repetition: float
    mean_length: float
    mean_repetition_words: float
    mean_length_words: float
    tokenizer: str
    loops: float
    novelty: tuple[float | None, ...] | None
    diversity: float | None
    matched: SampledScore | None
    signature: str
    read: WhatWasRead = field(compare=False)
    per_summary: PerSummary = field(repr=False, compare=False, metadata=NOT_IN_JSON)
    by: str | None = None
    groups: tuple[Score, ...] = ()

    @property
    def headline(self) -> float:
        """`score`, or `score_words` where the `paper` tokenizer cannot apply."""
        return self.score if self.tokenizer == "paper" else self.score_words
