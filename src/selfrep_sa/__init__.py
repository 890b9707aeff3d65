"""Find the phrases a summarizer repeats, trace them to its training data, and clean them out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selfrep_sa.errors import InputError as InputError
from selfrep_sa.version import __version__ as __version__

if TYPE_CHECKING:
    pass

# Public names load on first use, so that importing the package does not import numba.
_HOMES: dict[str, str] = {
}

__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
