"""Reviewing a plan in place: its rows, their cuts in context, the decisions, and applying them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Blueprint, Response, url_for

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.apply import report
from selfrep_sa.cleanup.apply.applying import apply_cleanup
from selfrep_sa.cleanup.apply.cleaned import Cleaned
from selfrep_sa.cleanup.plan import ACTIONS, KINDS, Action
from selfrep_sa.web.arguments import api_arguments, page_arguments
from selfrep_sa.web.lists import Paging
from selfrep_sa.web.plan_review import ORDERS, Outcome, PlanReview
from selfrep_sa.web.responses import fragment, html_response, json_response, page
from selfrep_sa.web.workbench import current_workbench, numbered

pages = Blueprint("plan", __name__, url_prefix="/plan/<int:number>")

_ROWS_A_PAGE = 50
_CUTS_BESIDE_A_ROW = 5
_LONGEST_CUT = 1 << 20
_ACTIONS: dict[str, Action] = {action: action for action in ACTIONS}


@pages.get("")
def rows(number: int) -> Response:
    with _reviewing(number) as review:
        paging, matching = Paging.asked(_ROWS_A_PAGE), _matching(review)
        return page(
            "plan_page.html",
            number=number,
            review=review,
            rows=[review.row(k) for k in matching[paging.part].tolist()],
            total=len(matching),
            paging=paging,
            kinds={kind: KINDS.get(kind, kind) for kind in review.kinds},
            orders=ORDERS,
            output=_default_output(review),
        )


@pages.get("/row/<id>")
def row(number: int, id: str) -> Response:
    return _cuts("plan_row_page.html", number, id, Paging.asked())


@pages.get("/row/<id>/view")
def row_view(number: int, id: str) -> Response:
    return _cuts("plan_row_view.html", number, id, Paging(0, _CUTS_BESIDE_A_ROW))


@pages.post("/decide")
def decide(number: int) -> Response:
    """Give an action to the rows in `seen`, or with `version` to all that the address's filters match."""
    asked = api_arguments("action", "seen", "version", "shown")
    action: Action | None = asked.choice("action", _ACTIONS)
    if action is None:
        raise InputError(f"action must be given: {', '.join(ACTIONS)}")
    with _reviewing(number) as review:
        seen: dict[str, Action] = asked.pairs("seen")  # type: ignore[assignment]
        if version := asked.optional_string("version"):
            if version != review.version:
                raise InputError(f"{review.table.name} was edited meanwhile, so nothing was changed; reload")
            ids = (review.plan.rows[k].id for k in _matching(review).tolist())
            seen = {id: review.action_of(id) for id in ids}
        return _state(review, review.decide(seen, action))


@pages.post("/undo")
def undo(number: int) -> Response:
    with _reviewing(number) as review:
        return _state(review, review.undo())


@pages.post("/state")
def state(number: int) -> Response:
    with _reviewing(number) as review:
        return _state(review, None)


@pages.post("/apply")
def apply(number: int) -> Response:
    """Apply the plan as the page last showed it. Nothing is ever replaced, as there is no `force`."""
    asked, opened = api_arguments("output", "version"), numbered(current_workbench().plans, number)
    output = Path(asked.string("output")).expanduser().absolute()
    with _reviewing(number) as review:
        if asked.string("version") != review.version:
            raise InputError(
                f"{review.table.name} was edited meanwhile; check the totals, and apply it again"
            )
        opened.applied = apply_cleanup([*map(Path, opened.corpus)], review.table, output)
    return json_response({"address": url_for("plan.applied", number=number)})


@pages.get("/applied")
def applied(number: int) -> Response:
    cleaned = _cleaned(number)
    lines, change = report.outcome(cleaned), report.change_table(cleaned)
    return page("plan_applied_page.html", number=number, cleaned=cleaned, lines=lines, change=change)


@pages.get("/applied/report")
def applied_report(number: int) -> Response:
    return html_response(report.report_page(_cleaned(number)))


def _cleaned(number: int) -> Cleaned:
    cleaned = numbered(current_workbench().plans, number).applied
    if cleaned is None:
        raise InputError("this plan has not been applied since the server started")
    return cleaned


@contextmanager
def _reviewing(number: int) -> Iterator[PlanReview]:
    review = numbered(current_workbench().plans, number).review
    with review.lock:
        review.refresh()
        yield review


def _matching(review: PlanReview) -> I64:
    asked = page_arguments()
    return review.matching(
        asked.choice("action", _ACTIONS),
        asked.choice("kind", {kind: kind for kind in review.kinds}),
        asked.optional_string("search") or "",
        asked.choice("order", {order: order for order in ORDERS}),
    )


def _cuts(template: str, number: int, id: str, paging: Paging) -> Response:
    with _reviewing(number) as review:
        chosen = review.row(review.number_of(id))
    cuts = numbered(current_workbench().plans, number).context.cuts(
        chosen, paging.offset, paging.size, _LONGEST_CUT
    )
    total = chosen.occurrences
    return page(template, number=number, row=chosen, kinds=KINDS, cuts=cuts, total=total, paging=paging)


def _state(review: PlanReview, outcome: Outcome | None) -> Response:
    """Answer with what a page needs to catch up: the totals, and the actions of the rows it shows."""
    shown = api_arguments("action", "seen", "version", "shown").pairs("shown")
    return json_response(
        {
            "outcome": outcome,
            "actions": {id: review.action_of(id) for id in shown},
            "matching": len(_matching(review)),
            "totals": fragment("plan_totals.html", review=review),
            "version": review.version,
            "can_undo": review.can_undo,
        }
    )


def _default_output(review: PlanReview) -> Path:
    folder = review.table.absolute().parent
    return folder.with_name(f"{folder.name}-cleaned")
