"""What all results have in common."""

import json
from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

NOT_IN_JSON = {"json": False}
"""Metadata for a field that is too bulky for `to_dict`."""

# The one place where an analysis reaches up to a view: notebooks look for these methods on the object itself.
_NOTEBOOK_VIEWS = "selfrep_sa.auditing.views.notebook"


class Result:
    """A frozen dataclass that can be turned into plain data."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(json.dumps(self, default=json_fields)))

    def to_pandas(self) -> "pandas.DataFrame":
        """The main table of the result: its families, hits, sources or summaries."""
        return import_module(_NOTEBOOK_VIEWS).to_frame(self)

    def _repr_html_(self) -> str | None:
        return import_module(_NOTEBOOK_VIEWS).to_html(self)


def json_fields(value: Any) -> dict[str, Any]:
    """One level of a dataclass, for the `default` of `json.dumps`."""
    kind: Any = type(value)
    return {name: getattr(value, name) for name in _json_names(kind)}


@cache
def _json_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
