"""Signs that a file of summaries is not what its owner takes it for."""

import re
from collections import Counter

import numpy as np

from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.documents import Documents

_DEBRIS = re.compile(
    r"</?(?:n|q|s|t|pad|unk|extra_id_\d+)>|<\|\w+\|>|\[(?:SEP|CLS|PAD|UNK|X_SEP)\]|@@ |▁|Ġ| ##\w"
)
_SAMPLE = 1000
_FEWEST = 5


def note_oddities(documents: Documents) -> None:
    """Call out a filler line or decoder debris, judging by the starts of a seeded sample."""
    texts = documents.texts
    rows = np.arange(len(texts))
    if len(rows) > _SAMPLE:
        # A golden-ratio stride spreads evenly and falls in step with no period of the file.
        rows = (np.arange(_SAMPLE) * 0.6180339887 % 1 * len(rows)).astype(np.int64)
    data = texts.data.data
    spans = zip(texts.offsets[rows].tolist(), texts.offsets[rows + 1].tolist(), strict=True)
    sample = [str(data[start : min(end, start + 1000)], "utf-8", "ignore").strip() for start, end in spans]
    sample = [text for text in sample if text]
    if len(sample) < _FEWEST:
        return
    ((filler, copies),) = Counter(sample).most_common(1)
    if copies >= max(_FEWEST, len(sample) / 4):
        notes.warning(
            f"{documents.file}: about {copies / len(sample):.0%} of the summaries are the same line, "
            f"{filler[:80]!r}. If it is filler for missing outputs, blank it: it counts as repetition."
        )
    few = sample[:: len(sample) // 200 + 1]
    debris = [match[0].strip() for match in map(_DEBRIS.search, few) if match]
    if len(debris) >= len(few) / 5:
        notes.warning(
            f"{documents.file}: about {len(debris) / len(few):.0%} of the summaries hold decoder debris "
            f"such as {Counter(debris).most_common(1)[0][0]!r}, which changes the paper's score; "
            "replace it, or decode again."
        )
