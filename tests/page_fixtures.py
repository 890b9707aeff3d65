import json
import shutil
import threading
from contextlib import contextmanager
from random import Random
from types import SimpleNamespace

import pytest
from werkzeug.serving import make_server

import selfrep_sa
from selfrep_sa.cli.demo import example_folder


@pytest.fixture(scope="session")
def example():
    data = example_folder()
    return selfrep_sa.audit(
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
def saved(tmp_path_factory, example):
    """A folder with one saved result of each kind, made from the bundled example."""
    folder, data = tmp_path_factory.mktemp("saved"), example_folder()
    told = selfrep_sa.explain(data / "explain/outputs.jsonl", train=data / "explain/train.jsonl")
    selfrep_sa.write_report(example, folder / "audit")
    selfrep_sa.save_explanation(told, folder / "explanation")
    selfrep_sa.write_profile(selfrep_sa.profile(data / "train.jsonl"), folder / "profile")
    selfrep_sa.save_plan(selfrep_sa.plan_cleanup(data / "train.jsonl"), folder / "plan")
    return folder


@pytest.fixture(scope="session")
def chats(tmp_path_factory):
    """Forty-five conversations with the field `topic`, whose second answers all have the same sign-off."""
    file = tmp_path_factory.mktemp("chats") / "chats.jsonl"
    with file.open("w") as lines:
        for k in range(45):
            said = (
                f"Question {k}?",
                f"Answer {k}.",
                f"And then {k}?",
                f"Reply {k}. Do let me know how it goes!",
            )
            roles = ("user", "assistant") * 2
            messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
            print(json.dumps({"topic": "ferns" if k % 3 else "moths", "messages": messages}), file=lines)
    return file


@contextmanager
def serving(app):
    """Serve an application on a thread, and give its address."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def workbench_app(saved, chats, marked_up):
    """A workbench with every kind of result, and with chats, overlapping sentences and Arabic to search."""
    sentences = [
        "The old pier was closed for the winter.",
        "It stayed closed for the winter by order of the mayor.",
    ]
    sentences += ["اضغط هنا لقراءة المزيد من الأخبار"] * 12
    results = [saved / kind for kind in ("audit", "explanation", "profile", "plan")]
    return selfrep_sa.web_app([chats, marked_up.file, sentences], results=results)


@pytest.fixture(scope="session")
def workbench(workbench_app):
    """The address of that workbench. Tests leave its plan as it is."""
    with serving(workbench_app) as address:
        yield address


@pytest.fixture
def plan_folder(tmp_path):
    """A plan of the test's own, with 60 rows to review: sentences that each recur in six records."""
    words = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty"]
    random = Random(0)

    def sentence():
        return " ".join(random.choice(words) + random.choice(words) for _ in range(9)).capitalize() + "."

    texts = [
        f"{sentence()} {shared} {sentence()}" for shared in [sentence() for _ in range(60)] for _ in range(6)
    ]
    (tmp_path / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return selfrep_sa.save_plan(selfrep_sa.plan_cleanup(tmp_path / "corpus.jsonl"), tmp_path / "plan").parent


@pytest.fixture(scope="module")
def browser():
    """Closed with its module: Playwright keeps an event loop running, which other tests must not inherit."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH; on Debian, run `apt-get install chromium`")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all tests of a module, since each new one starts a process."""
    return browser.new_page()


@pytest.fixture
def page(tab):
    """A blank page in which no script may fail, and none of the users' may run."""
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(media="screen", color_scheme="light")
    yield tab
    ran = tab.evaluate("window.ran")
    tab.remove_listener("pageerror", note)
    tab.goto("about:blank")
    assert not errors and ran is None
