"""Fine-tuning a summarizer, in a seeded run that can be stopped and resumed."""

from __future__ import annotations

import os
import shutil
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Unpack

from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.base.fingerprints import fingerprint_of_texts
from selfrep_sa.base.progress import notes
from selfrep_sa.base.safe_output import PARTIAL, sole_writer, write_json
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.models import run_records
from selfrep_sa.models.chats import message_text
from selfrep_sa.models.settings import Training
from selfrep_sa.models.training_pairs import input_key, read_model_data

_CHECKPOINTS = "selfrep-checkpoints"


@dataclass(frozen=True)
class Finetuning:
    """A finished fine-tuning.

    Attributes:
        path: The model's folder, for `generate` or `from_pretrained`.
        pairs: The number of inputs with an answer that it learned from.
        steps: The number of optimizer steps.
        loss: The mean training loss of the last steps.
        truncated_inputs: How many inputs were longer than the model was given.
        truncated_targets: How many targets were longer than the limit.
        read: Which files, fields and split were read.
    """

    path: Path
    pairs: int
    steps: int
    loss: float
    truncated_inputs: int
    truncated_targets: int
    read: WhatWasRead


def finetune(
    model: str | os.PathLike[str],
    corpus: Corpus,
    output: str | os.PathLike[str],
    training: Training | None = None,
    *,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> Finetuning:
    """Fine-tune a model on the inputs and targets of a corpus. It needs the extra `models`.

    In chat data, each assistant turn is learned from all that precedes it. Rejected answers are left out. An
    unfinished run with the same data and settings is resumed, and a finished one is reused.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        corpus: Pairs, instruction data or chats, in any format.
        output: The folder for the fine-tuned model.
        training: The settings. The default is `Training()`.
        force: Replace a model that comes from other data or settings.
        **reading: How to read the corpus.

    Returns:
        The model's folder, and the figures of the run.

    Raises:
        InputError: If the corpus has no targets, the model cannot be loaded, or `output` holds other work.

    Example:
        >>> tuned = selfrep_sa.finetune("google-t5/t5-small", "data/train.jsonl", "tuned")  # doctest: +SKIP
    """
    folder, training = Path(output), training or Training()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the model")
    if folder.resolve() == Path(model).resolve():
        raise InputError(f"{folder} holds the model to start from; choose another output")
    data = read_model_data(corpus, reading)
    inputs, targets = data.pairs()
    request = {
        "model": run_records.model_fingerprint(os.fspath(model)),
        "data": fingerprint_of_texts(map(input_key, inputs), map(message_text, targets)),
        **{key: value for key, value in asdict(training).items() if key not in ("save_every", "cpu")},
    }
    record_path, checkpoints = folder / run_records.TRAINING_RECORD, folder / _CHECKPOINTS
    record = run_records.read_record(record_path)
    same = record.get("request") == request
    if same and record.get("finished") and all((folder / name).is_file() for name in record["files"]):
        notes.info(f"{folder} is already fine-tuned.")
        shutil.rmtree(checkpoints, ignore_errors=True)
        return _result(folder, record, data.read)
    if not (same or force):
        _refuse_to_replace(folder, record, request)
    require_extra("models", "torch", "transformers", "accelerate")
    from selfrep_sa.models.trainer import train

    with sole_writer(folder):
        if not same and checkpoints.exists():
            shutil.rmtree(checkpoints)
        saved = checkpoints / "model"
        saved.mkdir(parents=True, exist_ok=True)
        replaced = record.get("files", [])
        write_json(record_path, {"finished": False, "files": replaced, "request": request})
        facts = train(os.fspath(model), inputs, targets, training, checkpoints, saved)
        for name in replaced:
            (folder / Path(name).name).unlink(missing_ok=True)
        files = [file.replace(folder / file.name).name for file in sorted(saved.glob("*.*"))]
        versions = {name: version(name) for name in ("torch", "transformers")}
        record = {
            "finished": True,
            "model": os.fspath(model),
            "read": asdict(data.read),
            "pairs": len(inputs),
            **facts,
        }
        write_json(record_path, record | {"files": files, "versions": versions, "request": request})
        shutil.rmtree(checkpoints)
    return _result(folder, record, data.read)


def _refuse_to_replace(folder: Path, record: dict[str, Any], request: dict[str, Any]) -> None:
    """A run that failed before its first checkpoint left nothing worth keeping."""
    if record:
        if record.get("files") or any((folder / _CHECKPOINTS).glob("checkpoint-*")):
            raise run_records.other_request(folder, record["request"], request)
    elif any(entry.name != _CHECKPOINTS and not entry.name.startswith(PARTIAL) for entry in folder.glob("*")):
        raise InputError(
            f"{folder} holds files that selfrep did not write; choose another output, or pass --force"
        )


def _result(folder: Path, record: dict[str, Any], read: WhatWasRead) -> Finetuning:
    truncated = record["truncated_inputs"], record["truncated_targets"]
    return Finetuning(folder, record["pairs"], record["steps"], record["losses"][-1][1], *truncated, read)
