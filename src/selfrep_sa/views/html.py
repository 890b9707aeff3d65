"""HTML pages from templates. Every value is escaped unless it is `Markup`."""

import re
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape
from platformdirs import user_cache_path

from selfrep_sa.base.threads import cached_property
from selfrep_sa.base.version import __version__
from selfrep_sa.views.tables import to_csv
from selfrep_sa.views.wording import clipped, counted, ending, percent, shortened


class Templates:
    """The templates of one feature, with the Python names that they may use."""

    def __init__(self, **names: object):
        self.names = names

    def render(self, template: str, **context: object) -> str:
        """Render a template. A page that extends `base.html` is one file, which needs no network."""
        return self._environment.get_template(template).render(**context)

    def macros(self, template: str) -> Any:
        """Return a template's macros, as functions that return `Markup`."""
        return self._environment.get_template(template).module

    def notebook_cell(self, body: Markup) -> str:
        """Wrap `body` in the few styles that a notebook needs."""
        return self.macros("notebook.html").cell(body).encode("utf-8", "backslashreplace").decode()

    @cached_property
    def _environment(self) -> Environment:
        made = Environment(
            loader=FileSystemLoader(_template_folders()),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_CompiledTemplates(str(user_cache_path("selfrep") / "templates" / __version__)),
        )
        made.globals |= {"version": __version__, "shortened": shortened, "clipped": clipped, "ending": ending}
        made.globals |= self.names
        made.filters |= {
            "number": "{:,}".format,
            "counted": counted,
            "percent": percent,
            "csv_link": _csv_link,
            "csv_line": _csv_line,
            "sentence": _sentence,
        }
        return made


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes a quarter of a small audit's time. A cache that cannot be used only costs that time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except (OSError, EOFError, ValueError, UnpicklingError):
            bucket.reset()

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def _template_folders() -> list[Path]:
    """Each feature keeps its templates beside its views. They share one namespace."""
    package = Path(__file__).parents[1]
    return sorted([*package.glob("*/templates"), *package.glob("*/views/templates")])


def _csv_link(text: str) -> str:
    """The byte-order mark tells spreadsheets that the file is UTF-8."""
    return "data:text/csv;base64," + b64encode(text.encode("utf-8-sig", "backslashreplace")).decode()


def _csv_line(values: Iterable[object]) -> str:
    return to_csv((), [values]).strip("\r\n")


def _sentence(text: str) -> Markup:
    """Isolate each “quotation”, so that a right-to-left one does not pull the numbers around it inside."""
    return Markup(re.sub("“([^“”]*)”", r"“<bdi>\1</bdi>”", str(escape(text))))


TEMPLATES = Templates()
"""The renderer for templates that need no names of their own."""
