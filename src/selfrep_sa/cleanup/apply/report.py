"""The outcome of applying a plan: in the terminal, in a notebook, and as the report to sign off."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from selfrep_sa.base.progress import notes
from selfrep_sa.cleanup.apply.cleaned import AppliedRow, Cleaned, Skipped
from selfrep_sa.cleanup.apply.destination import REMOVED, REPORT_HTML
from selfrep_sa.cleanup.plan import KINDS
from selfrep_sa.views.html import TEMPLATES
from selfrep_sa.views.tables import Exhibit, Value
from selfrep_sa.views.terminal import Screen
from selfrep_sa.views.wording import counted, shortened

if TYPE_CHECKING:
    import pandas

_SKIPPED_NAMED = 3
_REMAINING_IN_TERMINAL = 3
_LINE_CHARACTERS = 90
_ROW_COLUMNS = ("id", "kind", "text", "reason", "cuts", "characters", "records_dropped")


def show_cleaned(cleaned: Cleaned) -> None:
    """Print what went, the counts before and after, the worst of what remains, and where the files are."""
    screen = Screen()
    for sentence in outcome(cleaned):
        screen.say(sentence)
    print()
    change_table(cleaned).show()
    if cleaned.remaining.repeats:
        print()
        screen.say(("The costliest repeats that remain", "bold"))
    for rank, passage in enumerate(cleaned.remaining.repeats[:_REMAINING_IN_TERMINAL], 1):
        counts = f"({passage.length:,} tokens in {counted(passage.records, 'record')})"
        screen.say(
            f"“{shortened(passage.text, _LINE_CHARACTERS)}” ", (counts, "dim"), indent=5, bullet=f"{rank}. "
        )
    if cleaned.output is not None:
        notes.info(
            f"The cleaned data is in {cleaned.output}. Check {Path(cleaned.output, REPORT_HTML)}; "
            f"all that went is in {REMOVED} beside it."
        )


def report_page(cleaned: Cleaned) -> str:
    return TEMPLATES.render(
        "cleaned.html",
        cleaned=cleaned,
        outcome=outcome(cleaned),
        change=change_table(cleaned),
        kinds=kinds_table(cleaned),
        kind_titles={row.kind: KINDS.get(row.kind, row.kind) for row in cleaned.rows},
        rows_by_id={row.id: row for row in cleaned.rows},
        log_name=REMOVED,
    )


def to_html(cleaned: Cleaned) -> str:
    sentences = Markup().join(map(Markup("<p>{}</p>").format, [*outcome(cleaned), *cleaned.warnings]))
    return TEMPLATES.notebook_cell(
        sentences + TEMPLATES.macros("notebook.html").tables([change_table(cleaned)])
    )


def to_frame(cleaned: Cleaned) -> pandas.DataFrame:
    """A row for each row of the plan that removed anything."""
    import pandas

    rows = [[getattr(row, name) for name in _ROW_COLUMNS] for row in cleaned.rows]
    return pandas.DataFrame(rows, columns=list(_ROW_COLUMNS))


def outcome(cleaned: Cleaned) -> list[str]:
    sentences = [
        f"Made {counted(cleaned.cuts, 'cut')} ({counted(cleaned.characters_cut, 'character')}) "
        f"and dropped {counted(cleaned.records_dropped, 'record')}."
    ]
    for reason in dict.fromkeys(each.reason for each in cleaned.skipped):
        sentences.append(_skipped([each for each in cleaned.skipped if each.reason == reason]))
    if cleaned.undecided:
        sentences.append(f"Left alone: {counted(cleaned.undecided, 'row')} marked review.")
    return sentences


def _skipped(skipped: list[Skipped]) -> str:
    places = [f"{each.file}, record {each.record}" for each in skipped[:_SKIPPED_NAMED]]
    more = "; the JSON lists all" * (len(skipped) > _SKIPPED_NAMED)
    fields = counted(len(skipped), "field")
    return f"Skipped the cuts in {fields}, because {skipped[0].reason} ({'; '.join(places)}{more})."


def change_table(cleaned: Cleaned) -> Exhibit:
    before, after = cleaned.totals_before, cleaned.totals_after
    counts = [("Records", before.records, after.records), ("Tokens", before.tokens, after.tokens)]
    counts += [
        (f"Repeated tokens, in runs of {n}", count, after.repeated_tokens[n])
        for n, count in sorted(before.repeated_tokens.items(), key=lambda item: int(item[0]))
    ]
    if before.contaminated is not None:
        counts.append(
            (f"Test items found, of {before.test_items:,}", before.contaminated, after.contaminated or 0)
        )
    rows: list[tuple[Value, ...]] = [(name, old, new, _change(old, new)) for name, old, new in counts]
    explained = ["A token is repeated if it lies in a run of that many which another document has too."]
    # Nearly every long text shares four words with another, so the score tells something only of targets.
    if cleaned.scored_role == "target" and cleaned.before and cleaned.after:
        old, new = cleaned.before.score, cleaned.after.score
        rows.append(("Self-repetition score of the targets", old, new, _change(old, new)))
        sample = f", in one record of every {cleaned.scored_every:,}" * (cleaned.scored_every > 1)
        explained.append(f"The score is the share of targets that share a 4-gram with another{sample}.")
    header = ["Measure", "Before", "After", "% change"]
    return Exhibit("Before and after", header, rows, [" ".join(explained)], {"Before": 4, "After": 4})


def _change(old: float, new: float) -> float | None:
    return 100 * (new - old) / old if old else None


def kinds_table(cleaned: Cleaned) -> Exhibit:
    def totals(kind: str, rows: list[AppliedRow]) -> tuple[Value, ...]:
        sums = (sum(getattr(row, name) for row in rows) for name in _ROW_COLUMNS[-3:])
        return KINDS.get(kind, kind), len(rows), *sums

    kinds = dict.fromkeys(row.kind for row in cleaned.rows)
    rows = [totals(kind, [row for row in cleaned.rows if row.kind == kind]) for kind in kinds]
    return Exhibit("What went, by kind", ["Kind", "Rows", "Cuts", "Characters cut", "Records dropped"], rows)
