"""Reading an explanation back. This is the package's only reader of what `explain` saves or prints."""

import json
import os
from pathlib import Path
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.explaining.results import Cause, ExplainedOutput, Explanation, TeachingPair, UnsupportedSpan
from selfrep_sa.repetition.examples import Excerpt

REPORT_JSON = "report.json"


def read_explanation(saved: str | os.PathLike[str]) -> Explanation:
    """Read the `report.json` of `selfrep explain -o DIR`, that folder, or a file of what `--json` printed.

    The last has only the outputs, so its explanation has no causes, inputs or sources. Its outputs are taken
    for training pairs if they were judged with training data and yet none has `origins`.

    Args:
        saved: The file or folder.

    Returns:
        The explanation, as `explain` returned it.

    Raises:
        InputError: If the file is missing, or is not an explanation.

    Example:
        >>> page = selfrep_sa.save_explanation(selfrep_sa.explain("data/explain/outputs.jsonl"), "saved")
        >>> len(selfrep_sa.read_explanation("saved"))
        8
    """
    path = Path(saved, REPORT_JSON) if Path(saved).is_dir() else Path(saved)
    if not path.is_file():
        raise InputError(f"{path}: no such file; `selfrep explain -o DIR` writes DIR/{REPORT_JSON}")
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, list):
            outputs = tuple(map(_output, data))
            spans = [span for output in outputs for span in output.unsupported]
            own = any(span.why for span in spans) and not any(span.origins for span in spans)
            return Explanation("training pairs" if own else "outputs", outputs, ())
        return Explanation(
            data["subject"],
            tuple(map(_output, data["outputs"])),
            tuple(Cause(**cause | {"records": tuple(cause["records"])}) for cause in data["causes"]),
            tuple(data["inputs"]),
            data["training_pairs"],
            tuple(data["notes"]),
            tuple(map(WhatWasRead.from_dict, data["read"])),
            data["source"],
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not an explanation ({error!r}); run `selfrep explain` again") from error


def _output(saved: dict[str, Any]) -> ExplainedOutput:
    saved["unsupported"] = tuple(map(_span, saved["unsupported"]))
    return ExplainedOutput(**saved)


def _span(saved: dict[str, Any]) -> UnsupportedSpan:
    saved.update(triggers=tuple(saved["triggers"]), origins=tuple(map(_pair, saved["origins"])))
    return UnsupportedSpan(**saved)


def _pair(saved: dict[str, Any]) -> TeachingPair:
    saved.update(target=Excerpt(**saved["target"]), input=saved["input"] and Excerpt(**saved["input"]))
    return TeachingPair(**saved)
