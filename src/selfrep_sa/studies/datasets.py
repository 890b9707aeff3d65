"""Reading a study's datasets: which roles a split has, and how large it is."""

from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.studies.results import DatasetSize
from selfrep_sa.studies.toml_file import Dataset
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import CASED


def split_reading(dataset: Dataset, key: str) -> ReadOptions:
    """Give the options for one of a dataset's keys. In a folder of splits, they choose that key's split."""
    split = "test" if key == "references" else key
    sources = open_sources(getattr(dataset, key), {**for_other_files(dataset.reading), "split": split})
    return {"split": split, **dataset.reading} if sources[0].split == split else dataset.reading


def has_pairs(files: list[Path], reading: ReadOptions) -> bool:
    """Say whether the first records have both inputs and targets. A file without records is an error."""
    batch = next((batch for source in open_sources(files, reading) for batch in source.batches()), None)
    if batch is None:
        raise InputError(f"{files[0]} has no records")
    return {"input", "target"} <= {documents.role for documents in batch}


def dataset_size(name: str, dataset: Dataset) -> DatasetSize:
    keys = {"train": "train", "validation": "validation", "test": "test" if dataset.test else "references"}
    records, read, input_length = {}, {}, None
    for split, key in keys.items():
        if files := getattr(dataset, key):
            records[split], tokens, read[split] = _count(files, split_reading(dataset, key), key == "test")
            if key == "test" and records[split]:
                input_length = tokens / records[split]
    train, validation, test = map(records.get, keys)
    return DatasetSize(name, train, validation, test, input_length, read)


def _count(files: list[Path], reading: ReadOptions, with_inputs: bool) -> tuple[int, int, WhatWasRead]:
    """Count the records whose input, or else whose only text, is not blank; and its tokens, if asked to."""
    records = tokens = 0
    sources = open_sources(files, reading)
    for batch in (batch for source in sources for batch in source.batches()):
        role: Role = "input" if any(documents.role == "input" for documents in batch) else batch[0].role
        counted = [documents for documents in batch if documents.role == role and not documents.side]
        records += len(distinct(np.empty(0, np.int64), *(d.records[~blank(d.texts)] for d in counted)))
        if with_inputs:
            tokens += sum(int(CASED.cut(documents.texts).lengths.sum()) for documents in counted)
    return records, tokens, WhatWasRead.merged(source.read for source in sources)
