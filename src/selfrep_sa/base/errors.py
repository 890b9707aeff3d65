"""The error that a user can mend, and checks that raise it."""

from importlib.util import find_spec


class InputError(ValueError):
    """Wrong input, as a kind of `ValueError`. The message names the file and record, the cause and the
    remedy.

    The command line prints it without a traceback, and exits with status 2.
    """


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command if one of an extra's modules is missing."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise InputError(
            f"this needs {' and '.join(missing)}: run `pip install '.[{extra}]'` in the selfrep-sa checkout"
        )


def require_count(name: str, value: int | None) -> None:
    if value is not None and value < 0:
        raise InputError(f"{name} is {value}; it must be 0 or more")
