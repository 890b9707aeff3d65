"""Time `selfrep clean` against infini-gram's indexing, and at ten times the size.

With `--sample FILE`, print 100 random cuts and up to 100 `cut` rows of that file's plan, for labelling.
"""

import argparse
import json
import random
import shutil

from generated import CYRILLIC, LATIN, write_corpus
from harness import SELFREP, WORK, corpus, duration, heading, lines, row, versus, watch
from stored import infini_gram_build

from selfrep_sa import apply_cleanup, plan_cleanup

FOLDER = WORK / "clean"


def clean(source, runs):
    """The least seconds of the plan and of applying it, and the peak anonymous memory of either."""
    plan = SELFREP, "clean", source, "-o", FOLDER
    plans = [watch(*plan) for _ in range(runs)]
    applies = [watch(*plan, "--apply", FOLDER / "plan.csv") for _ in range(runs)]
    shutil.rmtree(FOLDER)
    return min(plans)[0], min(applies)[0], max(peak for _, peak in plans + applies)


def report(name, source, runs):
    plan, apply, peak = clean(source, runs)
    row(
        name,
        f"{source.stat().st_size / 1e6:,.0f} MB",
        duration(plan),
        duration(apply),
        f"{peak / 1e6:,.0f} MB",
    )
    return plan + apply


def sample(file):
    plan = plan_cleanup(file)
    apply_cleanup(file, plan, FOLDER)
    cuts = [entry for entry in map(json.loads, lines(FOLDER / "removed.jsonl")) if entry["field"]]
    rows = [each for each in plan.rows if each.action == "cut" and each.roles]
    print(f"{len(cuts):,} cuts in {len(rows):,} rows: {sum(each.share for each in rows):.2%} of the words")
    rng = random.Random(0)
    for entry in rng.sample(cuts, min(100, len(cuts))):
        print("cut", entry["record"], repr(entry["text"]))
    for each in rng.sample(rows, min(100, len(rows))):
        print("row", each.documents, repr(each.text))
    shutil.rmtree(FOLDER)


def main():
    source, generated = corpus(), WORK / "generated-for-clean.jsonl"
    heading("Corpus", "Size", "Plan", "Apply", "Peak memory")
    ours = report(source.parent.name, source, 3)
    for name, words, alphabet, runs in [
        ("generated", 16_000_000, LATIN, 2),
        ("generated, Cyrillic", 16_000_000, CYRILLIC, 2),
        ("generated, ten times", 160_000_000, LATIN, 1),
    ]:
        write_corpus(generated, words, alphabet=alphabet)
        report(name, generated, runs)
        generated.unlink()
    heading("Job", "Peer", "Theirs", "Ours", "Ratio")
    theirs = infini_gram_build(source, FOLDER, "--token_dtype", "u8")
    versus("plan and apply", "infini-gram, indexing bytes", theirs, ours)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", metavar="FILE")
    file = parser.parse_args().sample
    sample(file) if file else main()
