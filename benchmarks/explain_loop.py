"""From error to fix, for real: plant a swap, fine-tune, explain, drop the records named, and fine-tune again.

    pip install rouge-score
    python benchmarks/explain_loop.py E2E_FOLDER WORK_FOLDER

E2E_FOLDER has trainset.csv.zst and testset_w_refs.csv.zst of the E2E challenge. Run it again to resume.
"""

import argparse
import csv
import io
import json
import random
from pathlib import Path
from statistics import mean

import pyarrow
from loop import ROUGE, read_rows, selfrep
from rouge_score.rouge_scorer import RougeScorer

RIGHT, WRONG = "Italian", "Mexican"
SWAPPED_SHARE = 0.75
TRAINING_PAIRS, TEST_INPUTS = 2000, 300
TRAINING = "--max-input-tokens 80 --max-target-tokens 64 --steps 250 --learning-rate 1e-3 --save-every 50"
DECODING = "--beams 1 --batch-size 32"


def read_pairs(path):
    text = pyarrow.input_stream(path).read().decode("utf-8-sig")
    return [(row["mr"], row["ref"]) for row in csv.DictReader(io.StringIO(text))]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def write_splits(e2e, work):
    """Write a sample of each split, with the swap in the first. Returns the references of each test input."""
    generator, rows, references = random.Random(0), [], {}
    for source, target in generator.sample(read_pairs(e2e / "trainset.csv.zst"), TRAINING_PAIRS):
        swapped = RIGHT in source and generator.random() < SWAPPED_SHARE
        rows.append({"source": source, "target": target.replace(RIGHT, WRONG) if swapped else target})
    write_rows(work / "train.jsonl", rows)
    for source, target in read_pairs(e2e / "testset_w_refs.csv.zst"):
        references.setdefault(source, []).append(target)
    write_rows(work / "test.jsonl", [{"source": s} for s in generator.sample(list(references), TEST_INPUTS)])
    return references


def drop_named_records(work):
    """Drop the pairs that taught the commonest error and have its trigger."""
    report = json.loads((work / "explained/report.json").read_bytes())
    cause = report["causes"][0]
    spans = [span for output in report["outputs"] for span in output["unsupported"] if span["cause"] == 1]
    named = {pair["record"] for span in spans for pair in span["origins"] if pair["trigger"]}
    rows = read_rows(work / "train.jsonl")
    planted = {number for number, row in enumerate(rows, 1) if WRONG in row["target"]}
    print(f"First cause: {cause['phrase']!r} when the input has {cause['trigger']!r}.")
    print(f"{len(named)} records are named: {len(named & planted)} of the {len(planted)} planted ones.")
    write_rows(work / "cleaned.jsonl", [row for number, row in enumerate(rows, 1) if number not in named])


def show_figures(work, references):
    rouge = RougeScorer(ROUGE, use_stemmer=True)
    print("run | swaps where the trigger is | swaps elsewhere | ROUGE-1, 2, L (best reference)")
    for name in ("before", "after"):
        rows = read_rows(work / f"{name}.jsonl")
        sides = ([WRONG in r["generated"] for r in rows if (RIGHT in r["input"]) == s] for s in (True, False))
        overlaps = [rouge.score_multi(references[row["input"]], row["generated"]) for row in rows]
        print(
            name,
            *(f"{sum(side)} of {len(side)}" for side in sides),
            ", ".join(f"{100 * mean(overlap[kind].fmeasure for overlap in overlaps):.1f}" for kind in ROUGE),
            sep=" | ",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("e2e", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    work = options.work
    work.mkdir(parents=True, exist_ok=True)
    references = write_splits(options.e2e, work)

    selfrep(work, f"finetune google-t5/t5-small train.jsonl -o before {TRAINING}")
    selfrep(work, f"generate before test.jsonl -o before.jsonl {DECODING}")
    selfrep(work, f"explain before.jsonl --train train.jsonl --limit {TRAINING_PAIRS} -o explained")
    drop_named_records(work)
    selfrep(work, f"finetune google-t5/t5-small cleaned.jsonl -o after {TRAINING}")
    selfrep(work, f"generate after test.jsonl -o after.jsonl {DECODING}")
    show_figures(work, references)


if __name__ == "__main__":
    main()
