"""Inputs, with their ids and reference summaries, read from any corpus."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.parallel_files import record_starts
from selfrep_sa.corpus.sources import Corpus, open_sources


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each record, blank ones too."""

    name: str
    files: list[Path]
    ids: list[str]
    inputs: list[str]
    targets: list[list[str]]
    """None, one, or with `lists="each"` several."""

    @property
    def references(self) -> list[str] | None:
        """Each record's first target."""
        return [targets[0] if targets else "" for targets in self.targets] if any(self.targets) else None

    def pairs(self) -> tuple[list[str], list[str]]:
        """Inputs and targets to learn from: every pair in which neither is blank."""
        if not any(self.targets):
            raise InputError(
                f"{self.name} has no targets to learn from; name their field with --field, "
                "or give parallel files as input=FILE target=FILE"
            )
        pairs = [(text, t) for text, ts in zip(self.inputs, self.targets, strict=True) for t in ts or [""]]
        whole = [pair for pair in pairs if all(map(str.strip, pair))]
        if not whole:
            raise InputError(f"{self.name} has no record with both an input and a target; check the fields")
        if len(whole) < len(pairs):
            notes.warning(f"Records skipped for a blank input or target: {len(pairs) - len(whole):,}.")
        return [text for text, _ in whole], [target for _, target in whole]


def read_examples(corpus: Corpus, reading: ReadOptions | None = None) -> Examples:
    """A record's only text is its input. Its id, if it has none, is its number."""
    sources = open_sources(corpus, reading)
    name = ", ".join(source.name for source in sources[:3]) + ", ..." * (len(sources) > 3)
    examples = Examples(name, [path for source in sources for path in source.paths], [], [], [])
    for source in sources:
        prefix = f"{source.name}:" if len(sources) > 1 else ""
        for inputs, *others in source.batches():
            firsts = record_starts(inputs.records)[:-1].tolist()
            examples.inputs.extend(inputs.texts[row] for row in firsts)
            ids = inputs.ids
            examples.ids.extend(ids[row] if ids else f"{prefix}{inputs.records[row]}" for row in firsts)
            if others:
                texts, starts = list(others[0].texts), record_starts(others[0].records).tolist()
                examples.targets.extend(texts[start:stop] for start, stop in pairwise(starts))
            else:
                examples.targets.extend([] for _ in firsts)
    if not any(map(str.strip, examples.inputs)):
        raise InputError(
            f"{name} has no text to summarize; check the file, or name a field with --input-field"
        )
    return examples
