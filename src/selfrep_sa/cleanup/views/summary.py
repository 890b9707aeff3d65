"""A plan in a few sentences and tables, for the terminal, the report and notebooks."""

from collections import defaultdict

from selfrep_sa.cleanup.plan import ACTIONS, KINDS, CleanupPlan, PlanRow
from selfrep_sa.views.tables import Exhibit, Value
from selfrep_sa.views.wording import counted, shortened

_ROWS = 12
_TEXT_CHARACTERS = 80


def pages_warning(plan: CleanupPlan) -> str | None:
    """The one case in which an unedited plan may lose content."""
    if not plan.scraped_pages or not any(r.kind == "furniture" and r.action == "cut" for r in plan.rows):
        return None
    return (
        f"This corpus looks scraped: {counted(plan.scraped_pages, 'document')} are whole web pages. "
        "Their menus, teasers and footers are marked cut, and a little content may go with them. "
        "--keep furniture keeps them."
    )


def loss_sentences(plan: CleanupPlan) -> list[str]:
    cut, review = plan.proposed["cut"], plan.proposed["review"]
    if not plan.rows:
        return ["Nothing to clean: no boilerplate, and no duplicates."]
    dropped = f", and drops {counted(cut.records_dropped, 'whole record')}" * (cut.records_dropped > 0)
    sentences = [
        f"As it stands, the plan removes {counted(cut.words, 'word')} ({cut.share:.2%}){dropped}."
        if cut.rows
        else "Nothing is marked cut."
    ]
    if review.rows:
        sentences.append(
            f"Left for review, and not applied: {counted(review.rows, 'row')} ({review.share:.2%} of words)."
        )
    return sentences


def kinds_table(plan: CleanupPlan) -> Exhibit:
    groups: dict[tuple[str, str], list[PlanRow]] = defaultdict(list)
    for row in plan.rows:
        groups[row.kind, row.action].append(row)
    rows = [
        (
            *(action, kind, title, len(group)),
            *(sum(row.occurrences for row in group), sum(row.words for row in group)),
        )
        for action in ACTIONS
        for kind, title in KINDS.items()
        if (group := groups[kind, action])
    ]
    return Exhibit("Rows by kind", ["Action", "Kind", "What", "Rows", "Places", "Words"], rows)


def rows_table(plan: CleanupPlan) -> Exhibit:
    """The first rows."""
    shown = plan.rows[:_ROWS]
    audited = any(row.outputs for row in shown)
    rows: list[tuple[Value, ...]] = [
        (r.action, r.kind, *[r.outputs] * audited, r.documents, r.words, shortened(r.text, _TEXT_CHARACTERS))
        for r in shown
    ]
    title = f"Cleanup plan for {plan.name}: {counted(plan.records, 'record')}, {counted(plan.words, 'word')}"
    return Exhibit(title, ["Action", "Kind", *["Outputs"] * audited, "Documents", "Words", "Text"], rows)


def print_plan(plan: CleanupPlan) -> None:
    if warning := pages_warning(plan):
        print(warning, end="\n\n")
    if plan.rows:
        rows_table(plan).show()
        print()
    if len(plan.rows) > _ROWS:
        kinds_table(plan).show()
        print()
    print(*loss_sentences(plan), sep="\n")
