"""What all results have in common."""

import json
from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas

NOT_IN_JSON = {"json": False}
"""Metadata for a field that is too bulky for `to_dict`."""


class Result:
    """A frozen dataclass that can be turned into plain data."""

    notebook_view: ClassVar[str | None] = None
    """The module with this type's `to_html` and `to_frame`. It is named, because it imports the type."""

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, with the keys that `--json` prints."""
        return dict(json.loads(json.dumps(self, default=json_fields)))

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the main table of the result, such as its findings or its hits, as a DataFrame."""
        import pandas

        if self.notebook_view is None:
            return pandas.json_normalize(self.to_dict())
        return import_module(self.notebook_view).to_frame(self)

    def _repr_html_(self) -> str | None:
        return import_module(self.notebook_view).to_html(self) if self.notebook_view else None


def json_fields(value: Any) -> dict[str, Any]:
    """Return one level of a dataclass, for the `default` of `json.dumps`."""
    kind: Any = type(value)
    names, own = _json_names(kind), vars(value)
    return own if len(own) == len(names) else {name: getattr(value, name) for name in names}


@cache
def _json_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
