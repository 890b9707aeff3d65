"""A profile's answer in sentences, which the terminal, the page, the card and the notebook share."""

from selfrep_sa.profiling.results import (
    LEADING_LENGTH,
    ContaminatedItem,
    DuplicateSet,
    Location,
    Profile,
)
from selfrep_sa.views.wording import counted

REPEATED_MEANS = (
    "A token is repeated at length n if it lies in a run of n tokens that another record also has."
)
STOCK_MEANS = (
    "The word pairs of the rest of the corpus predict these phrases, so they are no sign of copying."
)
CONTAMINATED_MEANS = (
    "A test item is contaminated if one record holds 80% of its input, or of all of it, in runs of 8 tokens. "
    "A shorter item must be there whole, and must not be a common phrase."
)
DUPLICATE_MEANS = (
    "A duplicate has the same bytes as an earlier record in every text field. A near duplicate shares 80% of "
    "its 5-grams with one, in every text field."
)
_HOLDERS = 5


def percentage(part: float, whole: float = 1) -> str:
    """Write a share with one decimal, and never round it to none or to all."""
    share = part / whole if whole else 0
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def size(profile: Profile) -> str:
    documents = f" in {counted(profile.documents, 'document')}" * (profile.documents != profile.records)
    return f"{counted(profile.records, 'record')}, {counted(profile.tokens, 'token')}{documents}"


def answer(profile: Profile) -> list[str]:
    """What a person wants to know first: one or two sentences for each measure."""
    return [_repeated(profile), _duplicates(profile), *_contamination(profile)]


def _repeated(profile: Profile) -> str:
    if not profile.share(8):
        return "No two records share a run of 8 tokens."
    return (
        f"{percentage(profile.share())} of the tokens lie in a run of {LEADING_LENGTH} or more that another "
        f"record also has; {percentage(profile.share(50))} in a run of 50 or more."
    )


def _duplicates(profile: Profile) -> str:
    if not profile.duplicates + profile.near_duplicates:
        return "No record is a duplicate or a near duplicate of another."
    kinds = [
        f"{counted(count, kind)} ({percentage(count, profile.records)} of the records)"
        for count, kind in ((profile.duplicates, "duplicate"), (profile.near_duplicates, "near duplicate"))
        if count
    ]
    differing = ", ".join(f"{count:,} in “{name}”" for name, count in profile.differing_duplicates.items())
    return f"It has {' and '.join(kinds)}." + (
        f" Duplicates have the same text, but some differ in other fields: {differing}." if differing else ""
    )


def _contamination(profile: Profile) -> list[str]:
    if (found := profile.contamination) is None:
        return []
    items = counted(found.items, "test item")
    template = " A template that most of the items share was not counted." * bool(found.template_tokens)
    if not found.contaminated:
        return [f"It contains none of the {items}.{template}"]
    return [
        f"It contains {found.contaminated:,} of the {items} ({percentage(found.contaminated, found.items)}), "
        f"in {counted(profile.contaminated_records or 0, 'record')}.{template}"
    ]


def place(profile: Profile, location: Location) -> str:
    """Name a record. Its file is left out if the corpus has only that one."""
    file = "" if profile.read.files == (location.file,) else f"{location.file}, "
    return f"{file}record {location.record}" + (f" (id {location.id})" if location.id else "")


def holders(match: ContaminatedItem) -> list[Location]:
    """The first few training records that contain a test item."""
    return [Location(*place, None) for place in zip(match.files[:_HOLDERS], match.records, strict=False)]


def copies(profile: Profile, found: DuplicateSet) -> str:
    more = f"; and {found.copies - len(found.examples):,} more" * (found.copies > len(found.examples))
    return "; ".join(place(profile, location) for location in found.examples) + more
