"""The paper's Table 5: a least-squares fit of each summary's repetition to its length and its cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import linalg, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.sandwich_covariance import cov_cluster

from selfrep_sa.base.arrays import F64, Bool
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.version import __version__
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.studies.regression_rows import CellRows, is_human, read_cells
from selfrep_sa.views.result import Result

MAX_TERMS, MAX_CELLS = 1_000, 10_000
_LENGTH = 1  # The column of the length; all others are constant within a cell.
_ZERO = 1e-8


@dataclass(frozen=True)
class Uncertainty:
    """A standard error, the p-value that follows from it, and the ends of the 95% confidence interval."""

    error: float
    p: float
    low: float
    high: float


@dataclass(frozen=True)
class Coefficient:
    """One term of the regression. Every number is None if the design cannot identify the term.

    Attributes:
        term: Its name, as in the paper's Table 5.
        coef: Its estimate.
        error: The standard error, with summaries taken as independent.
        p: The two-sided p-value.
        low: The lower end of the 95% confidence interval.
        high: Its upper end.
        clustered: The same four with errors clustered by cell. It is None if the term rests on a cell that
            the model fits exactly.
    """

    term: str
    coef: float | None = None
    error: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None
    clustered: Uncertainty | None = None


@dataclass(frozen=True)
class InteractionTest:
    """The likelihood-ratio test against the model without train x test terms.

    Attributes:
        statistic: Twice the gain in log-likelihood, or None if there is no interaction to test.
        df: The degrees of freedom, which are then 0.
        p: The p-value, or None.
    """

    statistic: float | None
    df: int
    p: float | None


@dataclass(frozen=True)
class Regression(Result):
    """A fitted regression of repetition. `fit["BART"]` gives the coefficient of that term.

    Attributes:
        coefficients: The terms, with the intercept first.
        interaction_test: Whether the effect of the training set depends on the test set.
        unidentified: The terms that the cells cannot tell apart from others.
        references: The level of each factor that is folded into the intercept.
        summaries: The number of rows.
        cells: The number of distinct combinations of architecture, training set and test set.
        r_squared: The share of the variance that the model explains.
        signature: The formula and the version, for citing.
        read: What was read. It is None within a study, whose cells say what they read.
    """

    coefficients: tuple[Coefficient, ...]
    interaction_test: InteractionTest
    unidentified: tuple[str, ...]
    references: dict[str, str]
    summaries: int
    cells: int
    r_squared: float
    signature: str
    read: WhatWasRead | None = field(default=None, compare=False)

    def __getitem__(self, term: str) -> Coefficient:
        return {coefficient.term: coefficient for coefficient in self.coefficients}[term]

    def to_pandas(self) -> pd.DataFrame:
        rows = pd.json_normalize([asdict(coefficient) for coefficient in self.coefficients], sep="_")
        return rows.drop(columns="clustered", errors="ignore").set_index("term").astype(float)

    def _repr_html_(self) -> str:
        return str(self.to_pandas().to_html(float_format="{:.3f}".format, na_rep="–"))


def regress(
    table: Corpus,
    *,
    architecture: str | None = None,
    train: str | None = None,
    test: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Regression:
    """Regress each summary's repetition on its length, architecture, training set and test set.

    Args:
        table: Files or a DataFrame with a row for each summary, and the columns `repetition`, `length`,
            `architecture`, `train` and `test`.
        architecture: The reference architecture. By default it is Human.
        train: The reference training set. By default it is the first dataset.
        test: The reference test set, with the same default.
        **reading: How to read the files, such as `sheet="rows"`.

    Returns:
        The coefficients with their intervals, and the test of the train x test interactions.

    Raises:
        InputError: If a column is missing, a value is no number, a reference level is unknown, or the model
            fits the rows exactly.

    Example:
        >>> import pandas
        >>> rows = {"repetition": [0, 1, 0, 2, 3, 2], "length": [9, 9, 9, 9, 9, 9], "train": "A", "test": "A"}
        >>> table = pandas.DataFrame(rows).assign(architecture=["Human"] * 3 + ["BART"] * 3)
        >>> round(selfrep_sa.regress(table)["BART"].coef, 2)
        2.0
    """
    cells, read = read_cells(table, reading)
    return replace(fit_cells(cells, architecture=architecture, train=train, test=test), read=read)


def fit_cells(
    cells: Sequence[CellRows],
    *,
    architecture: str | None = None,
    train: str | None = None,
    test: str | None = None,
) -> Regression:
    """Fit the regression to cells that are in memory. The keywords choose the reference levels."""
    levels = _levels(cells, architecture, train, test)
    terms, design, main_effects = _design(cells, levels)
    predictors, response, groups = _reduced_rows(cells, design)
    count = sum(len(cell.repetition) for cell in cells)

    # Identification depends on which cells there are, not on their sizes, so it is decided on unit rows.
    pattern = predictors / np.linalg.norm(predictors, axis=1, keepdims=True).clip(_ZERO)
    pattern[np.linalg.norm(predictors, axis=1) < _ZERO] = 0
    identified = np.linalg.norm(linalg.null_space(np.linalg.qr(pattern, "r"), _ZERO), axis=1) < 1e-6
    columns, nested_columns = _independent(pattern), _independent(pattern[:, :main_effects])
    full = OLS(response, predictors[:, columns]).fit()
    nested = OLS(response, predictors[:, nested_columns]).fit()
    total = np.concatenate([cell.repetition for cell in cells]).var() * count
    if count <= len(columns) or full.ssr <= _ZERO**2 * (response @ response):
        raise InputError(
            f"the model fits all {count:,} summaries exactly, so no error can be estimated; "
            "give a row for each summary, with repetition that varies"
        )

    freedom = count - len(columns)
    variances = np.diag(full.normalized_cov_params) * full.ssr / freedom
    robust = _has_clustered_error(design)
    correction = len(cells) / max(len(cells) - 1, 1) * (count - 1) / freedom
    clustered_variances = np.diag(cov_cluster(full, groups, use_correction=False)) * correction
    coefficients = [Coefficient(term) for term in terms]
    for column, coef, plain, clustered in zip(
        columns, full.params, variances, clustered_variances, strict=True
    ):
        if identified[column]:
            coefficients[column] = Coefficient(
                terms[column],
                float(coef),
                **asdict(_uncertainty(coef, plain, freedom)),
                clustered=_uncertainty(coef, clustered, len(cells) - 1)
                if robust[column] and clustered > 0
                else None,
            )
    return Regression(
        tuple(coefficients),
        _likelihood_ratio(count * np.log(nested.ssr / full.ssr), len(columns) - len(nested_columns)),
        tuple(coefficient.term for coefficient in coefficients if coefficient.coef is None),
        {factor: names[0] for factor, names in levels.items()},
        count,
        len(cells),
        float(1 - full.ssr / total),
        f"formula:repetition~z(length)+architecture+train*test|version:{__version__}",
    )


def _levels(
    cells: Sequence[CellRows], architecture: str | None, train: str | None, test: str | None
) -> dict[str, list[str]]:
    """List the levels of each factor, with its reference level first."""
    architectures = list(dict.fromkeys(cell.architecture for cell in cells))
    tests = list(dict.fromkeys(cell.test for cell in cells))
    trains = list(dict.fromkeys(cell.train for cell in cells))
    shared = [dataset for dataset in (test, train, *tests) if dataset in tests and dataset in trains]
    levels = {}
    for factor, names, chosen, defaults in (
        ("architecture", architectures, architecture, [*filter(is_human, architectures)]),
        ("train", trains, train, shared),
        ("test", tests, test, shared),
    ):
        if chosen is not None and chosen not in names:
            raise InputError(f"no {factor} is named {chosen!r}; choose one of: {', '.join(names[:40])}")
        reference = chosen or [*defaults, *names][0]
        levels[factor] = [reference, *(name for name in names if name != reference)]
    if len(cells) > MAX_CELLS or len(architectures) + len(trains) * len(tests) > MAX_TERMS:
        raise InputError(
            f"{len(architectures):,} architectures, {len(trains):,} training sets and {len(tests):,} test "
            f"sets make over {MAX_TERMS:,} terms or {MAX_CELLS:,} cells; "
            "check that those columns hold names, not ids"
        )
    return levels


def _design(cells: Sequence[CellRows], levels: dict[str, list[str]]) -> tuple[list[str], F64, int]:
    """Return the terms, a row of indicators for each cell, and how many terms precede the interactions."""
    indicators: dict[str, dict[str, Any]] = {
        factor: {name: np.array([getattr(cell, factor) == name for cell in cells]) for name in names[1:]}
        for factor, names in levels.items()
    }
    columns = [("Intercept", np.ones(len(cells))), ("Length of Summary", np.zeros(len(cells)))]
    for factor, label in (("architecture", ""), ("train", "Train "), ("test", "Test ")):
        columns += [(f"{label}{name}", column) for name, column in indicators[factor].items()]
    main_effects = len(columns)
    for train, trained in indicators["train"].items():
        columns += [(f"{train} - {test}", trained & tested) for test, tested in indicators["test"].items()]
    return [term for term, _ in columns], np.column_stack([column for _, column in columns]), main_effects


def _reduced_rows(cells: Sequence[CellRows], design: F64) -> tuple[F64, F64, Any]:
    """Reduce each cell to at most three rows that have the same cross-products as all of its summaries.

    Returns their predictors, their responses, and the cell of each. The rows are the triangular factor of the
    cell's columns (1, length, repetition). Rotating a cell's rows changes neither
    the coefficients, nor the residual sum of squares, nor the cell's share of a clustered error.
    """
    lengths = np.concatenate([cell.length for cell in cells])
    mean, spread = lengths.mean(), lengths.std() if np.ptp(lengths) else np.inf
    triangles = [
        np.linalg.qr(np.c_[np.ones(len(cell.length)), (cell.length - mean) / spread, cell.repetition], "r")
        for cell in cells
    ]
    groups = np.repeat(np.arange(len(cells)), [len(triangle) for triangle in triangles])
    constant, length, response = np.concatenate(triangles).T
    predictors = design[groups] * constant[:, None]
    predictors[:, _LENGTH] = length
    return predictors, response, groups


def _independent(matrix: F64) -> list[int]:
    """Choose a basis among the columns. An identified coefficient is the same for any choice."""
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True)
    return sorted(order[: np.count_nonzero(np.abs(np.diag(triangle)) > _ZERO)].tolist())


def _has_clustered_error(design: F64) -> Bool:
    """Say which terms can have a clustered error.

    A cell that the model fits exactly has no residual, so a term that rests on it would look certain.
    """
    weights = np.linalg.pinv(design, _ZERO)
    exact = np.einsum("ct,tc->c", design, weights) > 1 - _ZERO
    robust = ~(np.abs(weights[:, exact]) > _ZERO).any(axis=1)
    robust[_LENGTH] = len(design) > 1
    return robust


def _uncertainty(coef: float, variance: float, freedom: int) -> Uncertainty:
    error = float(np.sqrt(variance))
    low, high = stats.t.interval(0.95, freedom, coef, error)
    return Uncertainty(error, float(2 * stats.t.sf(abs(coef) / error, freedom)), float(low), float(high))


def _likelihood_ratio(statistic: float, freedom: int) -> InteractionTest:
    if not freedom:
        return InteractionTest(None, 0, None)
    return InteractionTest(max(float(statistic), 0.0), freedom, float(stats.chi2.sf(statistic, freedom)))
