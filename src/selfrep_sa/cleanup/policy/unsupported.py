"""The training pairs that `explain` names, whose targets say what their inputs do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import first_of_each, groups_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.cleanup.find.snapping import snap
from selfrep_sa.cleanup.find.training_data import TrainingData, origin_of
from selfrep_sa.cleanup.proposals import Proposal, positions
from selfrep_sa.corpus.what_was_read import listed
from selfrep_sa.explaining.results import Explanation
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import counted, shortened


class _Target(NamedTuple):
    """A target as an explanation names it. Only the file's last name counts, since the folder may differ."""

    file: str
    record: int
    field: str
    turn: int


@dataclass
class _Marks:
    """What is said against one target: its unsupported spans, by their characters, and what they cause."""

    spans: dict[tuple[int, int], str] = field(default_factory=dict)
    triggers: list[str] = field(default_factory=list)
    outputs: set[int] = field(default_factory=set)


def pair_proposals(
    data: TrainingData, told: Explanation, drop_records: bool, rows_before: int
) -> Iterator[Proposal]:
    """A row for each pair: first those with a trigger, then by outputs, then in the explanation's order.

    A row cuts the sentences that hold the unsupported words. It drops the record if no other would be left.
    """
    files = {PurePath(origin.file).name for shard in data.index.shards for origin in shard.catalog.origins}
    marked = sorted(
        _marked_targets(told, files).items(),
        key=lambda entry: (not entry[1].triggers, -len(entry[1].outputs)),
    )
    if not marked:
        notes.warning("The explanation names no training pair; `selfrep explain --train CORPUS` ranks them.")
        return
    documents, spans = _locate(data, marked)
    found = snap(data, *np.array(spans, np.int64).reshape(-1, 3).T)
    for number, rows in groups_of(found["phrase"].copy()):
        marks, document = marked[number][1], documents[number]
        cuts = found["outer"][rows][first_of_each(positions(found["outer"][rows], "start"))]
        whole = cuts["words"].sum() >= data.records.document_tokens[document]
        reason = f"its input lacks {listed(dict.fromkeys(f'“{shortened(t)}”' for t in marks.spans.values()))}"
        reason += f", which is written when the input has “{marks.triggers[0]}”" if marks.triggers else ""
        reason += f"; named as a source of {counted(len(marks.outputs), 'output')}" * bool(marks.outputs)
        row = Proposal(
            "unsupported", "review", None, reason, outputs=len(marks.outputs), lead=rows_before + number + 1
        )
        if drop_records or whole or not found["outer_balanced"][rows].all():
            text = shortened(data.index.text_of(document))
            yield replace(row, text=text, records=data.records.of_document[[document]])
        else:
            yield replace(row, cuts=cuts)


def _marked_targets(told: Explanation, files: set[str]) -> dict[_Target, _Marks]:
    """The explained texts themselves if they are training targets, and else the pairs that taught them."""
    marked: dict[_Target, _Marks] = defaultdict(_Marks)
    for number, output in enumerate(told):
        name = PurePath(output.file).name
        for span in output.unsupported:
            if told.subject == "training pairs" or (
                name in files and not told.training_pairs and not span.why
            ):
                marks = marked[_Target(name, output.record, output.field, output.turn or 0)]
                marks.spans[span.start, span.end] = span.phrase
                marks.triggers += span.triggers[:1]
                continue
            for pair in (pair for pair in span.origins if pair.unsupported):
                marks = marked[_Target(PurePath(pair.file).name, pair.record, pair.field, pair.turn or 0)]
                marks.spans[pair.start, pair.end] = pair.target.match
                marks.triggers += [pair.trigger] if pair.trigger else []
                marks.outputs.add(number)
    return marked


def _locate(
    data: TrainingData, marked: list[tuple[_Target, _Marks]]
) -> tuple[list[int], list[tuple[int, int, int]]]:
    """Each target's document; and the place, length and target of each span. The text must still match."""
    index = data.index
    numbers, turns = index.records.numbers(), index.records.turns()
    wanted = np.isin(numbers, [target.record for target, _ in marked])
    candidates = np.flatnonzero(wanted & ~data.has_role(np.arange(index.documents), "input"))
    texts: dict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)
    for document, text in zip(candidates.tolist(), index.records.texts(candidates), strict=True):
        texts[int(numbers[document]), int(turns[document])].append((document, text))
    documents, spans = [], []
    for number, (target, marks) in enumerate(marked):
        fitting = [
            (document, text)
            for document, text in texts[target.record, target.turn]
            if all(text[start:end] == phrase for (start, end), phrase in marks.spans.items())
        ]
        if not fitting:
            raise InputError(
                f"the explanation is of other data: no target of record {target.record} in {index.name} has "
                f"“{shortened(next(iter(marks.spans.values())))}” where it says; "
                "run `selfrep explain` on these files"
            )
        document, text = max(fitting, key=lambda entry: _agreement(target, *origin_of(index, entry[0])))
        starts, ends = WORDS.spans(text)
        documents.append(document)
        for start, end in marks.spans:
            first, last = int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))
            spans += [(int(data.records.document_places[document]) + first, last - first, number)] * (
                last > first
            )
    return documents, spans


def _agreement(target: _Target, file: str, record: int, field: str) -> tuple[bool, bool]:
    return PurePath(file).name == target.file, field == target.field
