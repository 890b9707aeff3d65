"""The paper's analysis at the paper's size: score 731,406 summaries in 80 sets, and fit the regression.

    python benchmarks/regression.py [--scale 10]

The summaries are seeded random text: Zipf-distributed words, 50 a summary on average as in the paper's
Table A3, with stock phrases mixed in. Making them is not timed.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS
from timing import best_of

from selfrep_sa import regress, score

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from table_five import CELLS, TABLE_FIVE, simulate

WORDS, STOCK_PHRASES, PHRASE_WORDS = 50_000, 2_000, 5


def zipf(random, kinds, count):
    return np.exp(random.uniform(0, np.log(kinds), count)).astype(np.int64) - 1


def write_sets(folder, scale):
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    spellings = ["".join(random.choice(letters, 2 + int(np.log(rank + 1) / 1.5))) for rank in range(WORDS)]
    words = np.array(spellings, object)
    sizes = simulate().groupby(["architecture", "train", "test"]).size()
    for number, cell in enumerate(CELLS):
        ends = np.cumsum(random.poisson(random.uniform(20, 80) / PHRASE_WORDS - 1, sizes[cell] * scale) + 1)
        phrases = zipf(random, WORDS, (ends[-1], PHRASE_WORDS))
        stock = np.flatnonzero(random.random(len(phrases)) < random.uniform(0.05, 0.3))
        phrases[stock] = phrases[zipf(random, min(STOCK_PHRASES, len(phrases)), len(stock))]
        summaries = np.split(words[phrases.ravel()], ends[:-1] * PHRASE_WORDS)
        (folder / f"{number}.txt").write_text("".join(" ".join(summary) + "\n" for summary in summaries))


def check_table_five():
    """On rows simulated from the paper's coefficients: against those, and against a plain statsmodels fit."""
    table = simulate()
    fit = regress(table)
    pairs = table.train + " - " + table.test
    labels = pd.concat([table.architecture, "Train " + table.train, "Test " + table.test, pairs], axis=1)
    design = pd.get_dummies(labels, prefix="", prefix_sep="").assign(Intercept=1)
    design["Length of Summary"] = (table.length - table.length.mean()) / table.length.std(ddof=0)
    direct = OLS(table.repetition, design[list(TABLE_FIVE)].astype(float)).fit()
    ours = fit.to_pandas()
    worst = ((ours.coef - pd.Series(TABLE_FIVE)).abs() / ours.error).max()
    gap = max((ours.coef - direct.params).abs().max(), (ours.error - direct.bse).abs().max())
    print(f"Table 5 simulated: {len(ours)} coefficients, the worst {worst:.1f} standard errors off")
    print(f"interactions tested: {fit.interaction_test.df}; largest gap to a direct fit: {gap:.0e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=int, default=1, help="times the paper's number of summaries")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as apart:  # So that its memory is not counted.
            apart.submit(write_sets, Path(scratch), scale).result()
        score(["compile the kernels first"] * 2)
        start, frames = time.perf_counter(), []
        for number, (architecture, train, test) in enumerate(CELLS):
            each = score(Path(scratch, f"{number}.txt")).per_summary
            factors = {"architecture": architecture, "train": train, "test": test}
            frames.append(pd.DataFrame({"repetition": each.repetition, "length": each.length, **factors}))
        scored = time.perf_counter()
        table = pd.concat(frames)
        fit = regress(table)
        fitted = time.perf_counter()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        table.to_csv(Path(scratch, "table.csv"), index=False)
        table.to_parquet(Path(scratch, "table.parquet"))
        from_csv, from_parquet = (
            best_of(partial(regress, Path(scratch, name)), 2) for name in ("table.csv", "table.parquet")
        )
    print(f"{fit.summaries:,} summaries, {table.length.sum():,} words, {fit.cells} sets")
    print(f"score {scored - start:.1f} s + fit {fitted - scored:.1f} s = {fitted - start:.1f} s")
    print(f"peak memory: {peak:.2f} GiB")
    print(f"fit from a CSV file: {from_csv:.2f} s; from Parquet: {from_parquet:.2f} s")
    check_table_five()


if __name__ == "__main__":
    main()
