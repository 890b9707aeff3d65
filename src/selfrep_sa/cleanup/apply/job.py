"""One run of a plan over its sources, wherever the cleaned data goes: reading, writing and measuring."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from selfrep_sa.base import progress
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import in_background
from selfrep_sa.cleanup.apply.cleaned import Cleaned, Remaining, Totals
from selfrep_sa.cleanup.apply.editing import SourceEditor, source_editors
from selfrep_sa.cleanup.apply.file_editor import FileEditor
from selfrep_sa.cleanup.apply.measuring import ScoreSample, indexed, measure
from selfrep_sa.cleanup.apply.removal_log import RemovalLog
from selfrep_sa.cleanup.plan_file import Decisions
from selfrep_sa.corpus.locations.files import suffix_of
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.rewriting.writing import check_rewritable
from selfrep_sa.corpus.sources import Corpus, Source
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.corpus.whole_records import aligned_with
from selfrep_sa.index.build.sharding import Batch
from selfrep_sa.index.index import Index
from selfrep_sa.profiling.contamination import load_test_sets
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.scoring.scores import Score
from selfrep_sa.views.wording import counted


class Job:
    """Reads the sources and measures their cleaned text. The writers run while that text is sorted."""

    def __init__(self, decisions: Decisions, sources: Sequence[Source], memory: str | int | None):
        self.decisions = decisions
        self._sources = sources
        self._memory = memory
        self._editors = source_editors(sources, decisions.sources, list(decisions.cuts.values()))
        self._tests: list[Index] = []
        self._warnings: list[str] = []
        for number, reason in check_rewritable(sources).items():
            if self._editors[number].drops_records:
                raise InputError(
                    f"no record can be dropped, because {reason}; mark the rows that drop records keep, "
                    "or save the sheet as CSV and clean that"
                )

    def _warn_of_siblings(self) -> None:
        dropping = [editor.source for editor in self._editors if editor.drops_records]
        dropping = [
            source for source in dropping if suffix_of(source.name) != ".json"
        ]  # Its lines are no records.
        aligned = [
            (source, name) for source, name in zip(dropping, aligned_with(dropping), strict=True) if name
        ]
        for source, sibling in aligned[:1]:
            more = f" The same holds for {counted(len(aligned) - 1, 'more file')}." * (len(aligned) > 1)
            self._warn(
                f"{source.name} had as many lines as {sibling} beside it, and now has fewer.{more} "
                "If they are parallel, clean them together as input=FILE target=FILE."
            )

    def find_tests(self, corpus: Corpus, reading: ReadOptions) -> None:
        """Index the test sets that the plan names, and the held-out splits of the corpus."""
        try:
            self._tests = load_test_sets(corpus, [*map(Path, self.decisions.plan.test)], reading)
            self._tests += load_test_sets(corpus, None, reading)
        except InputError as error:
            self._tests = []
            self._warn(f"Contamination was not measured: {error}.")

    def run(self, write: Callable[[Part, FileEditor], None], log_file: IO[bytes] | None) -> Cleaned:
        """Call `write` for each file, and gather all that the result says about the data."""
        plan, editors = self.decisions.plan, self._editors
        rows = [row for row in plan.rows if row.id in self.decisions.cuts]
        log = RemovalLog(rows, sum(editor.removals for editor in editors), log_file)
        sample = ScoreSample(plan)
        files = [file for editor in editors for file in editor.files.values()]

        def write_source(editor: SourceEditor) -> None:
            for part in editor.source.parts:
                editor.files[part.origin.name].start(part.final_layout(), log)
                write(part, editor.files[part.origin.name])

        def batches() -> Iterator[Batch]:
            for number, editor in enumerate(editors):
                yield from _cleaned_batches(number, editor, sample)
                run_later(partial(write_source, editor))

        with progress.task("Writing and measuring the cleaned data"), in_background() as run_later:
            run_later(self._warn_of_siblings)
            after, remaining, score_before, score_after = self._measured(batches(), sample)
        if any(file.spared for file in files):  # What was measured is then not quite what was written.
            sample = ScoreSample(plan)
            again = (_cleaned_batches(n, editor.as_written(), sample) for n, editor in enumerate(editors))
            after, remaining, score_before, score_after = self._measured(chain.from_iterable(again), sample)
        applied = log.applied_rows()
        return Cleaned(
            name=plan.name,
            output=None,
            files=(),
            cuts=sum(row.cuts for row in applied),
            characters_cut=sum(row.characters for row in applied),
            records_dropped=sum(row.records_dropped for row in applied),
            rows=tuple(applied),
            samples=tuple(log.samples),
            skipped=tuple(skipped for file in files for skipped in file.skipped),
            undecided=self.decisions.undecided,
            warnings=tuple(self._warnings),
            totals_before=self._totals_before(),
            totals_after=after,
            remaining=remaining,
            scored_role=sample.role,
            scored_every=sample.every,
            before=score_before,
            after=score_after,
            checksums=(),
            read=WhatWasRead.merged(source.read for source in self._sources),
            removed=log.entries,
        )

    def _measured(
        self, batches: Iterable[Batch], sample: ScoreSample
    ) -> tuple[Totals, Remaining, Score | None, Score | None]:
        """The profile of the cleaned text, and the scores before and after. `batches` fills `sample`."""
        index = indexed(self.decisions.plan.name, batches, self._memory)
        with in_background(bulky=True) as run_later:
            scores = run_later(sample.scores)
            totals, remaining = measure(index, self._tests, self._memory)
        before, after = scores()
        return totals, remaining, before, after

    def _totals_before(self) -> Totals:
        """The plan has them, unless it is an old one or saw other text or other test sets."""
        plan = self.decisions.plan
        items = sum(len(RecordTable.of(test)) for test in self._tests) or None
        if (
            plan.repeated_tokens
            and items in (None, plan.test_items)
            and not any(e.has_more_text for e in self._editors)
        ):
            contaminated = None if items is None else plan.contaminated
            return Totals(plan.records, plan.documents, plan.words, plan.repeated_tokens, items, contaminated)
        batches = (
            (number, batch) for number, source in enumerate(self._sources) for batch in source.batches()
        )
        return measure(indexed(plan.name, batches, self._memory), self._tests, self._memory)[0]

    def _warn(self, warning: str) -> None:
        self._warnings.append(warning)
        progress.notes.warning(warning)


def _cleaned_batches(number: int, editor: SourceEditor, sample: ScoreSample) -> Iterator[Batch]:
    for before, after in editor.batches():
        sample.add(before, after)
        yield number, after
