"""Each view of `selfrep serve`, warm, with a plan of 50,000 rows and an index of ten times `news`."""

import json
import re
import statistics
import subprocess
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from generated import texts
from harness import SELFREP, WORK, corpus, duration, heading, lines, row, run, summaries

from selfrep_sa.cleanup.plan_file import open_plan

FOLDER = WORK / "workbench"
COPIES, PLAN_ROWS, RECORDS_A_ROW, RUNS = 10, 50_100, 6, 7


def write_recurring_sentences(path):
    """Write records of five sentences, each of which six records have."""
    random = np.random.default_rng(0)
    words = np.array(sorted({word for text in texts(50, 1000) for word in re.findall(r"\w+", text)}))
    sentences = [" ".join(own).capitalize() + "." for own in random.choice(words, (PLAN_ROWS, 18))]
    records = random.permutation(np.repeat(np.arange(PLAN_ROWS), RECORDS_A_ROW)).reshape(-1, 5).tolist()
    path.write_text(
        "".join(json.dumps({"text": " ".join(sentences[k] for k in own)}) + "\n" for own in records)
    )


def prepare(outputs, inputs):
    """Make the index and the four results, unless an earlier run left them."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    index, copies, recurring = FOLDER / "index", FOLDER / "copies.jsonl", FOLDER / "recurring.jsonl"
    if not index.exists():
        records = [json.loads(line) for line in lines(corpus())]
        with copies.open("w") as file:
            for copy in range(COPIES):
                file.writelines(json.dumps(record | {"copy": copy}) + "\n" for record in records)
        run(SELFREP, "index", copies, "-o", index)
        copies.unlink()
    if not recurring.exists():
        write_recurring_sentences(recurring)
    jobs = {
        "plan": ("clean", recurring),
        "profile": ("profile", recurring),
        "audit": ("audit", outputs, "--inputs", inputs, "--train", index),
        "explanation": ("explain", outputs, "--inputs", inputs, "--train", index),
    }
    for name, job in jobs.items():
        if not (FOLDER / name).exists():
            run(SELFREP, *job, "-o", FOLDER / name)
    return [index, *(FOLDER / name for name in jobs)]


def views(output, own_input, plan, ask):
    """Give each view's name, address and JSON body. A body that depends on the plan's state is a function."""
    common = "of the" if corpus().parent.name == "news" else " ".join(output.split()[:2])
    phrase, last = "/phrase?" + urlencode({"q": common}), plan.rows[-1].id
    trace = json.loads(ask("/api/trace?" + urlencode({"phrase": common, "limit": 1})))
    hit = trace["hits"][0]

    def flipped():
        now = json.loads(ask("/plan/1/state", {"shown": {last: ""}}))["actions"][last]
        return {"action": "keep" if now == "cut" else "cut", "seen": {last: now}}

    return [
        ("a pasted summary", "/view/text", {"text": output}),
        ("the same with its input", "/view/text", {"text": output, "input": own_input}),
        ("a pasted article", "/view/text", {"text": own_input}),
        (
            "a selection, with near variants and pieces",
            "/view/trace",
            {"text": output, "start": 0, "end": 70},
        ),
        (f"a phrase with {trace['occurrences']:,} hits", phrase, None),
        ("its last page", f"{phrase}&offset={max(0, trace['occurrences'] - 20)}", None),
        ("its hits with given metadata", f"{phrase}&where=copy={COPIES - 1}", None),
        ("the outputs that have it", "/outputs?" + urlencode({"q": common}), None),
        (
            "a record",
            "/record?" + urlencode({"file": hit["file"], "record": hit["record"], "q": common}),
            None,
        ),
        ("an audit", "/audit/1", None),
        ("its families, searched", "/audit/1?list=families&search=the", None),
        ("an explanation's outputs", "/explanation/1?list=outputs", None),
        ("an explained output", "/explanation/1/output/1", None),
        ("a profile", "/profile/1", None),
        (f"a plan of {len(plan.rows):,} rows", "/plan/1", None),
        (
            "the same searched, filtered and sorted",
            "/plan/1?search=et&action=review&order=words&offset=500",
            None,
        ),
        ("a row's cuts", f"/plan/1/row/{last}", None),
        ("a decision, saved to disk", "/plan/1/decide", flipped),
    ]


def main():
    outputs, inputs = (
        summaries("xsum-pairs/bart.txt", 1510, 22),
        summaries("xsum-pairs/source.txt", 1510, 400),
    )
    command = [SELFREP, "serve", *prepare(outputs, inputs), "--port", "0"]
    plan, direct, started = open_plan(FOLDER / "plan"), build_opener(ProxyHandler({})), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            origin = re.search(r"http://[^/]+", server.stdout.readline())[0]
            heading("View", "First", f"Median of {RUNS} more")
            row("start-up", duration(time.perf_counter() - started), "")

            def ask(address, body=None):
                headers = {"Origin": origin, "Content-Type": "application/json"}
                return direct.open(
                    Request(origin + address, body and json.dumps(body).encode(), headers)
                ).read()

            def timed(address, body):
                body, start = body() if callable(body) else body, time.perf_counter()
                ask(address, body)
                return time.perf_counter() - start

            for name, address, body in views(lines(outputs)[0], lines(inputs)[0], plan, ask):
                first, *later = (timed(address, body) for _ in range(1 + RUNS))
                row(name, duration(first), duration(statistics.median(later)))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
