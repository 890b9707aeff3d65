"""Scores as a table."""

from collections.abc import Callable, Sequence

from selfrep_sa.scoring.scores import Score
from selfrep_sa.views.spreadsheet import to_csv
from selfrep_sa.views.tables import MISSING, Exhibit, Value


def scores_exhibit(scores: Sequence[Score]) -> Exhibit:
    """Only the columns that some set has."""
    columns: dict[str, Callable[[Score], Value]] = {
        "Set": lambda s: s.name,
        "Summaries": lambda s: s.documents,
        "Score": lambda s: s.score,
        "Score (words)": lambda s: s.score_words,
        "Repetition": lambda s: s.mean_repetition,
        "Length": lambda s: s.mean_length,
        "diversity": lambda s: s.diversity,
    }
    if matched := scores[0].matched:
        columns[f"Score at {matched.documents:,}"] = _matched
    columns["Novel 1- to 4-grams, %"] = _novelty
    shown = {name: cell for name, cell in columns.items() if any(cell(s) is not None for s in scores)}
    notes = [
        "Score: the share of summaries that share a phrase with another. Repetition: mean of Equation 1.",
        *(f"{s.name}: {s.blank_documents:,} blank summaries skipped." for s in scores if s.blank_documents),
        scores[0].signature,
    ]
    decimals = {"Score": 4, "Score (words)": 4, "Repetition": 4, "Length": 1, "diversity": 6}
    return Exhibit(
        "Self-repetition",
        list(shown),
        [[cell(s) for cell in shown.values()] for s in scores],
        notes,
        decimals,
    )


def per_summary_csv(scores: Sequence[Score]) -> str:
    """With several sets, a last column names each row's."""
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


def _matched(scored: Score) -> str | None:
    return f"{scored.matched.score:.3f} ± {scored.matched.spread:.3f}" if scored.matched else None


def _novelty(scored: Score) -> str | None:
    return " ".join(MISSING if share is None else f"{share:.2f}" for share in scored.novelty or ()) or None
