"""What all results have in common."""

from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

NOT_IN_JSON = {"json": False}
"""Metadata for a field that is too bulky for `to_dict`."""

# The one place where an analysis reaches up to a view: notebooks look for these methods on the object itself.
_NOTEBOOK_VIEWS = "selfrep_sa.report.notebook"

_SIMPLE = frozenset({str, int, float, bool, type(None)})


class Result:
    """A frozen dataclass that can be turned into plain data."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(plain(self))

    def to_pandas(self) -> "pandas.DataFrame":
        """The main table of the result: its families, hits, sources or summaries."""
        return import_module(_NOTEBOOK_VIEWS).to_frame(self)

    def _repr_html_(self) -> str | None:
        return import_module(_NOTEBOOK_VIEWS).to_html(self)


def plain(value: Any) -> Any:
    """Dataclasses as dictionaries and tuples as lists, all the way down."""
    # An audit has a few hundred thousand values, so the simple ones are passed over without a call.
    kind: Any = type(value)
    names = _json_fields(kind)
    if names is not None:
        return {n: v if type(v := getattr(value, n)) in _SIMPLE else plain(v) for n in names}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    return [item if type(item) in _SIMPLE else plain(item) for item in value]


@cache
def _json_fields(kind: Any) -> list[str] | None:
    if not is_dataclass(kind):
        return None
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
