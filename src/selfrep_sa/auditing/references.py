"""The human summaries that an audit shows beside the systems'."""

import os
from contextlib import suppress
from dataclasses import replace

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.layouts.names import kind_of
from selfrep_sa.corpus.layouts.places import Purpose
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.index.loading import Indexable, existing_index, several
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import Systems

NAME = "references"


def load_references(
    references: Indexable | None, summaries: Systems, inputs: Corpus | None, reading: ReadOptions
) -> Collection | None:
    """`references`; or else the reference column of the first file of summaries, if it has one besides."""
    if references is None:
        references = _file_with_references(several(summaries)[0], reading)
    if references is None:
        return None
    if index := existing_index(references):
        return replace(Collection.of_index(index, None), name=NAME)
    found = read_summaries(references, inputs=inputs, reading=reading, prefer_reference=True)  # type: ignore[arg-type]
    return Collection.of_summaries(replace(found, name=NAME))


def _file_with_references(summaries: object, reading: ReadOptions) -> str | os.PathLike[str] | None:
    if not isinstance(summaries, str | os.PathLike) or not os.path.isfile(summaries):  # noqa: PTH113
        return None
    with suppress(InputError):
        own = _main_field(summaries, reading, "summaries")
        human = _main_field(summaries, for_other_files(reading), "references")
        return summaries if own != human and kind_of(human[-1]) == "reference" else None
    return None


def _main_field(file: str | os.PathLike[str], reading: ReadOptions, purpose: Purpose) -> Field:
    _, layout = open_sources(file, reading)[0].parts[0].open(purpose)
    return layout.texts[-1][0]
