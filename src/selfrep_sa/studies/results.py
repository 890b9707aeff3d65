"""What a study returns."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.scoring.scores import Score
from selfrep_sa.studies.equal_size import AtEqualSize
from selfrep_sa.studies.planning import Levels
from selfrep_sa.studies.regression import Regression
from selfrep_sa.studies.regression_rows import FACTORS
from selfrep_sa.studies.sample_phrases import LeadingPhrase
from selfrep_sa.views.result import Result


@dataclass(frozen=True)
class DatasetSize:
    """The records with text in each split of a dataset. A split that the study does not name is None.

    Attributes:
        name: The dataset.
        train: Its training records.
        validation: Its validation records.
        test: Its test records.
        input_length: The mean length of a test record's input, in white-space tokens.
        read: What was read for each split.
    """

    name: str
    train: int | None
    validation: int | None
    test: int | None
    input_length: float | None
    read: dict[str, WhatWasRead]


@dataclass(frozen=True)
class StudyCell:
    """The summaries of one architecture, trained on one dataset and tested on one.

    Attributes:
        architecture: The architecture, or "Human" for the references.
        train: The training set.
        test: The test set.
        limited: Whether these summaries were generated under the length limit.
        scores: Their scores, and what was read for them.
        specimens: The phrases that lead their families. References and reruns have none.
        equal_size: Their scores at the size of the study's smallest cell. Reruns have none.
    """

    architecture: str
    train: str
    test: str
    limited: bool
    scores: Score
    specimens: tuple[LeadingPhrase, ...]
    equal_size: AtEqualSize | None = None

    @property
    def levels(self) -> Levels:
        return self.architecture, self.train, self.test


@dataclass(frozen=True)
class SampledRepeat:
    """A frequent repeat of one cell: `documents` of its `summaries` have the phrase."""

    architecture: str
    train: str
    test: str
    phrase: str
    documents: int
    summaries: int


@dataclass(frozen=True)
class Study(Result):
    """The figures behind every table of a study.

    Attributes:
        title: The title from the study's file.
        seed: The seed of fine-tuning and of the samples.
        datasets: The size of each dataset.
        cells: Every cell. The references are among them, as the architecture "Human".
        limited_cells: The cells again, with each length-limited rerun in place of its original. It is empty
            if the study has no rerun.
        regression: The regression over `cells`.
        limited_regression: The regression over `limited_cells`, if there are any.
        sample: A random sample of the frequent repeats of all the systems' cells.
        read: What was read for all the datasets and cells together.
    """

    title: str
    seed: int
    datasets: tuple[DatasetSize, ...]
    cells: tuple[StudyCell, ...]
    limited_cells: tuple[StudyCell, ...]
    regression: Regression
    limited_regression: Regression | None
    sample: tuple[SampledRepeat, ...]
    read: WhatWasRead

    def to_pandas(self) -> pd.DataFrame:
        """Make a table with one row for each cell."""
        figures = ["documents", "score", "mean_repetition", "mean_length"]
        rows = [(*cell.levels, *(getattr(cell.scores, name) for name in figures)) for cell in self.cells]
        matched = [cell.equal_size and cell.equal_size.mean_repetition for cell in self.cells]
        return pd.DataFrame(rows, columns=[*FACTORS, *figures]).assign(mean_repetition_at_equal_size=matched)

    def _repr_html_(self) -> str:
        return self.to_pandas().to_html(float_format="{:.2f}".format) + self.regression._repr_html_()
