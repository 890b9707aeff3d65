"""Reviewing and applying a plan in Chromium."""

import pytest
from page_fixtures import serving

from selfrep_sa import web_app
from selfrep_sa.cleanup.plan_file import open_plan
from selfrep_sa.cleanup.plan_table import save_actions

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def rows(page, plan_folder):
    """The rows of the plan's page, which lists those that await review."""
    with serving(web_app(results=[plan_folder])) as address:
        page.goto(f"{address}/plan/1?action=review")
        yield page.locator("#rows > li")


def expect_totals(page, cut, review, keep):
    expect(page.locator("#totals dd").nth(2)).to_have_text(str(cut))
    expect(page.locator("#totals dd").nth(3)).to_have_text(str(review))
    expect(page.locator("#totals dd").nth(4)).to_have_text(str(keep))


def test_rows_are_decided_by_key_undone_and_applied(page, rows, plan_folder):
    planned = open_plan(plan_folder).rows
    expect(page.locator("#cuts del").first).to_have_text(planned[0].text)
    for key in ("c", "k", "ArrowDown", "c", "c", "u"):
        page.keyboard.press(key)
    expect(page.locator("#message")).to_have_text("Undone for 1 row.")
    expect_totals(page, 2, 57, 1)
    assert [row.action for row in open_plan(plan_folder).rows[:5]] == [
        "cut",
        "keep",
        "review",
        "cut",
        "review",
    ]
    page.reload()
    expect(page.locator("#cuts del").first).to_have_text(planned[4].text)

    page.click("#open-apply")
    page.press("dialog input", "Enter")
    expect(page.locator(".lead")).to_contain_text("12 cuts", timeout=30_000)
    cleaned = (plan_folder.with_name("plan-cleaned") / "corpus.jsonl").read_text()
    assert [cleaned.count(row.text) for row in planned[:4]] == [0, 6, 6, 0]


def test_rows_are_decided_by_click_in_bulk_and_none_is_skipped(page, rows):
    rows.nth(1).locator("input").click()
    rows.nth(4).locator("input").click(modifiers=["Shift"])
    page.click("#bulk [value=keep]")
    rows.nth(0).locator("[value=cut]").click()
    expect_totals(page, 1, 55, 4)
    page.click("[rel=next]")
    expect(rows).to_have_count(10)
    page.click("#bulk [value=cut]")
    expect_totals(page, 56, 0, 4)


def test_a_row_that_a_spreadsheet_decided_is_left_and_shown(page, rows, plan_folder):
    page.set_viewport_size({"width": 390, "height": 700})
    save_actions(plan_folder / "plan.csv", {rows.nth(20).get_attribute("data-id"): "keep"})
    rows.nth(20).locator("[value=cut]").click()
    expect(page.locator("#message")).to_contain_text("Left 1 row as edited elsewhere")
    expect(page.locator("#message")).to_be_in_viewport()
    expect(rows.nth(20).locator("[aria-pressed=true]")).to_have_text("Keep")
    expect(rows.nth(20).locator("del").first).to_be_visible()


def test_a_decision_that_could_not_be_saved_is_taken_back(page, plan_folder):
    with serving(web_app(results=[plan_folder])) as address:
        page.goto(f"{address}/plan/1")
    page.keyboard.press("c")
    expect(page.locator("#message")).to_contain_text("Not saved: The server does not answer")
    expect(page.locator("#rows [aria-pressed=true]").first).to_have_text("Review")
