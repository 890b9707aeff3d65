"""JSON files that later releases must read: they carry a format number, and a checksum of themselves."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value


def sealed(format: int, content: dict[str, Any]) -> dict[str, Any]:
    """Return the content with its format number and a checksum, ready to be written."""
    numbered = {"format": format, **content}
    return numbered | {"checksum": checksum_of_value(numbered)}


@contextmanager
def unsealed(path: Path, latest_format: int, remedy: str) -> Iterator[dict[str, Any]]:
    """Yield the content of a sealed file. A missing key or a wrong type within the block counts as damage."""
    try:
        content = dict(json.loads(path.read_bytes()))
        if content["format"] > latest_format:
            raise InputError(
                f"{path} has format {content['format']}, from a later selfrep; upgrade to read it"
            )
        if content.pop("checksum") != checksum_of_value(content):
            raise ValueError("its checksum is wrong")
        yield content
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged or edited ({error}); {remedy}") from error
