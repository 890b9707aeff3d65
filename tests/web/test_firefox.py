"""The same drags and keys in Firefox, which Mozilla's Marionette client drives."""

import shutil
import socket
from contextlib import suppress

import pytest
from page_fixtures import serving

from selfrep_sa import web_app
from selfrep_sa.cleanup.plan_file import open_plan

marionette = pytest.importorskip("marionette_driver.marionette")
Wait = pytest.importorskip("marionette_driver").Wait
TimeoutException = pytest.importorskip("marionette_driver.errors").TimeoutException
Keys = pytest.importorskip("marionette_driver.keys").Keys


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        pytest.skip("firefox is not on PATH; on Debian, run `apt-get install firefox-esr`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = str(tmp_path_factory.mktemp("firefox"))
    driver = marionette.Marionette(bin=path, port=port, headless=True, workspace=folder, gecko_log=folder)
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield driver
    finally:
        driver.cleanup()
        driver.instance.close(clean=True)


def run(firefox, script):
    return firefox.execute_script(script, sandbox=None)


def wait_for(firefox, selector, text):
    script = f"return document.querySelector('{selector}')?.textContent ?? ''"
    with suppress(TimeoutException):
        Wait(firefox, timeout=10).until(lambda _: text in run(firefox, script))
    assert text in run(firefox, script)


def press(firefox, *keys, holding=None):
    chain = firefox.actions.sequence("key", "keyboard")
    chain = chain.key_down(holding) if holding else chain
    chain = chain.send_keys(keys)
    (chain.key_up(holding) if holding else chain).perform()


def drag(firefox, start, *points):
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(*start).pointer_down()
    for point in points:
        mouse.pointer_move(*point, 50)
    mouse.pointer_up().perform()


def test_drags_and_keys_trace_whole_words(firefox, workbench):
    firefox.navigate(f"{workbench}/#text=Rain.+Click+here+for+all+the+latest+Harwick+news.+It+cleared.")
    wait_for(firefox, ".marked mark", "Click here")
    box = run(firefox, "return document.querySelector('.marked mark').getBoundingClientRect().toJSON()")
    left, level = int(box["left"]) + 3, int(box["top"] + box["height"] / 2)
    drag(firefox, (left, level), (left + 70, level))
    wait_for(firefox, "#answer h2", "“Click here”")
    # Firefox does not always extend a selection once the pointer has left the text, so it leaves at the end.
    edge = int(run(firefox, "return document.querySelector('.marked').getBoundingClientRect().right")) - 5
    drag(firefox, (left + 20, level), (edge, level), (edge, level + 45))
    wait_for(firefox, "#answer h2", "“Click here for all the latest Harwick news. It cleared”")

    press(firefox, Keys.HOME, holding=Keys.CONTROL)  # In a wide font the text has two lines.
    press(firefox, "z", Keys.DELETE)
    press(firefox, *[Keys.RIGHT] * 7, holding=Keys.SHIFT)
    press(firefox, Keys.ENTER)
    wait_for(firefox, "#answer h2", "“Rain. Click”")
    firefox.go_back()
    wait_for(firefox, "#answer h2", "It cleared”")


def test_keys_decide_on_a_plan(firefox, plan_folder):
    with serving(web_app(results=[plan_folder])) as address:
        firefox.navigate(f"{address}/plan/1")
        press(firefox, "c", Keys.DOWN, "k", "c", "u")
        wait_for(firefox, "#message", "Undone for 1 row.")
    assert [row.action for row in open_plan(plan_folder).rows[:4]] == ["cut", "review", "keep", "review"]


def test_a_report_is_searched_and_fits_a_narrow_window(firefox, saved):
    firefox.navigate((saved / "audit/report.html").as_uri())
    firefox.find_element("css selector", "input[data-filters]").send_keys("letters from")
    wait_for(firefox, ".rows-status", "1 of ")
    firefox.set_window_rect(width=500, height=800)
    assert run(firefox, "return document.documentElement.scrollWidth <= innerWidth")
