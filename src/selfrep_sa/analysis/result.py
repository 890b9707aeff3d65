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
    if value is None or isinstance(value, str | int | float):
        return value
    kind: Any = type(value)
    if is_dataclass(kind):
        return {name: plain(getattr(value, name)) for name in _json_fields(kind)}
    return (
        {key: plain(item) for key, item in value.items()}
        if isinstance(value, dict)
        else list(map(plain, value))
    )


@cache
def _json_fields(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
