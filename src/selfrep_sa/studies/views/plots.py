"""A study's train-by-test heat maps and its coefficient plot."""

from __future__ import annotations

from markupsafe import Markup

from selfrep_sa.studies.regression import Regression
from selfrep_sa.studies.regression_rows import HUMAN
from selfrep_sa.studies.results import Study
from selfrep_sa.studies.views.tables import architectures
from selfrep_sa.views.plots import Axis, element
from selfrep_sa.views.tables import MISSING

_DARKEST = 45  # Percent of the colour: any more, and the figure on it is hard to read.


def heat_maps(study: Study) -> dict[str, Markup]:
    """Draw each architecture's mean repetition at equal size, by training set and test set, on one scale."""
    values = {cell.levels: cell.equal_size.mean_repetition for cell in study.cells if cell.equal_size}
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
    """Draw each identified term with its 95% interval, and its clustered interval, if any, as a pale band.

    The plot is a table, so that labels wrap and keep their size at any width.
    """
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

    def across(value: float) -> str:
        return f"{axis.share(value):.2%}"

    def row(label: str, description: str, marks: list[Markup], **style: str) -> Markup:
        drawing = element("svg", *marks, class_="plot", role="img", aria_label=description)
        return element("tr", element("th", label, scope="row"), element("td", drawing), **style)

    grid = [
        element("line", x1=across(tick), x2=across(tick), y2="100%", class_="grid" if tick else "zero")
        for tick in axis.ticks
    ]
    rows = []
    for term, coef, bars in terms:
        colour = "red" if coef > 0 else "blue"
        intervals = [
            element(
                "line", x1=across(a), x2=across(b), y1="50%", y2="50%", class_=f"interval {colour} {style}"
            )
            for style, a, b in bars
        ]
        dot = element(
            "circle", element("title", f"{coef:.2f}"), cx=across(coef), cy="50%", r=3.5, class_=colour
        )
        rows.append(row(term, f"{coef:.2f}", [*grid, *intervals, dot]))
    ticks = [
        element("text", axis.tick_text(tick), x=across(tick), y=14, class_="label") for tick in axis.ticks
    ]
    scale = row(axis.label, f"From {axis.ticks[0]:g} to {axis.ticks[-1]:g}", ticks, class_="axis")
    return element("table", *rows, scale)
