"""The tables that all reports share, in Chromium."""

import csv

import pytest

from selfrep_sa.views.html import Templates
from selfrep_sa.views.plots import colour, legend

expect = pytest.importorskip("playwright.sync_api").expect

LONG = "A long cut. " * 60 + "It ends with a heron."
ROWS = [
    ("north wind blows", "", "near-variant", "2.5"),
    ("=wind from the north", "", "in-training", "Infinity"),
    ("a rainy day", "a sunny day\nsnow", "in-training", "10"),
    ("training wheels", "", "not-found", ""),
    *((f"filler {k}", "", "in-training", "1") for k in range(26)),
]
PAGE = """{% extends "base.html" %}{% import "parts.html" as parts %}{% block title %}Table{% endblock %}
{% block content %}{{ legend }}{{ parts.quote("a ", "match", "") }}{{ parts.long_text(long) }}
{{ parts.search("t") }}{{ parts.menu("t", "Verdict", "All", {"in-training": "In training"}) }}
{{ parts.export("t", "t.csv") }}
<div class="scroll"><table class="rows" id="t" data-first="25" data-csv="phrase"
 data-no-detail="Over budget.">
<thead><tr><th><button>Phrase</button></th><th>Verdict</th>
<th class="n"><button>Ratio</button></th></tr></thead>
{% for phrase, more, verdict, ratio in rows %}
<tbody data-search="{{ more }}" data-tags="{{ verdict }}" data-csv="{{ [phrase]|csv_line }}"><tr>
<td class="phrase">{{ phrase }}</td><td><span class="tag">{{ verdict }}</span></td>
<td class="n" data-value="{{ ratio }}">{{ ratio }}</td></tr></tbody>
{% endfor %}</table></div>{% endblock %}"""


@pytest.fixture
def phrases(page, tmp_path):
    """The first cells of the rows that can be seen."""
    series = legend({f"system {k}": colour(k) for k in range(20)})
    html = Templates()._environment.from_string(PAGE).render(rows=ROWS, long=LONG, legend=series)
    (tmp_path / "page.html").write_text(html)
    page.goto((tmp_path / "page.html").as_uri())
    return page.locator("#t .phrase:visible")


def test_search_finds_phrases_and_hidden_text_but_no_labels(page, phrases):
    for sought, found in {
        "North, wind": ["north wind blows"],
        "sunny day": ["a rainy day"],
        "training": ["training wheels"],
        "blows north": ["north wind blows"],
    }.items():
        page.fill("[type=search]", sought)
        expect(phrases).to_have_text(found)
    expect(page.locator(".rows-status")).to_contain_text("None has the phrase")


def test_the_export_and_the_address_follow_search_filter_and_sort(page, phrases):
    page.click("text=Ratio")
    assert phrases.all_inner_texts()[:3] == ["=wind from the north", "a rainy day", "north wind blows"]
    page.select_option("select", "in-training")
    page.fill("[type=search]", "n")
    page.reload()
    with page.expect_download() as download:
        page.click("[data-exports]")
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert list(csv.reader(lines)) == [["phrase"], ["'=wind from the north"], ["a rainy day"]]


def test_every_row_and_long_text_opens(page, phrases):
    phrases.first.click()
    expect(page.get_by_text("Over budget.").first).to_be_visible()
    expect(page.get_by_text("heron")).to_be_hidden()
    page.press(".long-text summary", "Enter")
    expect(page.get_by_text("heron")).to_be_visible()


def test_print_has_all_rows_and_colours_and_says_what_a_filter_hides(page, phrases):
    expect(phrases).to_have_count(25)
    page.select_option("select", "in-training")
    page.emulate_media(media="print")
    expect(phrases).to_have_count(28)
    expect(page.locator(".rows-status:visible")).to_have_text("28 of 30 rows match In training.")
    expect(page.locator("mark")).to_have_css("print-color-adjust", "exact")
    styles = "lines => lines.map(getComputedStyle).map(style => style.stroke + style.strokeDasharray)"
    assert len(set(page.locator(".legend line").evaluate_all(styles))) == 20
