"""Families and maximal repeats as tables."""

from collections.abc import Iterable, Sequence

from selfrep_sa.repetition.families import Family, Repeat
from selfrep_sa.repetition.repeats import Repeats
from selfrep_sa.views.tables import Exhibit, Value
from selfrep_sa.views.wording import printable, shortened


def repeats_exhibits(found: Repeats) -> list[Exhibit]:
    """A table for each list of families that is not empty."""
    exhibits = []
    if found.families:
        exhibits.append(
            _families(f"Repeated in {found.name} ({found.documents:,} documents)", found.families)
        )
    if found.copied:
        exhibits.append(_families("Copied from inputs", found.copied))
    return exhibits


def print_repeats(repeats: Iterable[Repeat]) -> None:
    """Print a line for each repeat as it comes, since there may be millions."""
    print(f"{'Documents':>9} {'Count':>9}  Phrase")
    for repeat in repeats:
        print(f"{repeat.documents:>9} {repeat.occurrences:>9}  {printable(repeat.phrase)}")


def _families(title: str, families: Sequence[Family]) -> Exhibit:
    with_inputs = families[0].in_own_input is not None
    rows: list[list[Value]] = []
    for rank, family in enumerate(families, 1):
        mark = f"  [near-duplicate {family.near_duplicates}]" if family.near_duplicates else ""
        own = [family.in_own_input] * with_inputs
        rows.append([rank, family.documents, family.family_documents, *own, shortened(family.label) + mark])
        rows += [
            ["", v.documents, "", *[""] * with_inputs, f"  ~ {shortened(v.phrase)}"]
            for v in family.variants[:2]
        ]
    header = ["#", "Documents", "Any variant", *["In own input"] * with_inputs, "Phrase, and ~ variants"]
    return Exhibit(title, header, rows)
