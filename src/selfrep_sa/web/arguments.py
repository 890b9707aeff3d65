"""Reading and checking what a request asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flask import request
from werkzeug.datastructures import MultiDict

from selfrep_sa.base.errors import InputError

MAX_LIMIT = 1_000
MAX_OFFSET = 10**12


@dataclass(frozen=True)
class Arguments:
    """The JSON object of a POST, or the query of a GET. Each method raises `InputError` for a wrong value."""

    given: Mapping[str, Any]

    def string(self, name: str) -> str:
        if not isinstance(self.given.get(name), str):
            raise InputError(f"{name} must be given, as a string")
        return str(self.given[name])

    def optional_string(self, name: str) -> str | None:
        return None if self.given.get(name) in (None, "") else self.string(name)

    def number(self, name: str, default: int, most: int) -> int:
        digits = str(self.given.get(name, default))
        if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= most):
            raise InputError(f"{name} must be a whole number from 0 to {most:,}")
        return int(digits)

    def choice(self, name: str, choices: Mapping[str, Any]) -> Any:
        """Return what `choices` holds under the argument's value, or None if there is no such argument."""
        chosen = self.optional_string(name)
        if chosen is not None and chosen not in choices:
            raise InputError(f"there is no {name} {chosen[:80]!r}; choose from {', '.join(choices)}")
        return None if chosen is None else choices[chosen]

    def pairs(self, name: str) -> dict[str, str]:
        """Read an object of strings. In a query, that is any number of `name=FIELD=VALUE`."""
        if isinstance(self.given, MultiDict):
            parts = [pair.partition("=") for pair in self.given.getlist(name) if pair]
            pairs: Any = {field: value if equals else None for field, equals, value in parts}
        else:
            pairs = self.given.get(name) or {}
        if not isinstance(pairs, dict) or not all(isinstance(value, str) for value in pairs.values()):
            raise InputError(f"{name} must be FIELD=VALUE in an address, or an object of strings in JSON")
        return pairs


def api_arguments(*names: str) -> Arguments:
    """Read the arguments of a program's request, in which a key other than `names` is a mistake."""
    try:
        given = request.get_json() if request.method == "POST" else request.args
    except RecursionError:
        given = None
    if not isinstance(given, Mapping) or given.keys() - set(names):
        raise InputError(f"send a JSON object with no keys but {', '.join(names)}")
    return Arguments(given)


def page_arguments() -> Arguments:
    return Arguments(request.args)
