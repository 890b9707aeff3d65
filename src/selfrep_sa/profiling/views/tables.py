"""The tables of a profile."""

from collections.abc import Sequence

from selfrep_sa.profiling.results import GroupProfile, Profile, RepeatedPassage, Tally
from selfrep_sa.profiling.views.sentences import REPEATED_MEANS
from selfrep_sa.views.tables import Exhibit, Value
from selfrep_sa.views.wording import shortened

_LENGTHS = (8, 13, 50)
_SHARE_COLUMNS = [f"% repeated at {n}" for n in _LENGTHS]
_OWN_RECORD = "% at 13, own record too"
_DECIMALS = dict.fromkeys([*_SHARE_COLUMNS, _OWN_RECORD], 1)
_PASSAGE_CHARACTERS = 90


def fields_table(profile: Profile) -> Exhibit:
    """The repeated tokens of each text field, and of all of them."""
    rows = [(field.name, field) for field in profile.fields if len(profile.fields) > 1] + [("all", profile)]
    within = profile.repeated_tokens["13"] != profile.repeated_across_records["13"]
    notes = [REPEATED_MEANS]
    if within:
        notes.append("The last column also counts runs that another field or turn of the same record has.")
    return Exhibit(
        "Repeated tokens",
        ["Field", "Documents", "Tokens", *_SHARE_COLUMNS, *[_OWN_RECORD] * within],
        [
            [name, tally.documents, tally.tokens, *_percentages(tally)]
            + [100 * tally.repeated_tokens["13"] / max(tally.tokens, 1)] * within
            for name, tally in rows
        ],
        notes,
        _DECIMALS,
    )


def groups_table(profile: Profile, limit: int | None = None) -> Exhibit:
    """The groups with the most repeated tokens."""
    tested = profile.contamination is not None
    shown = by_repeated_tokens(profile)[:limit]
    more = len(profile.groups) - len(shown)
    return Exhibit(
        f"By {profile.by}",
        [
            *(str(profile.by), "Records", "Tokens", *_SHARE_COLUMNS, "Duplicates", "Near duplicates"),
            *["With a test item"] * tested,
        ],
        [
            [
                *(group.name, group.records, group.tokens, *_percentages(group)),
                *(group.duplicates, group.near_duplicates, *[group.contaminated_records] * tested),
            ]
            for group in shown
        ],
        [f"These have the most repeated tokens; report.json has {more:,} more."] if more else [],
        _DECIMALS,
    )


def by_repeated_tokens(profile: Profile) -> list[GroupProfile]:
    return sorted(profile.groups, key=lambda group: -group.repeated_across_records["13"])


def passages_table(title: str, passages: Sequence[RepeatedPassage]) -> Exhibit:
    return Exhibit(
        title,
        ["Passage", "Length", "Records", "Tokens in copies"],
        [(shortened(p.text, _PASSAGE_CHARACTERS), p.length, p.records, p.cost) for p in passages],
    )


def summary_tables(profile: Profile, repeats: int, groups: int) -> list[Exhibit]:
    """The few tables of a dataset card or a notebook cell."""
    tables = [fields_table(profile)]
    if profile.groups:
        tables.append(groups_table(profile, groups))
    if profile.repeats:
        tables.append(passages_table("The repeats that cost the most tokens", profile.repeats[:repeats]))
    return tables


def _percentages(tally: Tally) -> list[Value]:
    return [100 * tally.share(n) for n in _LENGTHS]
