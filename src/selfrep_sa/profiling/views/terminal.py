"""A profile's answer in the terminal."""

from pathlib import Path

from selfrep_sa.profiling.results import Profile
from selfrep_sa.profiling.views import sentences, tables
from selfrep_sa.views.terminal import Screen
from selfrep_sa.views.wording import counted, shortened

_REPEATS, _ITEMS, _GROUPS = 5, 3, 10
_CHARACTERS = 90


def print_profile(profile: Profile, report: Path | None) -> None:
    screen = Screen()
    screen.say((profile.name, "bold"), f": {sentences.size(profile)}")
    for sentence in sentences.answer(profile):
        screen.say(sentence, indent=2)
    if len(profile.fields) > 1:
        print()
        tables.fields_table(profile).show()
    if profile.groups:
        print()
        tables.groups_table(profile, _GROUPS).show()
    print()
    if profile.repeats:
        screen.say(("The repeats that cost the most tokens", "bold"))
    else:
        screen.say(
            "No repeated passage stands out" + " among the stock phrases" * bool(profile.stock_phrases) + "."
        )
    for rank, passage in enumerate(profile.repeats[:_REPEATS], 1):
        counts = f"{passage.length:,} tokens in {counted(passage.records, 'record')}"
        screen.say(
            f"“{shortened(passage.text, _CHARACTERS)}” ", (f"({counts})", "dim"), indent=5, bullet=f"{rank}. "
        )
    if profile.contamination and profile.contamination.matches:
        print()
        screen.say(("Test items in the corpus", "bold"))
        for match in profile.contamination.matches[:_ITEMS]:
            several = len(profile.contamination.read.files) > 1
            item = (
                f"{match.location.file}, record {match.location.record}" if several else f"Item {match.item}"
            )
            first = sentences.place(profile, sentences.holders(match)[0])
            more = f" and {len(match.records) - 1:,} more" * (len(match.records) > 1)
            screen.say(f"{item}, in {first}{more}: “{shortened(match.text, _CHARACTERS)}”", indent=2)
        if (more_items := profile.contamination.contaminated - _ITEMS) > 0:
            screen.say(f"And {more_items:,} more.", indent=2)
    print()
    if report:
        screen.say("Report: ", (str(report), "bold"), ", with report.json and card.md beside it.")
    else:
        screen.say(
            "With -o DIR, this writes a report with plots and examples, and a section for a dataset card."
        )
