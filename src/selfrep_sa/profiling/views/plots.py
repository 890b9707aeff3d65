"""The plots of a profile's report."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from selfrep_sa.profiling.groups import CURVE_LENGTHS
from selfrep_sa.profiling.results import LEADING_LENGTH, Profile, Tally
from selfrep_sa.profiling.views.sentences import percentage
from selfrep_sa.profiling.views.tables import by_repeated_tokens
from selfrep_sa.views.plots import Axis, Plot, colour, element, legend
from selfrep_sa.views.wording import counted, distinct_labels

_CURVES = 6
_LABELLED_BELOW = 1000


class ProfilePlot(NamedTuple):
    title: str
    drawing: Markup
    caption: str


def plots(profile: Profile) -> list[ProfilePlot]:
    """There is nothing to draw if nothing is repeated."""
    if not profile.share(min(CURVE_LENGTHS)):
        return []
    caption = "Ordinary language falls away by 13 tokens. What stays up to the right is copied text."
    fields = profile.fields[:_CURVES] if len(profile.fields) > 1 else ()
    drawn = [ProfilePlot("Repeated tokens by run length", _curves(profile, fields), caption)]
    if len(profile.groups) > 1:
        caption = "The groups with the most repeated tokens."
        drawn.append(
            ProfilePlot(f"By {profile.by}", _curves(profile, by_repeated_tokens(profile)[:_CURVES]), caption)
        )
    if profile.share():
        caption = f"The other {counted(profile.documents_by_share[0], 'document')} have no repeated tokens."
        caption *= bool(profile.documents_by_share[0])
        drawn.append(ProfilePlot("Documents by their repeated share", _histogram(profile), caption))
    return drawn


def _curves(profile: Profile, parts: Sequence[Tally]) -> Markup:
    names = distinct_labels([part.name for part in parts]) if parts else []
    series = [
        (name, part, colour(number)) for number, (name, part) in enumerate(zip(names, parts, strict=True))
    ]
    series.append(("whole corpus", profile, "baseline" if parts else colour(0)))
    highest = max(100 * part.share(min(CURVE_LENGTHS)) for _, part, _ in series)
    plot = Plot(
        Axis("Tokens in the run, at least", (8, 13, 20, 50, 100, 200, 500), log=True),
        Axis.linear("% of tokens", [0, highest]),
    )
    marks = []
    for name, part, style in series:
        marks.append(plot.line([(n, 100 * part.share(n)) for n in CURVE_LENGTHS], style))
        marks += [
            plot.dot((n, 100 * part.share(n)), style, f"{name}: {percentage(part.share(n))} at {n}")
            for n in CURVE_LENGTHS
        ]
    drawing = plot.draw("The share of repeated tokens, by the length of the run", marks)
    return drawing + legend({name: style for name, _, style in series}) if parts else drawing


def _histogram(profile: Profile) -> Markup:
    counts = profile.documents_by_share[1:]
    width = 100 / len(counts)
    plot = Plot(
        Axis(f"% of a document that is repeated at {LEADING_LENGTH}", (0, 20, 40, 60, 80, 100)),
        Axis.linear("Documents", [0, max(*counts, 6)]),
    )
    bars = []
    for number, count in enumerate(counts):
        (left, top), (right, bottom) = plot.at(number * width, count), plot.at((number + 1) * width, 0)
        label = f"{number * width:.0f}% to {(number + 1) * width:.0f}%: {counted(count, 'document')}"
        size = {"x": left + 1, "y": top, "width": right - left - 2, "height": bottom - top}
        bars.append(element("rect", element("title", label), class_=colour(0), **size))
        # A few documents that are mostly repeated matter, and their bars are too low to read.
        if 0 < count < _LABELLED_BELOW:
            bars.append(element("text", str(count), x=(left + right) / 2, y=top - 3, class_="label"))
    return plot.draw("How many documents have each share of repeated tokens", bars)
