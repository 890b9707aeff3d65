"""Signs that a file's text is not what its owner takes it for: filler, decoder debris and escapes."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.text.texts import Texts

DEBRIS_MARKS = (
    r"<(?:/?(?:n|q|s|t|pad|unk|mask|[bes]os|sep|extra_id_\d+)|0x[0-9A-F]{2}|(?:start|end)_of_turn|\|\w+\|)>",
    r"\[(?:SEP|CLS|PAD|UNK|MASK|X_SEP|/?INST|unused\d+)\]",
    "@@ ",
    "▁",
    "Ġ",
    r"##(?<= ##)(?=[a-z])",
    "\ufffd",
)
"""Patterns for the special tokens and subword marks that a decoder should have removed.

Each starts with a fixed character, which lets `re` skip through text quickly.
"""
DEBRIS = re.compile("|".join(DEBRIS_MARKS))

_ENTITY = re.compile(r"&(?:apos|quot|amp|lt|gt|#\d+|#x[0-9a-f]+);")
# "\nu" and "\neq" are LaTeX, so a lower-case letter may follow only where a sentence has ended.
_ESCAPED_NEWLINE = re.compile(r"\\n(?:(?![a-z])|(?<=[.!?:]\\n)|(?<=[.!?:] \\n))")

_SAMPLED_TEXTS = 1000
_SEARCHED_TEXTS = 200
_SAMPLED_BYTES = 1000
_SEARCHED_BYTES = 1 << 19
_MIN_TEXTS = 5
_FILLER_SHARE = 0.25
_DEBRIS_SHARE = 0.2
_ESCAPE_SHARE = 0.03


class Oddity(NamedTuple):
    """A line or a mark, and the share of the sampled texts that have it."""

    text: str
    share: float


def filler_line(texts: Texts) -> Oddity | None:
    """The line that a quarter or more of the texts consist of, such as "N/A", if there is one."""
    sample = _sample(texts, _SAMPLED_TEXTS)
    for line, copies in Counter(sample).most_common(1):
        if copies >= max(_MIN_TEXTS, _FILLER_SHARE * len(sample)):
            return Oddity(line, copies / len(sample))
    return None


def decoder_debris(texts: Texts) -> Oddity | None:
    """The commonest piece of debris, if a fifth or more of the texts hold some."""
    sample = _sample(texts, _SEARCHED_TEXTS)
    return _commonest(DEBRIS, sample, _DEBRIS_SHARE) if len(sample) >= _MIN_TEXTS else None


def note_oddities(documents: Documents) -> list[str]:
    """Warn of a filler line or of decoder debris in a set of outputs, and return the warnings."""
    warnings = []
    if filler := filler_line(documents.texts):
        warnings.append(
            f"{documents.file}: about {filler.share:.0%} of the summaries are the same line, "
            f"{filler.text[:80]!r}. If it is filler for missing outputs, blank it: it counts as repetition."
        )
    if debris := decoder_debris(documents.texts):
        warnings.append(
            f"{documents.file}: about {debris.share:.0%} of the summaries hold decoder debris "
            f"such as {debris.text!r}, which changes the paper's score; replace it, or decode again."
        )
    for warning in warnings:
        notes.warning(warning)
    return warnings


def escape_warning(texts: Texts) -> str | None:
    """A sentence on escapes that would hide phrases from a search, if the texts have many."""
    start = texts.data[:_SEARCHED_BYTES].tobytes()
    if b"&" not in start and b"\\" not in start:
        return None
    sample = _sample(texts, _SEARCHED_TEXTS)
    escape, remedy = _commonest(_ENTITY, sample, _ESCAPE_SHARE), "unescape them, as html.unescape does"
    if escape is None and not any("\n" in text for text in sample):
        escape, remedy = _commonest(_ESCAPED_NEWLINE, sample, _ESCAPE_SHARE), "replace each with a space"
    if escape is None:
        return None
    return (
        f"about {escape.share:.0%} of the texts hold escapes such as {escape.text}, which are read as they "
        f"stand, so a phrase that touches one is not found; {remedy}."
    )


def _commonest(pattern: re.Pattern[str], sample: list[str], least_share: float) -> Oddity | None:
    found = [match[0].strip() for match in map(pattern.search, sample) if match]
    if not found or len(found) < least_share * len(sample):
        return None
    return Oddity(Counter(found).most_common(1)[0][0], len(found) / len(sample))


def _sample(texts: Texts, size: int) -> list[str]:
    """The starts of evenly spread texts, without the blank ones."""
    rows = np.arange(min(len(texts), size))
    if len(texts) > size:
        # A golden-ratio stride spreads evenly and falls in step with no period of the file.
        rows = (rows * 0.6180339887 % 1 * len(texts)).astype(np.int64)
    data = texts.data.data
    spans = zip(texts.offsets[rows].tolist(), texts.offsets[rows + 1].tolist(), strict=True)
    starts = (str(data[start : min(end, start + _SAMPLED_BYTES)], "utf-8", "ignore") for start, end in spans)
    return [text for text in map(str.strip, starts) if text]
