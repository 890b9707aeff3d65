"""Scores as a table."""

from collections.abc import Callable, Sequence
from functools import partial

from selfrep_sa.scoring.scores import LOOP_WORDS, Score
from selfrep_sa.views.tables import MISSING, Exhibit, Value, to_csv
from selfrep_sa.views.wording import counted

_BY_PAPER: dict[str, Callable[[Score], Value]] = {
    "Score": lambda s: s.score,
    "Score (words)": lambda s: s.score_words,
    "Repetition": lambda s: s.mean_repetition,
    "Length": lambda s: s.mean_length,
}
_BY_WORDS: dict[str, Callable[[Score], Value]] = {
    "Score (words)": lambda s: s.score_words,
    "Repetition (words)": lambda s: s.mean_repetition_words,
    "Length (words)": lambda s: s.mean_length_words,
}


def scores_exhibit(scores: Sequence[Score]) -> Exhibit:
    """A row for each set, and below it one for each of its groups. Only the columns that some row has."""
    rows = [
        (scored.name if each is scored else f"{scored.by} = {each.name}", each)
        for scored in scores
        for each in (scored, *scored.groups)
    ]
    columns: dict[str, Callable[[Score], Value]] = {"Summaries": lambda s: s.documents}
    notes = [
        "Score: the share of summaries that share a phrase with another. Repetition: mean of Equation 1."
    ]
    if any(scored.tokenizer == "words" for scored in scores):
        columns |= _BY_WORDS
        notes.append(
            "This text is written without spaces, where the paper's tokenizer takes a sentence for one word. "
            "So the figures are by the tokenizer `words`; --json has the paper's too."
        )
    else:
        columns |= _BY_PAPER
    if any(scored.loops for _, scored in rows):
        columns["Loops"] = lambda s: s.loops
        notes.append(f"Loops: the share of summaries that repeat {LOOP_WORDS} words within themselves.")
    columns["diversity"] = lambda s: s.diversity
    for size in dict.fromkeys(scored.matched.documents for _, scored in rows if scored.matched):
        columns[f"Score at {size:,}"] = partial(_matched, size)
    columns["Novel 1- to 4-grams, %"] = _novelty
    shown = {name: cell for name, cell in columns.items() if any(cell(s) is not None for _, s in rows)}
    notes += [
        f"{s.name}: {counted(s.blank_documents, 'blank summary', 'blank summaries')} skipped."
        for s in scores
        if s.blank_documents
    ]
    decimals = {name: 1 if name.startswith("Length") else 4 for name in (*_BY_PAPER, *_BY_WORDS, "Loops")}
    return Exhibit(
        "Self-repetition",
        ["Set", *shown],
        [[name, *(cell(scored) for cell in shown.values())] for name, scored in rows],
        [*notes, scores[0].signature],
        decimals | {"diversity": 6},
    )


def per_summary_csv(scores: Sequence[Score]) -> str:
    """A row for each summary. With several sets, a last column has the name of the row's set."""
    several = len(scores) > 1
    rows = (
        (*row, scored.name) if several else row
        for scored in scores
        for row in zip(
            scored.per_summary.record.tolist(),
            scored.per_summary.length.tolist(),
            scored.per_summary.repetition.tolist(),
            strict=True,
        )
    )
    return to_csv(["record", "length", "repetition"] + ["name"] * several, rows)


def _matched(size: int, scored: Score) -> str | None:
    matched = scored.matched
    return f"{matched.score:.3f} ± {matched.spread:.3f}" if matched and matched.documents == size else None


def _novelty(scored: Score) -> str | None:
    return " ".join(MISSING if share is None else f"{share:.2f}" for share in scored.novelty or ()) or None
