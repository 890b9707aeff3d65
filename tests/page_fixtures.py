import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from selfrep_sa import audit
from selfrep_sa.cli.demo import example_folder


@pytest.fixture(scope="session")
def example():
    data = example_folder()
    return audit(
        data / "summaries.txt",
        inputs=data / "inputs.txt",
        references=data / "references.txt",
        train=data / "train.jsonl",
    )


@pytest.fixture(scope="session")
def marked_up(tmp_path_factory):
    """A file whose name, ids and summaries look like HTML, and would set `window.ran` if they were."""
    markup = "<img src=x onerror=window.ran=1>"
    phrase = f'sum </script><script>window.ran=1</script> "{markup}" {{{{7*7}}}} 😀 \ud83d end'
    file = tmp_path_factory.mktemp("markup") / f"={markup}.jsonl"
    records = ({"id": f"{markup}{k}", "summary": f"{k} {phrase} {k}"} for k in range(3))
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return SimpleNamespace(file=file, markup=markup, phrase=phrase)


@pytest.fixture(scope="session")
def server(marked_up):
    """The address of `selfrep serve`, in a process of its own."""
    data = example_folder()
    arguments = ["serve", data / "train.jsonl", marked_up.file, "--summaries", data / "summaries.txt"]
    command = [sys.executable, "-m", "selfrep_sa", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    """Closed with its module: Playwright keeps an event loop running, which other tests must not inherit."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH; on Debian, run `apt-get install chromium`")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    """A page in which no script may fail, and none of the users' may run."""
    opened, errors = browser.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    assert not errors and opened.evaluate("window.ran") is None
    opened.close()
