"""Generating a summary for each input, in a run that can be stopped and resumed."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Unpack

from selfrep_sa.auditing.report_file import read_report
from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.base.fingerprints import checksum_of_file, fingerprint_of_texts
from selfrep_sa.base.progress import notes, task
from selfrep_sa.base.safe_output import OutputFolder, sole_writer
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.models import run_records
from selfrep_sa.models.decoding import special_token_ids
from selfrep_sa.models.journal import Journal
from selfrep_sa.models.settings import Decoding
from selfrep_sa.models.training_pairs import ModelData, any_instructed, input_key, input_text, read_model_data

# On a processor, wider batches gain nothing and wait longer for their slowest summary.
_CPU_BATCH, _GPU_BATCH = 8, 32


@dataclass(frozen=True)
class Generation:
    """A finished run of `generate`.

    Attributes:
        path: The JSONL file that was written.
        summaries: The outputs, in the order of the inputs. That of a blank input is empty.
        truncated: How many inputs were longer than the model was given.
        blank: How many inputs were blank.
        settings: Everything that is recorded beside the output.
        read: Which files, fields and split were read.
    """

    path: Path
    summaries: tuple[str, ...]
    truncated: int
    blank: int
    settings: dict[str, Any]
    read: WhatWasRead


def generate(
    model: str | os.PathLike[str],
    inputs: Corpus,
    output: str | os.PathLike[str],
    decoding: Decoding | None = None,
    *,
    avoid: str | os.PathLike[str] | Sequence[str] = (),
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> Generation:
    """Summarize each document, or answer each prompt or chat. It needs the extra `models`.

    A chat that ends with an answer is answered again, and its own answer becomes the reference. An unfinished
    run is resumed, and a finished one is reused.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        inputs: Documents, instructions or chats, in any format.
        output: The JSONL file to write.
        decoding: The settings. The default leaves them to the model.
        avoid: Phrases to write only if the input has them: a list, a `.txt` file, or an audit's
            `report.json`.
        force: Replace an output that was edited, or that comes from other data or settings.
        **reading: How to read the inputs.

    Returns:
        The outputs, and the settings that made them.

    Raises:
        InputError: If there is no input, the model cannot be loaded, a setting does not fit it, or `output`
            holds other work.

    Example:
        >>> done = selfrep_sa.generate("google-t5/t5-small", "data/inputs.txt", "out.jsonl")  # doctest: +SKIP
    """
    path, decoding = Path(output), decoding or Decoding()
    if path.suffix != ".jsonl":
        raise InputError(f"the output is JSON Lines; name it {path.with_suffix('.jsonl')}")
    data = read_model_data(inputs, reading)
    if path.exists() and any(path.samefile(file) for file in data.files):
        raise InputError(f"{path} is an input; choose another output")
    phrases = _phrases_to_ban(avoid) if isinstance(avoid, str | os.PathLike) else list(avoid)
    request = {
        "model": run_records.model_fingerprint(os.fspath(model)),
        "inputs": fingerprint_of_texts(
            (record.id for record in data.records),
            (input_key(record.asked) for record in data.records),
            data.references or (),
        ),
        **{key: value for key, value in asdict(decoding).items() if key not in ("batch_size", "device")},
        "avoid": phrases,
    }
    record_path = path.with_suffix(".settings.json")
    record = run_records.read_record(record_path)
    if record and path.is_file() and record.get("output") == checksum_of_file(path):
        if record["request"] == request:
            notes.info(f"{path} is already complete.")
            _journal_path(path).unlink(missing_ok=True)
            return _result(path, record, data.read)
        if not force:
            raise run_records.other_request(path, record["request"], request)
    folder = OutputFolder(path.parent, [path.name, record_path.name], force=force)
    require_extra("models", "torch", "transformers")
    with sole_writer(path):
        summaries, record = _summarize(os.fspath(model), data, decoding, request, path, force)
        with folder.writing(path.name) as temporary:
            _write_rows(temporary, data, summaries)
            record["output"] = checksum_of_file(temporary)
        folder.write_text(record_path.name, json.dumps(record, indent=1) + "\n")
        _journal_path(path).unlink()
    return _result(path, record, data.read)


def _summarize(
    model: str, data: ModelData, chosen: Decoding, request: dict[str, Any], path: Path, force: bool
) -> tuple[list[str], dict[str, Any]]:
    from selfrep_sa.models.avoidance import AvoidPhrases
    from selfrep_sa.models.summarizer import (
        Summarizer,
        choose_device,
        choose_dtype,
        hub_revision,
        memory_advice,
    )

    device = choose_device(chosen.device)
    inputs = [record.asked for record in data.records]
    dtype = choose_dtype(device, chosen.float32)
    summarizer = Summarizer.load(model, chosen.prompt, dtype, instructed=any_instructed(inputs))
    summarizer.model.to(device)
    decoding = summarizer.decoding(chosen)
    limit = summarizer.input_limit(chosen.max_input_tokens, decoding["max_length"])
    used = {
        "revision": hub_revision(model),
        "prompt": summarizer.prompt,
        "max_input_tokens": limit,
        "decoding": decoding,
        "dtype": str(summarizer.model.dtype).removeprefix("torch."),
    }
    journal = Journal(_journal_path(path), request | used, force=force)

    documents = list({input_key(asked): asked for asked in inputs if input_text(asked).strip()}.values())
    encoded, truncated = summarizer.encode(documents, limit)
    # Longest first: little padding, and a batch that is too large for memory fails at once.
    waiting = sorted(set(range(len(documents))) - set(journal.summaries), key=lambda n: (-len(encoded[n]), n))
    if journal.summaries:
        notes.info(f"Resuming: {len(journal.summaries):,} of {len(documents):,} summaries are done.")
    size = chosen.batch_size or (_CPU_BATCH if device.type == "cpu" else _GPU_BATCH)
    with task("Generating", len(waiting)) as advance, memory_advice():
        for start in range(0, len(waiting), size):
            batch = waiting[start : start + size]
            processors = []
            if request["avoid"]:
                own = [input_text(documents[number]) for number in batch]
                candidates = 2 * decoding["num_beams"]
                processors.append(AvoidPhrases(request["avoid"], summarizer.tokenizer, own, candidates))
            written = summarizer.summarize([encoded[number] for number in batch], decoding, processors)
            journal.add(list(zip(batch, written, strict=True)))
            advance(len(batch))

    if unanswered := sum(not summary for summary in journal.summaries.values()):
        notes.warning(
            f"{unanswered:,} outputs are blank. If the model reasons before it answers, raise --max-length."
        )
    numbers = {input_key(document): number for number, document in enumerate(documents)}
    places = [numbers.get(input_key(asked)) for asked in inputs]
    return ["" if place is None else journal.summaries[place] for place in places], {
        "model": model,
        "read": json.loads(json.dumps(asdict(data.read))),
        **used,
        "special_token_ids": special_token_ids(summarizer.model),
        "device": str(device),
        "batch_size": size,
        "documents": len(places),
        "blank": places.count(None),
        "truncated": sum(truncated[place] for place in places if place is not None),
        "versions": {name: version(name) for name in ("torch", "transformers")},
        "request": request,
    }


def _phrases_to_ban(report: str | os.PathLike[str]) -> list[str]:
    """The phrases of an audit's report, or the lines of a text file."""
    if Path(report).suffix == ".txt":
        return list(filter(None, map(str.strip, Path(report).read_text("utf-8-sig").split("\n"))))
    phrases = read_report(report).phrases_to_ban
    if not phrases:
        notes.warning(f"{report} has no finding that is safe to ban, so nothing is avoided.")
    return phrases


def _journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.unfinished")


def _write_rows(path: Path, data: ModelData, summaries: list[str]) -> None:
    columns = {
        "id": [record.id for record in data.records],
        "input": [input_text(record.asked) for record in data.records],
        "generated": summaries,
    }
    if data.references is not None:
        columns["reference"] = data.references
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for row in zip(*columns.values(), strict=True):
            file.write(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) + "\n")


def _result(path: Path, record: dict[str, Any], read: WhatWasRead) -> Generation:
    with path.open("rb") as rows:
        summaries = tuple(json.loads(row)["generated"] for row in rows)
    return Generation(path, summaries, record["truncated"], record["blank"], record, read)
