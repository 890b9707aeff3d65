"""The report and the served page, in Chromium."""

import csv

import pytest
from corpora import zipf_texts

from selfrep_sa import audit, write_report
from selfrep_sa.cli.demo import example_folder

expect = pytest.importorskip("playwright.sync_api").expect

SUMMARY = "😀😀 Rain stopped play at noon. Click here for all the latest Harwick news."


@pytest.fixture
def show(page, tmp_path):
    """Open an audit's report, and give the addresses that it asked for."""

    def open_report(result):
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(write_report(result, tmp_path).as_uri())
        return asked

    return open_report


def ranks(page):
    return [int(text) for text in page.locator("#families .rank:visible").all_inner_texts()]


def downloaded(page, name):
    with page.expect_download() as download:
        page.click(f"[download='{name}']")
    return list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_first_screen_has_the_artefact_and_its_origin(page, show, example):
    asked = show(example)
    assert len(asked) == 1 and page.locator("svg.plot").count() == 3
    expect(page.locator(".artefact")).to_contain_text("Click here for all the latest {transfer")
    origin = page.locator(".first blockquote").last
    expect(origin).to_be_in_viewport(ratio=1)
    expect(origin).to_contain_text("record 1, id train-001, summary")
    expect(origin.locator("mark")).to_have_text("Click here for all the latest")


def test_families_sort_filter_open_and_export(page, show, example):
    show(example)
    page.click("#families th:has-text('Phrase') button")
    page.click("#families th:has-text('Phrase') button")
    assert ranks(page) == [4, 3, 2, 1]
    page.click("#families th:has-text('Training') button")
    assert ranks(page)[0] == 1
    page.select_option("[data-filters=families][aria-label=Kind]", label="stitched")
    assert ranks(page) == [3]
    page.select_option("[data-filters=families][aria-label=Kind]", label="All kinds")
    page.fill("input[data-filters=families]", "LETTERS coastal")
    assert ranks(page) == [2]

    detail = page.locator("#family-1-2 .detail")
    expect(detail).to_be_hidden()
    page.press("#family-1-2 button", "Enter")
    expect(detail.locator(".pair").first).to_contain_text("The last smokehouse in Port Ansel")
    assert detail.locator("del:visible, ins:visible").all_inner_texts() == ["coastal", "upland"]
    page.click(".artefact a")
    expect(page.locator("#family-1-1 .detail")).to_be_visible()

    assert [row["documents"] for row in downloaded(page, "families.csv")] == ["16", "5", "4", "4"]
    assert [row["Set"] for row in downloaded(page, "scores.csv")] == ["summaries", "references"]
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits(page)


def test_a_long_table_of_several_systems_starts_short(page, show):
    result = audit({"one": zipf_texts(3000, 30), "two": zipf_texts(3000, 30, seed=1)}, top=3)
    show(result)
    assert len(ranks(page)) == 25
    page.select_option("[aria-label=System]", label="two")
    page.click(".more:visible")
    assert ranks(page) == [family.rank for family in result.systems[1].families]
    assert len(ranks(page)) > 25


def test_markup_and_formulas_in_a_report_stay_text(page, show, marked_up):
    show(audit(marked_up.file, train=marked_up.file))
    page.click("#family-1-1 .phrase")
    assert page.locator("img").count() == 0 and marked_up.markup in page.title()
    for expected in (f"id {marked_up.markup}0", marked_up.file.name, "</script><script>", "{{7*7}}"):
        expect(page.locator(".detail")).to_contain_text(expected)
    assert downloaded(page, "families.csv")[0]["system"] == f"'={marked_up.markup}"
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits(page)


def test_a_pasted_summary_is_highlighted_and_a_click_gives_its_sources(page, server):
    page.goto(server)
    page.fill("[name=text]", SUMMARY)
    page.fill("[name=input]", "Rain stopped play at Harwick.")
    page.click("text=Trace >> nth=0")
    expect(page.locator(".marked")).to_have_text(SUMMARY)
    expect(page.locator(".marked .supported")).to_have_text("Rain stopped play at")
    expect(page.locator(".marked mark .repeated")).to_have_text("Click here for all the latest Harwick news")
    expect(page.locator("#sources cite").first).to_contain_text(
        f"{example_folder() / 'train.jsonl'}, record 4"
    )
    page.click(".marked mark")
    expect(page.locator("#phrase blockquote").first).to_contain_text(
        "Harwick's manager has extended his stay"
    )
    expect(page.locator("#phrase .core")).to_contain_text("4 targets and 11 inputs")
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits(page)


def test_selected_words_are_traced_and_refusals_are_shown(page, server):
    page.goto(server)
    page.fill("[name=text]", "In our series of letters from coastal towns and villages")
    page.press("[name=text]", "Control+Enter")
    page.click(".marked", click_count=3)
    expect(page.locator("#phrase ins")).to_have_text("upland")
    page.fill("[name=text]", "?!")
    page.press("[name=text]", "Control+Enter")
    expect(page.locator("#error")).to_contain_text("no letters or digits")


def test_markup_in_the_served_page_stays_text(page, server, marked_up):
    text = marked_up.phrase.replace("\ud83d", "")
    page.goto(server)
    page.fill("[name=text]", text)
    page.press("[name=text]", "Control+Enter")
    page.click(".marked mark")
    expect(page.locator("#phrase cite").first).to_contain_text(f"{marked_up.file}, record 1, id <img")
    expect(page.locator(".marked")).to_have_text(text)
    assert page.locator("img").count() == 0
