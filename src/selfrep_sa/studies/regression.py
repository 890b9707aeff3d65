"""The paper's Table 5: least squares of each summary's repetition on its length and its cell's factors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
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
from selfrep_sa.studies.regression_rows import Cell, is_human, read_cells
from selfrep_sa.views.result import Result

MAX_TERMS, MAX_CELLS = 1_000, 10_000
_LENGTH = 1  # The column of the length; all others are constant within a cell.
_ZERO = 1e-8


@dataclass(frozen=True)
class Uncertainty:
    error: float
    p: float
    low: float
    high: float
    """The ends of the 95% confidence interval."""


@dataclass(frozen=True)
class Coefficient:
    """Every number is None if the design cannot identify the term."""

    term: str
    coef: float | None = None
    error: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None
    clustered: Uncertainty | None = None
    """With errors clustered by cell. None if the term rests on a cell that the model fits exactly."""


@dataclass(frozen=True)
class InteractionTest:
    """The likelihood-ratio test against the model without train x test terms; df is 0 if there is none."""

    statistic: float | None
    df: int
    p: float | None


@dataclass(frozen=True)
class Regression(Result):
    coefficients: tuple[Coefficient, ...]
    interaction_test: InteractionTest
    unidentified: tuple[str, ...]
    references: dict[str, str]
    """The level of each factor that is folded into the intercept."""
    summaries: int
    cells: int
    r_squared: float
    signature: str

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
    """Fit a table with the columns `repetition`, `length`, `architecture`, `train` and `test`.

    The keywords choose the reference levels: by default Human and the first dataset.
    """
    return fit_cells(read_cells(table, reading), architecture=architecture, train=train, test=test)


def fit_cells(
    cells: Sequence[Cell],
    *,
    architecture: str | None = None,
    train: str | None = None,
    test: str | None = None,
) -> Regression:
    levels = _levels(cells, architecture, train, test)
    terms, design, main_effects = _design(cells, levels)
    predictors, response, groups = _condense(cells, design)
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
    cells: Sequence[Cell], architecture: str | None, train: str | None, test: str | None
) -> dict[str, list[str]]:
    """Each factor's levels, its reference first."""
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


def _design(cells: Sequence[Cell], levels: dict[str, list[str]]) -> tuple[list[str], F64, int]:
    """The terms, a row of indicators for each cell, and how many terms come before the interactions."""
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


def _condense(cells: Sequence[Cell], design: F64) -> tuple[F64, F64, Any]:
    """At most three rows a cell, with the cross-products of all its rows, and the cell of each.

    They are the triangular factor of its (1, length, repetition). Rotating a cell's rows changes neither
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
    """A basis among the columns. An identified coefficient is the same whichever is taken."""
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True)
    return sorted(order[: np.count_nonzero(np.abs(np.diag(triangle)) > _ZERO)].tolist())


def _has_clustered_error(design: F64) -> Bool:
    """A cell that the model fits exactly has no residual, so a term that rests on it would look certain."""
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
