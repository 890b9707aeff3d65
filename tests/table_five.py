"""The coefficients of the paper's Table 5, and rows simulated from them."""

import itertools

import numpy as np
import pandas as pd

SUMMARIES = 731_406
TEST_SIZES = {"CNN/DailyMail": 11_490, "SP": 6_440, "RCT": 466, "Reddit": 16_000, "XSum": 11_334}
_OTHERS = ("SP", "RCT", "Reddit", "XSum")
_BY_TEST_SET = {
    "Train ": (1.43, 2.28, -0.37, 0.24),
    "Test ": (0.55, -0.95, -0.52, -0.37),
    "RCT - ": (2.90, 2.41, 0.40, -0.07),
    "Reddit - ": (0.60, 0.40, -0.71, 0.33),
    "SP - ": (0.51, -0.45, 0.49, 0.15),
    "XSum - ": (0.66, 0.81, 0.44, 0.11),
}
TABLE_FIVE = {"Intercept": 1.94, "Length of Summary": 0.35, "BART": 1.79, "T5": -0.11, "Pegasus": -0.02} | {
    label + name: coef for label, row in _BY_TEST_SET.items() for name, coef in zip(_OTHERS, row, strict=True)
}
CELLS = [
    *(("Human", name, name) for name in TEST_SIZES),
    *itertools.product(("BART", "T5", "Pegasus"), TEST_SIZES, TEST_SIZES),
]


def simulate(seed=0):
    """The 80 cells at their test sets' sizes, less a few rows so that the total is the paper's."""
    random = np.random.default_rng(seed)
    sizes = [TEST_SIZES[test] for _, _, test in CELLS]
    cells = np.sort(random.choice(np.repeat(np.arange(len(CELLS)), sizes), SUMMARIES, replace=False))
    length = random.poisson(random.uniform(18, 105, len(CELLS))[cells])
    terms = [("Intercept", a, f"Train {b}", f"Test {c}", f"{b} - {c}") for a, b, c in CELLS]
    means = np.array([sum(TABLE_FIVE.get(term, 0) for term in cell) for cell in terms])
    z = (length - length.mean()) / length.std()
    repetition = means[cells] + TABLE_FIVE["Length of Summary"] * z + random.normal(0, 1.9, SUMMARIES)
    factors = (
        pd.DataFrame(CELLS, columns=["architecture", "train", "test"]).take(cells).reset_index(drop=True)
    )
    return factors.assign(repetition=repetition, length=length)
