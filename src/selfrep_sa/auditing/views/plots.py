"""The three plots of an audit's report."""

from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from selfrep_sa.auditing.results import Audit, SystemAudit
from selfrep_sa.auditing.views.tables import all_sets
from selfrep_sa.tracing.views import sentences as trace_sentences
from selfrep_sa.views.plots import HEIGHT, WIDTH, Axis, Plot, Point, colour, element, legend, svg
from selfrep_sa.views.wording import shortened

_SCORE = Axis("Outputs with a repeat", (0, 0.25, 0.5, 0.75, 1), tick_text="{:.0%}".format)
_AMPLIFIED_SHOWN = 5
_LABEL_CHARACTERS = 56
_LONGEST_BAR = 190


@dataclass(frozen=True)
class Figure:
    title: str
    plot: Markup
    caption: str


def figures(audit: Audit) -> list[Figure]:
    """The score by length and by size; and, with training targets, the most amplified phrases."""
    by_length = _curves(
        audit,
        "Score by n-gram length",
        lambda system: [(point.n, point.score) for point in system.curves.by_length],
        lambda values: Axis.linear("Words in the repeat, at least", values),
        "Ordinary language falls away quickly; stock phrases keep the curve up.",
    )
    by_size = _curves(
        audit,
        "Score by number of outputs",
        lambda system: [(point.documents, point.score) for point in system.curves.by_size],
        _size_axis,
        "More outputs have more to repeat, so compare sets at equal size.",
    )
    return [by_length, by_size, *filter(None, [_amplification(audit)])]


def systems_legend(audit: Audit) -> Markup:
    """The colour of each set."""
    return legend({system.name: style for system, style in _styled(audit)})


def _size_axis(sizes: list[float]) -> Axis:
    """The sizes halve, so every other one makes a tick."""
    ticks = [max(*sizes, 2)]
    while ticks[0] > min(sizes) or len(ticks) < 2:
        ticks.insert(0, max(1, ticks[0] // (4 if ticks[0] // 2 > min(sizes) else 2)))
    return Axis("Outputs in a random sample", ticks, log=True)


def _styled(audit: Audit) -> list[tuple[SystemAudit, str]]:
    return [(s, "baseline" if s is audit.references else colour(k)) for k, s in enumerate(all_sets(audit))]


def _curves(
    audit: Audit,
    title: str,
    points_of: Callable[[SystemAudit], list[Point]],
    axis_for: Callable[[list[float]], Axis],
    caption: str,
) -> Figure:
    curves = [(system.name, style, points_of(system)) for system, style in _styled(audit)]
    plot = Plot(axis_for([x for *_, points in curves for x, _ in points]), _SCORE)
    marks = []
    for name, style, points in reversed(curves):
        marks.append(plot.line(points, style))
        marks += [plot.dot((x, y), style, f"{shortened(name)}: {y:.1%} at {x:,}", 2.2) for x, y in points]
    return Figure(title, plot.draw(title, marks), caption)


def _amplification(audit: Audit) -> Figure | None:
    """A pair of bars for each phrase: its rate in the outputs, and in the training targets."""
    rated = [
        (family.phrase, family.documents / system.scores.holders, family.amplification, style)
        for system, style in _styled(audit)
        for family in system.families
        if family.amplification
    ]
    shown = sorted(rated, key=lambda row: -row[2].at_least)[:_AMPLIFIED_SHOWN]
    if not shown:
        return None
    scale = _LONGEST_BAR / max(max(own, found.target_documents / found.targets) for _, own, found, _ in shown)
    marks = []
    for row, (phrase, own, found, style) in enumerate(shown):
        top, theirs = row * HEIGHT / _AMPLIFIED_SHOWN, found.target_documents / found.targets
        label = shortened(phrase, _LABEL_CHARACTERS)
        marks.append(element("text", element("title", shortened(phrase)), label, y=top + 12, class_="name"))
        for y, rate, bar_style in ((top + 18, own, style), (top + 29, theirs, "baseline")):
            marks.append(element("rect", y=y, width=rate * scale, height=8, rx=1, class_=bar_style))
            marks.append(element("text", _rate(rate), x=rate * scale + 4, y=y + 7.5))
        ratio, weight = trace_sentences.amplified(found), "flagged" if found.flagged else ""
        marks.append(element("text", ratio, x=WIDTH, y=top + 31, text_anchor="end", class_=weight))
    caption = "The most amplified phrases: their share of the outputs, and in grey of the training targets."
    return Figure("Amplification", svg("Amplification", *marks), caption)


def _rate(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
