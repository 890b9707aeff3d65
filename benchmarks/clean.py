"""Measure `selfrep clean`: what an unedited plan removes and keeps, and how fast.

pages    the boilerplate removed from scraped pages, and the content lost
safety   what goes from sets that have no boilerplate, and from Python's standard library
sample   100 random cuts from the second half of `news`, or from --file, for labelling
speed    plan and apply on `news`; with --released SRC also by that checkout's code
peer     against datatrove's sentence deduplication
scale    ten times the size, within --memory 1G
"""

import argparse
import json
import os
import random
import re
import shutil
import sys
import sysconfig
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import pyarrow
from generated import write_corpus
from harness import HERE, WORK, corpus, data, duration, heading, lines, peer_python, row, run, versus, watch

from selfrep_sa import apply_cleanup, plan_cleanup

FOLDER = WORK / "clean"
SELFREP = sys.executable, "-m", "selfrep_sa"
WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
WITHOUT_BOILERPLATE = [
    "alpaca/train.json.zst",
    "chat/dpo_en_demo.json.zst",
    "chat/glaive_toolcall_en_demo.json.zst",
    "chat/kto_en_demo.json.zst",
    "chat/v1_sft_demo.jsonl.zst",
    "e2e/trainset.csv.zst",
    "e2e/harv.tsv",
    "mts-dialog/train.csv",
    "scitldr/train.jsonl",
    "cochrane/train.reference.txt",
]


def records(name):
    if not (path := data(name)):
        raise SystemExit("this needs the public data: set SELFREP_DATA")
    return [*map(json.loads, pyarrow.input_stream(path).read().splitlines())]


def pages():
    """A page's content is its bag of words intersected with that of its marked content."""

    def bag(text):
        return Counter(WORD.findall(text.casefold()))

    heading("Pages", "Number", "Boilerplate removed", "Content lost")
    for language in ("english", "chinese", "polish"):
        scraped = records(f"pages/{language}.pages.jsonl.zst")
        marked = {each["id"]: bag(each["text"]) for each in records(f"pages/{language}.content.jsonl.zst")}
        cleaned = apply_cleanup(scraped, plan_cleanup(scraped, keep="duplicate")).records
        totals = Counter()
        for before, after in zip(scraped, cleaned, strict=True):
            page, kept = bag(before["text"]), bag(after["text"])
            content = page & marked[before["id"]]
            lost = (content - kept).total()
            totals.update(content=content.total(), lost=lost, boilerplate=(page - content).total())
            totals.update(removed=(page - kept).total() - lost)
        removed, lost = totals["removed"] / totals["boilerplate"], totals["lost"] / totals["content"]
        row(language, len(scraped), f"{removed:.1%}", f"{lost:.2%}")


def safety():
    library = Path(sysconfig.get_path("stdlib"))
    programs = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    sets = {name: data(name) for name in WITHOUT_BOILERPLATE if data(name)}
    sets["Python's library"] = [{"text": path.read_text(errors="replace")} for path in programs]
    heading("Set", "Records", "Duplicates dropped", "Other cuts", "Rows for review")
    for name, source in sets.items():
        plan = plan_cleanup(source)
        cuts = [each for each in plan.rows if each.action == "cut"]
        duplicates = sum(each.occurrences for each in cuts if each.kind == "duplicate")
        others = sum(each.occurrences for each in cuts) - duplicates
        row(name, plan.records, duplicates, others, plan.proposed["review"].rows)


def sample(file):
    """The rules were developed on the first half of `news`."""
    source = file or records("news/news.jsonl.zst")
    plan = plan_cleanup(source)
    cleaned = apply_cleanup(source, plan, FOLDER if file else None)
    removed = map(json.loads, lines(FOLDER / "removed.jsonl")) if file else cleaned.removed
    cuts = [entry for entry in removed if entry["field"] and (file or entry["record"] > plan.records // 2)]
    share = sum(each.share for each in plan.rows if each.action == "cut" and each.roles)
    print(f"{share:.3%} of all words are cut, duplicates aside. These are drawn from {len(cuts):,} cuts:")
    for entry in random.Random(0).sample(cuts, min(100, len(cuts))):
        print(entry["record"], repr(entry["text"]))


def clean(source, runs, *options):
    """The least seconds of the plan and of applying it, and the peak anonymous memory of each."""
    plan = *SELFREP, "clean", source, "-o", FOLDER, *options
    plans = [watch(*plan) for _ in range(runs)]
    applies = [watch(*plan, "--apply", FOLDER / "plan.csv", "--force") for _ in range(runs)]
    shutil.rmtree(FOLDER)
    return min(plans), min(applies)


def report(name, source, runs, *options):
    (plan, plan_peak), (apply, apply_peak) = clean(source, runs, *options)
    peaks = f"{plan_peak / 1e6:,.0f} MB, {apply_peak / 1e6:,.0f} MB"
    row(name, f"{source.stat().st_size / 1e6:,.0f} MB", duration(plan), duration(apply), peaks)
    return plan + apply


def speed(released):
    heading("Corpus", "Size", "Plan", "Apply", "Peak memory")
    ours = report(corpus().parent.name, corpus(), 3)
    if released:
        with patch.dict(os.environ, PYTHONPATH=released):
            theirs = report("the same, by " + released, corpus(), 3)
        print(f"\nThis takes {ours / theirs:.2f} times as long.")


def peer():
    ours = sum(seconds for seconds, _ in clean(corpus(), 2))
    (FOLDER / "parts").mkdir(parents=True)
    whole, count = lines(corpus()), os.cpu_count()
    for part in range(count):
        text = "".join(line + "\n" for line in whole[part::count])
        (FOLDER / f"parts/{part}.jsonl").write_text(text, encoding="utf-8")
    start = time.perf_counter()
    run(peer_python("datatrove"), HERE / "clean_peer.py", FOLDER / "parts", FOLDER / "work")
    heading("Job", "Peer", "Theirs", "Ours", "Ratio")
    versus("plan and apply", "datatrove, sentence deduplication", time.perf_counter() - start, ours)


def scale():
    heading("Corpus", "Size", "Plan", "Apply", "Peak memory")
    for words in (16_000_000, 160_000_000):
        report("generated, --memory 1G", generated(words), 1, "--memory", "1G")


def generated(words):
    """Generated text, in which one document in ten ends with an appeal. It is kept for the next run."""
    path = WORK / f"generated-for-clean-{words}" / "corpus.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_corpus(plain := path.with_name("plain"), words)
        with plain.open("rb") as source, path.open("wb") as file:
            for number, line in enumerate(source):
                file.write(line if number % 10 else line[:-3] + b'. Sign up for our daily newsletter."}\n')
        plain.unlink()
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["pages", "safety", "speed"])
    parser.add_argument("--file")
    parser.add_argument("--released", metavar="SRC")
    arguments = parser.parse_args()
    jobs = {job.__name__: job for job in (pages, safety, peer, scale)}
    jobs |= {"sample": lambda: sample(arguments.file), "speed": lambda: speed(arguments.released)}
    for part in arguments.parts:
        jobs[part]()
        shutil.rmtree(FOLDER, ignore_errors=True)
