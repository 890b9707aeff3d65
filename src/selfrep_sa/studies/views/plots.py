"""A study's train-by-test heat maps and its coefficient plot."""

from __future__ import annotations

from markupsafe import Markup

from selfrep_sa.studies.regression import Regression
from selfrep_sa.studies.regression_rows import HUMAN
from selfrep_sa.studies.study import Study
from selfrep_sa.studies.views.tables import architectures
from selfrep_sa.views.plots import Axis, element, svg
from selfrep_sa.views.tables import MISSING

_DARKEST = 62  # Percent of the colour: any more, and the figure on it is hard to read.
_WIDTH, _LABELS, _MARGIN, _ROW = 520, 150, 14, 16


def heat_maps(study: Study) -> dict[str, Markup]:
    """For each architecture, mean repetition by training set and test set, all on one scale."""
    values = {cell.levels: cell.scores.mean_repetition for cell in study.cells}
    names = [dataset.name for dataset in study.datasets]
    tests = [name for name in names if any(test == name for _, _, test in values)]
    highest = max(values.values()) or 1

    def square(value: float | None) -> Markup:
        if value is None:
            return element("td", MISSING, class_="absent")
        return element("td", f"{value:.2f}", style=f"--heat: {_DARKEST * value / highest:.0f}%")

    def row(label: str, cells: list[float | None], style: str = "") -> Markup:
        if all(value is None for value in cells):
            return Markup()
        return element("tr", element("th", label, scope="row"), *map(square, cells), class_=style)

    corner = element("th", "train ↓ test →")
    header = element("tr", corner, *(element("th", test, scope="col") for test in tests))
    human = row(HUMAN, [values.get((HUMAN, test, test)) for test in tests], "human")
    return {
        system: element(
            "table",
            header,
            *(row(train, [values.get((system, train, test)) for test in tests]) for train in names),
            human,
            class_="heat",
        )
        for system in architectures(study)
        if system != HUMAN
    }


def coefficient_plot(fit: Regression) -> Markup:
    """Each identified term with its 95% interval; the clustered interval, if any, is the pale one."""
    terms = [
        (
            c.term,
            c.coef,
            [("", c.low, c.high), *([("faint", c.clustered.low, c.clustered.high)] if c.clustered else [])],
        )
        for c in fit.coefficients[1:]
        if c.coef is not None and c.low is not None and c.high is not None
    ]
    axis = Axis.linear(
        "Change in repetition", [0, *(end for *_, bars in terms for _, *ends in bars for end in ends)]
    )
    floor = _ROW * len(terms) + 6

    def across(value: float) -> float:
        return _LABELS + axis.share(value) * (_WIDTH - _LABELS - _MARGIN)

    marks = [element("text", axis.label, x=(_WIDTH + _LABELS) / 2, y=floor + 30, class_="label")]
    for tick in axis.ticks:
        x = across(tick)
        marks.append(element("line", x1=x, x2=x, y1=0, y2=floor, class_="grid" if tick else "zero"))
        marks.append(element("text", axis.tick_text(tick), x=x, y=floor + 14, text_anchor="middle"))
    for number, (term, coef, bars) in enumerate(terms):
        y, colour = _ROW * number + 11, "red" if coef > 0 else "blue"
        label = term if len(term) <= 28 else f"{term[:13]}…{term[-14:]}"
        marks.append(
            element("text", label, element("title", term), x=_LABELS - 8, y=y + 3.5, text_anchor="end")
        )
        for style, low, high in bars:
            marks.append(
                element(
                    "line", x1=across(low), x2=across(high), y1=y, y2=y, class_=f"interval {colour} {style}"
                )
            )
        marks.append(
            element(
                "circle", element("title", f"{term}: {coef:.2f}"), cx=across(coef), cy=y, r=3, class_=colour
            )
        )
    return svg("Regression coefficients with 95% intervals", *marks, width=_WIDTH, height=floor + 36)
