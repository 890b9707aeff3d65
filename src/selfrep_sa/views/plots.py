"""Small plots as inline SVG. Their colours and type come from `templates/base.css`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

WIDTH, HEIGHT = 340, 230
_COLOURS, _DASH_PATTERNS = 8, 4

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 16, 10, 40

Point = tuple[float, float]


def element(tag: str, *children: str, **attributes: object) -> Markup:
    """Children and attributes are escaped. `class_` gives `class`, and `text_anchor` gives `text-anchor`."""
    written = Markup().join(
        Markup(' {}="{}"').format(
            name.rstrip("_").replace("_", "-"), round(v, 1) if isinstance(v, float) else v
        )
        for name, v in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, Markup().join(children))


def svg(description: str, *children: str, width: int = WIDTH, height: int = HEIGHT) -> Markup:
    box = f"0 0 {width} {height}"
    return element("svg", *children, class_="plot", viewBox=box, role="img", aria_label=description)


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]
    """The ticks in increasing order. The first and the last are the ends of the axis."""
    log: bool = False
    tick_text: Callable[[float], str] = "{:,.10g}".format

    @classmethod
    def linear(cls, label: str, values: Iterable[float]) -> Axis:
        """Make an axis with round ticks that take in all the values."""
        values = list(values)
        low, high = min(values, default=0), max(values, default=0)
        rough = (high - low or 1) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * k for k in (1, 2, 5, 10) if power * k >= rough)
        first = math.floor(low / step)
        return cls(label, [step * k for k in range(first, max(math.ceil(high / step), first + 1) + 1)])

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        low, at, high = (math.log(v) if self.log else v for v in (self.ticks[0], value, self.ticks[-1]))
        return (at - low) / (high - low)


@dataclass(frozen=True)
class Plot:
    """A plot with two axes. Make marks with `line` and `dot`, and put them together with `draw`."""

    x: Axis
    y: Axis

    def at(self, x: float, y: float) -> Point:
        return (
            _LEFT + self.x.share(x) * (WIDTH - _LEFT - _RIGHT),
            HEIGHT - _BOTTOM - self.y.share(y) * (HEIGHT - _BOTTOM - _TOP),
        )

    def line(self, points: Iterable[Point], style: str) -> Markup:
        path = " ".join("{:.1f},{:.1f}".format(*self.at(*point)) for point in points)
        return element("polyline", points=path, class_=style)

    def dot(self, point: Point, style: str, tooltip: str, radius: float = 2.5) -> Markup:
        x, y = self.at(*point)
        return element("circle", element("title", tooltip), cx=x, cy=y, r=radius, class_=style)

    def draw(self, description: str, marks: Iterable[Markup]) -> Markup:
        x, y, floor = self.x, self.y, HEIGHT - _BOTTOM
        frame = []
        for tick in y.ticks:
            level = self.at(x.ticks[0], tick)[1]
            frame.append(element("line", x1=_LEFT, x2=WIDTH - _RIGHT, y1=level, y2=level, class_="grid"))
            frame.append(element("text", y.tick_text(tick), x=_LEFT - 5, y=level + 3.5, text_anchor="end"))
        for tick in x.ticks:
            place = self.at(tick, y.ticks[0])[0]
            frame.append(element("line", x1=place, x2=place, y1=floor, y2=floor + 4, class_="grid"))
            frame.append(element("text", x.tick_text(tick), x=place, y=floor + 16, text_anchor="middle"))
        turned = f"translate(9 {(floor + _TOP) // 2}) rotate(-90)"
        frame.append(element("text", x.label, x=(WIDTH + _LEFT - _RIGHT) / 2, y=HEIGHT - 6, class_="label"))
        frame.append(element("text", y.label, transform=turned, class_="label"))
        return svg(description, *frame, *marks)


def colour(number: int) -> str:
    """Return the classes of a series. When the colours run out, they come again with other dashes.

    The class `baseline`, which is grey and dashed, is kept for references.
    """
    return f"c{number % _COLOURS} d{number // _COLOURS % _DASH_PATTERNS}"


def legend(styles: Mapping[str, str]) -> Markup:
    """Draw a legend from the names of the series and the classes of their marks."""

    def key(name: str, style: str) -> Markup:
        line = element("line", x2=24, y1=4, y2=4, class_=style)
        return element(
            "li", element("svg", line, width=24, height=8, aria_hidden="true"), element("bdi", name)
        )

    keys = (key(name, style) for name, style in styles.items())
    return element("ul", *keys, class_="legend")
