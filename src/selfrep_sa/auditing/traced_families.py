"""A system's families of repeats, counted in its references and inputs, and traced to its training data."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from itertools import chain, count, pairwise, repeat
from operator import attrgetter

import numpy as np

from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.base.bulk import instances
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.examples import Example, examples_of
from selfrep_sa.repetition.families import Family, make_families
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.amplification import Amplification
from selfrep_sa.tracing.trace_phrases import Trace, trace_words
from selfrep_sa.tracing.usage import amplifications, holder_df

HITS = 5

_COPIED_LISTED = 50


@dataclass(frozen=True)
class TracedFamily(Family):
    """A family, and all that is known of its head.

    Attributes:
        rank: Its place in its list, from 1.
        suspect: Whether it holds a finding.
        finding: The rank of the best finding that it holds.
        in_references: The number of references that have the head. Those for one input count once.
        in_inputs: The number of all the inputs that have it, not only of the outputs' own.
        amplification: Its rate in the outputs over its rate in the training targets.
        trace: Its counts, verdict and hits in the training corpora.
        examples: A few outputs that have it, beside their inputs.
    """

    rank: int
    suspect: bool
    finding: int | None
    in_references: int | None
    in_inputs: int | None
    amplification: Amplification | None
    trace: Trace
    examples: tuple[Example, ...]


Families = tuple[TracedFamily, ...]


class FamilyTracer:
    """Finds and traces the families of one system after another.

    Args:
        parts: The training corpora, cut into an index for each role.
        references: The human references, if there are any.
        top: How many families get examples, slots, hits, near variants and pieces.
        executor: Runs the queries of stored indexes.
    """

    def __init__(
        self, parts: Sequence[Index], references: Collection | None, top: int, executor: Executor | None
    ):
        self._parts, self._references, self._top, self._executor = parts, references, top, executor
        self._last_inputs: tuple[Texts, Index] | None = None

    def families(self, collection: Collection) -> tuple[Families, Families]:
        """The families that most inputs lack, and the first of those that most have. None is suspect."""
        own, copied = heaviest_repeats(collection, self._executor if collection.words.stored_at else None)
        lists = (
            make_families(collection, own, None, self._top),
            make_families(collection, copied, _COPIED_LISTED, min(self._top, _COPIED_LISTED)),
        )
        first, second = (self._traced(collection, families) for families in lists)
        return first, second

    def _traced(self, collection: Collection, families: list[Family]) -> Families:
        if not families:
            return ()
        words = [family.tokens for family in families]
        phrases, unknown = Phrases.of_words(words), [None] * len(families)
        traces = trace_words(
            [f.phrase for f in families], words, self._parts, self._top, HITS, self._executor
        )
        amplified = amplifications(collection, [f.documents for f in families], phrases, self._parts)
        in_references = holder_df(self._references, phrases).tolist() if self._references else unknown
        in_inputs = unknown if collection.inputs is None else self._inputs(collection).df(phrases).tolist()
        examples = examples_of(collection, [(f.places, f.tokens) for f in families[: self._top]])
        inherited = (map(attrgetter(field.name), families) for field in fields(Family))
        marks = count(1), repeat(False), unknown
        evidence = in_references, in_inputs, amplified, traces, chain(examples, repeat(()))
        return tuple(instances(TracedFamily, *inherited, *marks, *evidence))

    def _inputs(self, collection: Collection) -> Index:
        """Systems are as a rule run on the same inputs, which are then indexed once."""
        inputs, last = collection.inputs, self._last_inputs
        assert inputs is not None
        if collection.holders is not None:
            inputs = Texts.of(dict.fromkeys(inputs))
        if not (last and all(map(np.array_equal, vars(inputs).values(), vars(last[0]).values()))):
            documents = Documents("inputs", "input", "input", inputs, np.arange(len(inputs)) + 1)
            last = self._last_inputs = inputs, Index.of_batches("inputs", [(0, (documents,))], WORDS)
        return last[1]


def with_suspects(families: Families, findings: Sequence[Finding]) -> Families:
    """Mark each family that has the words of a finding in its head or in a listed variant."""
    by_start: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        if finding.tokens:
            by_start.setdefault(finding.tokens[:2], []).append(finding)

    first_words = {start[0] for start in by_start}

    def held(words: tuple[str, ...]) -> Iterator[int]:
        if first_words.isdisjoint(words):
            return
        for start in by_start.keys() & {*zip(words), *pairwise(words)}:
            for finding in by_start[start]:
                last = len(words) - len(finding.tokens)
                places = range(last if finding.closes else 0, (0 if finding.opens else last) + 1)
                if any(words[k : k + len(finding.tokens)] == finding.tokens for k in places):
                    yield finding.rank

    def marked(family: TracedFamily) -> TracedFamily:
        best = min(
            (rank for member in (family, *family.variants) for rank in held(member.tokens)), default=None
        )
        return family if best is None else replace(family, suspect=True, finding=best)

    return tuple(map(marked, families)) if by_start else families
