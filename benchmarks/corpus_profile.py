"""Time `selfrep profile` against `selfrep index`: `python benchmarks/corpus_profile.py [TOKENS]`.

With the public data, it also leaks 60 of AlpacaEval's prompts into Alpaca's training set and looks for them.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import pyarrow
from generated import write_corpus
from harness import SELFREP, WORK, corpus, data, duration, heading, row, watch

from selfrep_sa import profile
from selfrep_sa.text.tokenizers.rules import WORDS


def compare(name, source, folder, runs, *flags):
    index, report = folder / "index", folder / "report"
    commands = (
        ("index", source, "-o", index, "--force"),
        ("profile", source, "-o", report),
        ("profile", index, "-o", report),
    )
    built, *profiles = (min(watch(SELFREP, *command, *flags) for _ in range(runs)) for command in commands)
    cells = (f"{duration(time)} ({time / built[0]:.2f}×), {peak / 2**20:,.0f} MB" for time, peak in profiles)
    row(name, duration(built[0]), *cells)


def leaks():
    train, answers = (
        json.loads(pyarrow.input_stream(data(f"alpaca/{name}.json.zst")).read())
        for name in ("train", "gpt-3.5")
    )
    prompts, rng = [answer["instruction"] for answer in answers], random.Random(0)
    leaked = rng.sample(range(len(prompts)), 60)
    for count, (number, record) in enumerate(zip(leaked, rng.sample(train, 60), strict=True)):
        if count < 40:
            record["instruction"] = (
                "Please help me with the following request. " * (count >= 20) + prompts[number]
            )
        else:
            record["output"] = f"Here is an example. {prompts[number]} {record['output']}"
    found = {match.item - 1: match for match in profile(train, test=answers).contamination.matches}
    print(f"\nFound {len(found.keys() & set(leaked))} of the 60 leaked prompts. Others flagged:")
    for number in sorted(found.keys() - set(leaked)):
        held = " ".join(WORDS.words(" ".join(train[found[number].records[0] - 1].values())))
        whole = " ".join(WORDS.words(prompts[number])) in held
        print(f"- {found[number].share:.0%}, {'whole' if whole else 'in part'}: {prompts[number][:80]!r}")


def main(tokens):
    source = corpus()
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        folder = Path(scratch)
        generated = folder / "generated.jsonl"
        heading("Corpus", "`index`", "`profile` of the file", "`profile` of the index")
        compare(source.parent.name, source, folder, 3)
        write_corpus(generated, tokens)
        compare(
            f"generated, {tokens / 1e6:,.0f} M tokens, `--memory 1G`", generated, folder, 1, "--memory", "1G"
        )
    if data("alpaca"):
        leaks()


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 160_000_000)
