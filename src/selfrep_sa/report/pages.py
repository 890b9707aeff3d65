"""HTML pages from the templates beside this file. Every value is escaped unless it is `Markup`."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from selfrep_sa.report.numbers import counted, percent
from selfrep_sa.version import __version__


def render(template: str, **context: object) -> str:
    """A page that extends `base.html` is one file, which needs no network."""
    return environment().get_template(template).render(**context)


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("selfrep_sa.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals["version"] = __version__
    made.filters |= {"number": "{:,}".format, "counted": counted, "percent": percent, "csv_link": _csv_link}
    return made


def _csv_link(text: str) -> str:
    """The byte-order mark tells spreadsheets that the file is UTF-8."""
    return "data:text/csv;base64," + b64encode(text.encode("utf-8-sig", "backslashreplace")).decode()
