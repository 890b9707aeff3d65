"""A regression as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from selfrep_sa.views.tables import Exhibit, Value

if TYPE_CHECKING:
    from selfrep_sa.studies.regression import Coefficient, Regression


def regression_exhibit(
    fit: Regression, title: str = "Regression of repetition", *, clustered: bool
) -> Exhibit:
    header = ["Term", "Coef", "p", "2.5%", "97.5%"] + [
        "Clustered p",
        "Clustered 2.5%",
        "Clustered 97.5%",
    ] * clustered
    rows = [_row(coefficient)[: len(header)] for coefficient in fit.coefficients]
    references = fit.references
    notes = [
        f"{fit.summaries:,} summaries in {fit.cells:,} cells; R² {fit.r_squared:.2f}. The intercept is "
        f"{references['architecture']}, trained on {references['train']} and tested on {references['test']}, "
        "at the mean length.",
        interaction_sentence(fit),
    ]
    if fit.unidentified:
        notes.append(
            f"The data cannot identify: {', '.join(fit.unidentified)}. "
            "Their cells are missing, or they always vary together with other terms."
        )
    if clustered and any(c.coef is not None and c.clustered is None for c in fit.coefficients):
        notes.append("A term that rests on a cell which the model fits exactly has no clustered error.")
    return Exhibit(title, header, rows, notes, p_values=("p", "Clustered p"))


def interaction_sentence(fit: Regression) -> str:
    test = fit.interaction_test
    if test.p is None:
        return "These cells leave no train × test interaction to test."
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    return (
        f"Likelihood-ratio test of the train × test interactions: {test.statistic:,.1f} on {test.df} df, {p}."
    )


def _row(coefficient: Coefficient) -> list[Value]:
    robust = coefficient.clustered
    row: list[Value] = [coefficient.term, coefficient.coef, coefficient.p, coefficient.low, coefficient.high]
    return [*row, robust.p, robust.low, robust.high] if robust else [*row, None, None, None]
