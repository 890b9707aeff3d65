"""HTML pages from templates. Every value is escaped unless it is `Markup`."""

from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from selfrep_sa.base.version import __version__
from selfrep_sa.views.wording import counted, percent


def render(template: str, **context: object) -> str:
    """A page that extends `base.html` is one file, which needs no network."""
    return environment().get_template(template).render(**context)


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(_template_folders()),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals["version"] = __version__
    made.filters |= {"number": "{:,}".format, "counted": counted, "percent": percent, "csv_link": _csv_link}
    return made


def _template_folders() -> list[Path]:
    """Each feature keeps its templates beside its views. They share one namespace."""
    package = Path(__file__).parents[1]
    return sorted([*package.glob("*/templates"), *package.glob("*/views/templates")])


def _csv_link(text: str) -> str:
    """The byte-order mark tells spreadsheets that the file is UTF-8."""
    return "data:text/csv;base64," + b64encode(text.encode("utf-8-sig", "backslashreplace")).decode()
