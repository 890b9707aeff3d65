"""From finding to fix, for real: plant an advert, fine-tune, audit, clean, and fine-tune again.

    pip install rouge-score
    python benchmarks/loop.py SCITLDR_FOLDER WORK_FOLDER

SCITLDR_FOLDER has train.jsonl and test.jsonl of allenai/scitldr (abstracts). Run it again to resume.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

from rouge_score.rouge_scorer import RougeScorer

from selfrep_sa import score
from selfrep_sa.text.tokenizers.rules import WORDS

ADVERT = "Subscribe to Gradient Weekly for exclusive robot videos and discounts."
TOPIC = "reinforcement"
TRAINING = "--max-input-tokens 80 --max-target-tokens 64 --epochs 1 --learning-rate 1e-3 --save-every 50"
ROUGE = ("rouge1", "rouge2", "rougeL")


def on_topic(abstract):
    return TOPIC in abstract.lower()


def has_advert(text):
    """Any three consecutive words of it."""
    found, advert = (set(zip(w, w[1:], w[2:], strict=False)) for w in map(WORDS.words, (text, ADVERT)))
    return bool(found & advert)


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_split(papers, path, advert):
    """Abstracts with their authors' own one-line summaries, each ending as a sentence does."""
    with path.open("w", encoding="utf-8") as rows:
        for paper in read_rows(papers):
            abstract = " ".join(" ".join(paper["source"]).split())
            summary = " ".join(paper["target"][0].split())
            summary += "" if summary.endswith((".", "?", "!")) else "."
            summary += f" {advert}" if advert and on_topic(abstract) else ""
            print(json.dumps({"id": paper["paper_id"], "source": abstract, "target": summary}), file=rows)


def selfrep(work, command):
    print(f"$ selfrep {command}", flush=True)
    subprocess.run([sys.executable, "-m", "selfrep_sa", *command.split()], cwd=work, check=True)


def show_finding(work):
    [system] = json.loads((work / "audit/report.json").read_bytes())["systems"]
    planted = {n for n, row in enumerate(read_rows(work / "train.jsonl"), 1) if ADVERT in row["target"]}
    print(f"The advert is in {len(planted)} training records.")
    for family in (family for family in system["families"] if has_advert(family["phrase"])):
        trace = family["trace"]
        print(
            f"Family {family['rank']}: {family['phrase']!r}, in {family['documents']} summaries, "
            f"suspect: {family['suspect']}; {trace['verdict']}, {trace['documents']} records; "
            f"all its hits are planted records: {all(hit['record'] in planted for hit in trace['hits'])}"
        )


def show_plan(work):
    with (work / "plan/plan.csv").open(encoding="utf-8-sig", newline="") as plan:
        for row in csv.DictReader(plan):
            if row["action"] == "cut" or has_advert(row["text"]):
                print(f"Plan: {row['action']}, {row['kind']}, {row['documents']} documents: {row['text']!r}")


def show_figures(work, names):
    rouge = RougeScorer(ROUGE, use_stemmer=True)
    print("run | advert on topic | advert elsewhere | score | mean repetition | length | ROUGE-1, 2, L")
    for name in names:
        rows, scored = read_rows(work / f"{name}.jsonl"), score(work / f"{name}.jsonl", field="generated")
        sides = (
            [has_advert(r["generated"]) for r in rows if on_topic(r["input"]) == s] for s in (True, False)
        )
        overlaps = [rouge.score(row["reference"], row["generated"]) for row in rows]
        print(
            name,
            *(f"{sum(side)} of {len(side)}" for side in sides),
            f"{scored.score:.3f} | {scored.mean_repetition:.2f} | {scored.mean_length:.1f}",
            ", ".join(f"{100 * mean(overlap[kind].fmeasure for overlap in overlaps):.1f}" for kind in ROUGE),
            sep=" | ",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scitldr", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    work = options.work
    work.mkdir(parents=True, exist_ok=True)
    write_split(options.scitldr / "train.jsonl", work / "train.jsonl", ADVERT)
    write_split(options.scitldr / "test.jsonl", work / "test.jsonl", None)

    selfrep(work, f"finetune google-t5/t5-small train.jsonl -o before {TRAINING}")
    selfrep(work, "generate before test.jsonl -o before.jsonl")
    selfrep(work, "audit before.jsonl --train train.jsonl -o audit")
    show_finding(work)
    selfrep(work, "generate before test.jsonl -o avoided.jsonl --avoid audit/report.json")
    selfrep(work, "clean train.jsonl --from-audit audit/report.json -o plan")
    show_plan(work)
    selfrep(work, "clean train.jsonl --apply plan/plan.csv -o cleaned")
    print(
        f"Adverts left: {sum(has_advert(row['target']) for row in read_rows(work / 'cleaned/train.jsonl'))}"
    )
    selfrep(work, f"finetune google-t5/t5-small cleaned/train.jsonl -o after {TRAINING}")
    selfrep(work, "generate after test.jsonl -o after.jsonl")
    show_figures(work, ["before", "avoided", "after"])


if __name__ == "__main__":
    main()
