"""Results as JSON."""

import json
import sys
from collections.abc import Iterable

from selfrep_sa.views.result import json_fields

_ENCODER = json.JSONEncoder(default=json_fields, check_circular=False)


def to_json(value: object) -> str:
    """Write ASCII, which survives any terminal, on one line, which is several times quicker to write."""
    return _ENCODER.encode(value)


def print_json(value: object) -> None:
    print(json.dumps(value, default=json_fields, indent=1) if sys.stdout.isatty() else to_json(value))


def print_json_list(items: Iterable[object]) -> None:
    """Print one JSON array with an item on each line, as the items come."""
    separator = "\n"
    sys.stdout.write("[")
    for item in items:
        sys.stdout.write(separator + to_json(item))
        separator = ",\n"
    print("\n]")
