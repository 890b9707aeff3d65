"""Tracing a pasted text in Chromium, with real drags and keys."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

SUMMARY = "😀😀 Rain stopped play at noon. Click here for all the latest Harwick news. Then it cleared."
OVERLAPPING = "The old pier was closed for the winter by order of the mayor."

_EDGE_OF_CHARACTER = """([wanted, at]) => {
  const range = new Range(), start = [...marked().textContent.split(wanted)[0]].length + at;
  range.setStart(...placeOf(start));
  range.setEnd(...placeOf(start + 1));
  const box = [...range.getClientRects()].at(-1);
  return [box.left + 1, box.top + box.height / 2];
}"""


@pytest.fixture
def trace(page, workbench):
    page.goto(workbench)

    def submit(text, input=""):
        page.fill("[name=text]", text)
        page.fill("[name=input]", input)
        page.press("[name=text]", "Control+Enter")
        expect(page.locator("#result:not([inert]) .marked")).to_have_text(text)

    return submit


def point(page, words, at=0):
    """Where a character of some words of the traced text begins on the screen."""
    return page.evaluate(_EDGE_OF_CHARACTER, [words, at])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def expect_phrase(page, phrase):
    expect(page.locator("#phrase h2.quoted").first).to_have_text(f"“{phrase}”")


def test_a_text_is_marked_up_and_a_click_leads_to_the_whole_record(page, trace):
    trace(SUMMARY, "Rain stopped play at Harwick.")
    expect(page.locator(".marked .supported")).to_have_text("Rain stopped play at")
    page.click(".marked mark")
    expect_phrase(page, "Click here for all the latest Harwick news")
    expect(page.locator("#phrase .core")).to_contain_text("4 targets and 11 inputs")
    page.locator("#phrase cite a").first.click()
    expect(page.locator(".turn").first).to_contain_text("He took over with the side bottom of the table.")
    expect(page.locator("#found")).to_have_text("Click here for all the latest Harwick news")


def test_drags_choose_whole_words_wherever_they_start_and_end(page, trace):
    trace(SUMMARY)
    drag(page, point(page, "Click"), point(page, " all"))
    expect_phrase(page, "Click here for")
    drag(page, point(page, "here", 1), point(page, "latest", 3))
    expect_phrase(page, "here for all the latest")
    expect(page.locator("#phrase .tag")).to_have_text("in-training")
    x, y = point(page, "Then")
    drag(page, (x, y), (page.locator("#text").bounding_box()["x"] + 650, y + 45))
    expect_phrase(page, "Then it cleared")


def test_the_keyboard_traces_chosen_words_and_cannot_edit(page, trace):
    trace(SUMMARY)
    page.keyboard.press("n")
    expect_phrase(page, "Click here for all the latest Harwick news")
    for key in ["Shift+ArrowRight"] * 8 + ["Enter"]:
        page.keyboard.press(key)
    expect_phrase(page, "Click here")
    for key in ("z", "Backspace", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#hint")).to_be_visible()
    expect(page.locator(".marked")).to_have_text(SUMMARY)


def test_a_long_text_is_one_tab_stop(page, trace):
    trace(" ".join(f"Click here for all the latest, said no{k}." for k in range(200)))
    assert page.locator(".marked mark").count() == 200
    page.keyboard.press("Tab")
    assert not page.evaluate("marked().contains(document.activeElement)")


def test_the_address_keeps_the_text_and_the_chosen_words(page, trace):
    trace(SUMMARY)
    page.click(".marked mark")
    expect(page.locator("#phrase .core")).to_be_visible()
    trace(OVERLAPPING)
    page.go_back()
    page.reload()
    expect(page.locator("[name=text]")).to_have_value(SUMMARY)
    expect_phrase(page, "Click here for all the latest Harwick news")


def test_a_click_on_the_old_result_does_not_drop_the_new_one(page, trace):
    trace(SUMMARY)
    # Requests wait until the test lets them go.
    page.evaluate("""() => {
      const [send, gate] = [fetch, new Promise((open) => (window.letGo = open))];
      window.fetch = (...request) => gate.then(() => send(...request));
    }""")
    page.fill("[name=text]", OVERLAPPING)
    page.press("[name=text]", "Control+Enter")
    page.mouse.click(*point(page, "here"))
    page.evaluate("letGo()")
    expect(page.locator(".marked")).to_have_text(OVERLAPPING)
    expect(page.locator("#answer")).to_be_empty()


def test_overlapping_matches_are_two_marks_with_a_gap(page, trace):
    trace(OVERLAPPING)
    first, second = page.evaluate("[...marked().children].map((mark) => mark.getClientRects()[0].toJSON())")
    assert second["x"] - first["x"] - first["width"] >= 3
    expect(page.locator(".marked .overlapped")).to_have_text("closed for the winter")
    page.mouse.click(*point(page, "pier"))
    expect_phrase(page, "The old pier was closed for the winter")


@pytest.mark.parametrize("width", [1280, 390])
def test_verdicts_and_errors_are_on_screen(page, trace, width):
    page.set_viewport_size({"width": width, "height": 600})
    trace("Nothing of note happened here today. " * 25 + SUMMARY)
    page.click(".marked mark")
    expect(page.locator("#phrase .tag").first).to_be_in_viewport(ratio=1)
    page.fill("[name=text]", "?!")
    page.press("[name=text]", "Control+Enter")
    expect(page.locator("#error")).to_contain_text("no letters or digits")
    expect(page.locator("#error")).to_be_in_viewport(ratio=0.9)


def test_numbers_stay_beside_an_arabic_phrase(page, trace):
    trace("اضغط هنا لقراءة المزيد من الأخبار")
    line = page.locator("#text .piece").first
    phrase, numbers = line.locator("bdi").bounding_box(), line.locator("small").last.bounding_box()
    assert numbers["x"] >= phrase["x"] + phrase["width"]
    page.fill("[name=q]", "اضغط هنا لقراءة الكثير من الأخبار")
    page.press("[name=q]", "Enter")
    expect(page.locator("#verdict > p bdi").first).to_contain_text("اضغط هنا لقراءة")


def test_unsupported_words_lead_to_the_pairs_that_taught_them(page, workbench):
    page.goto(f"{workbench}/explanation/1/output/1")
    page.click("text=Trace this output")
    expect(page.locator(".marked .unsupported")).to_have_text("Dunmere")
    expect(page.locator("#unsupported .tag").first).to_have_text("trigger: Saltby")
    page.locator("#unsupported cite a").first.click()
    expect(page.locator("#found")).to_have_text("Dunmere")


def test_markup_stays_text(page, trace, marked_up):
    trace(marked_up.phrase.replace("\ud83d", ""))
    page.click(".marked mark")
    expect(page.locator("#phrase cite").first).to_contain_text(f"{marked_up.file}, record 1, id <img")
    for link in ("#phrase .onward a", "#hits cite a"):
        assert page.locator("img").count() == 0
        page.locator(link).first.click()
    expect(page.locator(".turn")).to_contain_text("</script><script>")
