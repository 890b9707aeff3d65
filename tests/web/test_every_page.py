"""What must hold of every served page and every one-file report, in Chromium."""

import csv
import shutil

import pytest
from page_fixtures import serving

import selfrep_sa
from selfrep_sa.cleanup.plan_file import open_plan
from selfrep_sa.cleanup.plan_table import save_actions
from selfrep_sa.cli.demo import example_folder

expect = pytest.importorskip("playwright.sync_api").expect

SERVED = {
    "trace": "/#text=Click+here+for+all+the+latest+news+from+Dunmere&input=Click+here+for+all&span=0-29",
    "phrase": "/phrase?q=let+me+know&where=topic=moths",
    "variants": "/phrase?q=In+our+series+of+letters+from+coastal+towns+and+villages",
    "outputs": "/outputs?q=click+here",
    "chat": "/record?file=chats.jsonl&record=1&q=let+me+know",
    "audit": "/audit/1",
    "causes": "/explanation/1",
    "explained": "/explanation/1/output/1",
    "profile": "/profile/1",
    "plan": "/plan/1",
}
REPORTS = ["audit", "explanation", "profile", "plan"]
STUDY = """
[datasets."CNN/DailyMail_with_a_long_name"]
test = ["input=inputs.txt", "target=references.txt"]
""" + "".join(
    f'[[cells]]\narchitecture = "a-long-name-for-the-{size}-model-of-one-family"\noutput = "summaries.txt"\n'
    'train = "CNN/DailyMail_with_a_long_name"\ntest = "CNN/DailyMail_with_a_long_name"\n'
    for size in ("small", "large")
)

_OPEN_FIRST_ROWS = "document.querySelectorAll('.rows > tbody:first-of-type .phrase').forEach(c => c.click())"
_FITS = "document.documentElement.scrollWidth <= innerWidth"
_SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll('svg text')].map(
  (text) => parseFloat(getComputedStyle(text).fontSize)
    * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""
_SERIOUS = """async (runOnly) => (await axe.run({ runOnly, resultTypes: ["violations"] })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""
_ALL_RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
_RULES_OF_COLOUR_AND_SIZE = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
_A4_WITHIN_MARGINS = 718


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = shutil.copytree(example_folder(), tmp_path_factory.mktemp("study"), dirs_exist_ok=True)
    (folder / "study.toml").write_text(STUDY)
    return selfrep_sa.save_study(selfrep_sa.study(folder / "study.toml"), folder / "results").as_uri()


def check(page, address):
    """The page is accessible in light and dark, fits a phone and a sheet, and fetches nothing else."""
    axe = pytest.importorskip("axe_playwright_python.base")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.emulate_media(media="screen", color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(address)
    expect(page.locator("#result:empty, #cuts:empty, [aria-busy=true]")).to_have_count(0)
    page.evaluate(_OPEN_FIRST_ROWS)
    page.evaluate(axe.AXE_SCRIPT)
    assert page.evaluate(_SERIOUS, _ALL_RULES) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate(_FITS) and page.evaluate(_SMALLEST_LABEL) >= 10
    page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    assert page.evaluate(_SERIOUS, _RULES_OF_COLOUR_AND_SIZE) == []
    page.emulate_media(media="print")
    page.set_viewport_size({"width": _A4_WITHIN_MARGINS, "height": 1000})
    assert page.evaluate(_FITS)
    assert {tuple(url.split("/")[:3]) for url in asked} == {tuple(address.split("/")[:3])}


@pytest.mark.parametrize("name", SERVED)
def test_a_served_page(page, workbench, name):
    check(page, workbench + SERVED[name])


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report_and_the_export_of_its_first_table(page, saved, kind):
    check(page, (saved / kind / "report.html").as_uri())
    page.emulate_media(media="screen")
    table = page.locator("table.rows").first
    name, rows = table.get_attribute("id"), table.locator("> tbody:not([hidden])")
    assert rows.count() == table.locator("> tbody > tr:nth-child(2)").count(), "a row does not open"
    page.fill(
        f"input[data-filters={name}]", " ".join(table.locator(".phrase").first.inner_text().split()[:3])
    )
    with page.expect_download() as download:
        page.click(f"[data-exports={name}]")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == rows.count() > 0


def test_the_pages_that_follow_a_plan(page, plan_folder):
    row = open_plan(plan_folder).rows[0]
    save_actions(plan_folder / "plan.csv", {row.id: "cut"})
    with serving(selfrep_sa.web_app(results=[plan_folder])) as address:
        page.goto(f"{address}/plan/1")
        page.click("#open-apply")
        page.press("dialog input", "Enter")
        page.wait_for_url("**/applied")
        for view in ("applied", "applied/report", f"row/{row.id}"):
            check(page, f"{address}/plan/1/{view}")


def test_a_study_keeps_its_labels_whole(page, study):
    check(page, study)
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 390, "height": 700})
    lines = "cell => { const r = new Range(); r.selectNodeContents(cell); return r.getClientRects().length; }"
    assert page.locator(".heat th[scope=col]").first.evaluate(lines) == 1
    expect(page.locator(".coefficients")).to_contain_text("a-long-name-for-the-large-model-of-one-family")


def test_markup_in_a_report_stays_text(page, marked_up, tmp_path):
    page.goto(
        selfrep_sa.write_report(selfrep_sa.audit(marked_up.file, train=marked_up.file), tmp_path).as_uri()
    )
    page.evaluate(_OPEN_FIRST_ROWS)
    assert page.locator("img").count() == 0 and marked_up.markup in page.title()
    for expected in (f"id {marked_up.markup}0", "</script><script>", "{{7*7}}"):
        expect(page.locator("main")).to_contain_text(expected)
