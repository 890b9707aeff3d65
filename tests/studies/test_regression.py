import itertools
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from table_five import TABLE_FIVE, simulate

from selfrep_sa import InputError, regress


def grid(cells, rows=30, seed=0):
    random = np.random.default_rng(seed)
    frames = []
    for architecture, train, test in cells:
        length = random.integers(5, 60, rows + len(frames))
        repetition = 0.02 * length + random.normal(random.normal(), 1, len(length))
        columns = {"architecture": architecture, "train": train, "test": test}
        frames.append(pd.DataFrame({"repetition": repetition, "length": length, **columns}))
    return pd.concat(frames, ignore_index=True)


FULL = [*(("Human", d, d) for d in "abc"), *itertools.product(["M1", "M2"], "abc", "abc")]


def direct_fit(table, operator="*", dataset="a", **options):
    table = table.assign(z=(table.length - table.length.mean()) / table.length.std(ddof=0))
    train, test = (f"C({factor}, Treatment('{dataset}'))" for factor in ("train", "test"))
    formula = f"repetition ~ z + C(architecture, Treatment('Human')) + {train} {operator} {test}"
    return smf.ols(formula, table).fit(**options)


def our_name(term):
    levels = [part.partition("[T.")[2].rstrip("]") for part in term.split(":")]
    if len(levels) == 2:
        return " - ".join(levels)
    labels = {"C(arch": "", "C(trai": "Train ", "C(test": "Test "}
    return labels[term[:6]] + levels[0] if levels[0] else {"z": "Length of Summary"}.get(term, term)


def assert_agrees(ours, direct):
    """`ours` gives a coefficient's numbers from its term."""
    for term, (low, high) in direct.conf_int().iterrows():
        found = ours(our_name(term))
        expected = direct.bse[term], direct.pvalues[term], low, high
        assert (found.error, found.p, found.low, found.high) == pytest.approx(expected, rel=1e-6, abs=1e-10)


def test_recovers_table_five_at_the_papers_size():
    table = simulate()
    fit = regress(table)
    assert (fit.summaries, fit.cells, fit.interaction_test.df) == (731_406, 80, 16)
    assert {c.term for c in fit.coefficients} == TABLE_FIVE.keys()
    assert all(abs(c.coef - TABLE_FIVE[c.term]) < 4 * c.error < 0.4 for c in fit.coefficients)
    assert fit.interaction_test.p < 0.001


@pytest.mark.parametrize("dataset", ["a", "c"])
def test_agrees_with_a_direct_fit(dataset):
    table = grid(FULL).sample(frac=1, random_state=0)
    fit, direct = regress(table, train=dataset), direct_fit(table, dataset=dataset)
    assert {our_name(t): c for t, c in direct.params.items()} == pytest.approx(dict(fit.to_pandas().coef))
    assert_agrees(fit.__getitem__, direct)
    assert fit.r_squared == pytest.approx(direct.rsquared)
    test = fit.interaction_test
    assert (test.statistic, test.p, test.df) == pytest.approx(direct.compare_lr_test(direct_fit(table, "+")))


def test_clustered_errors_agree_with_a_direct_fit():
    table = grid(FULL)
    groups = table.groupby(["architecture", "train", "test"]).ngroup()
    fit = regress(table)
    direct = direct_fit(table, cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    assert_agrees(lambda term: fit[term].clustered, direct)


def test_a_cell_fitted_exactly_gives_no_clustered_error():
    fit = regress(grid([cell for cell in FULL if cell != ("M2", "b", "c")]))
    assert [c.term for c in fit.coefficients if c.clustered is None] == ["b - c"]
    assert fit["b - c"].p is not None


@pytest.mark.parametrize(
    ("cells", "unidentified", "df"),
    [
        ([cell for cell in FULL if cell[1:] != ("b", "c")], {"b - c"}, 3),
        ([cell for cell in FULL if cell[1:] != ("b", "a")], {"Train b", "b - b", "b - c"}, 3),
        (itertools.product(["Human", "M"], "a", "a"), set(), 0),
        ([(m, d, d) for m in ("Human", "M") for d in "ab"], {"Train b", "Test b", "b - b"}, 0),
        ([("Human", "a", "a"), ("M", "b", "a")], {"M", "Train b"}, 0),
    ],
)
def test_names_what_the_design_cannot_identify(cells, unidentified, df):
    table = grid(cells)
    fit = regress(table)
    assert (set(fit.unidentified), fit.interaction_test.df) == (unidentified, df)
    assert fit.to_pandas().loc[list(unidentified)].isna().all(axis=None)
    with np.errstate(all="ignore"), pytest.warns() if unidentified else np.errstate():
        direct = direct_fit(table)
    for term, coef in direct.params.items():
        if our_name(term) not in unidentified:
            assert (fit[our_name(term)].coef, fit[our_name(term)].error) == pytest.approx(
                (coef, direct.bse[term])
            )


@pytest.mark.parametrize("length", [7, 0.1])
def test_a_constant_length_is_not_identified(length):
    assert regress(grid(FULL).assign(length=length)).unidentified == ("Length of Summary",)


def test_humans_count_as_trained_on_their_test_set():
    table = grid(FULL)
    assert regress(table.assign(train=table.train.mask(table.architecture == "Human"))) == regress(table)


def test_reference_levels_can_be_chosen():
    table = grid(FULL)
    fit = regress(table, architecture="M1", train="b", test="c")
    assert fit.references == {"architecture": "M1", "train": "b", "test": "c"}
    assert fit["Human"].coef == pytest.approx(-regress(table)["M1"].coef)
    with pytest.raises(InputError, match="choose one of: a, b, c"):
        regress(table, test="d")


@pytest.mark.parametrize("suffix", [".csv", ".excel.csv", ".jsonl", ".parquet"])
def test_every_format_gives_the_same_fit(tmp_path, suffix):
    table, path = grid(FULL), tmp_path / f"table{suffix}"
    if suffix == ".excel.csv":
        path.write_text("\ufeffMy study\n" + table.rename(columns=str.title).to_csv(sep=";"), "utf-8")
    elif suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, f"to_{suffix[1:]}")(path)
    pd.testing.assert_frame_equal(regress(path).to_pandas(), regress(table).to_pandas())


HEADER = "repetition,length,architecture,train,test\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        ("repetition,length,model\n1,2,M\n", "no column architecture, train, test"),
        (HEADER + "1,2,M,a,a\n\nlots,2,M,a,a\n", "record 3: repetition is 'lots', not a number"),
        (HEADER + '1,2,M,a,"a\n3,4,M,a,a\n', "does not end properly"),
        (HEADER + "1,inf,M,a,a\n", "record 1: length is 'inf'"),
        (HEADER + "1,2,M,,a\n", "record 1: train is blank"),
        (HEADER + "1,2,M,a,a\n", "exactly"),
        (HEADER + "0,2,M,a,a\n0,3,M,a,a\n0,4,M,a,a\n", "exactly"),
        (HEADER + "".join(f"1,2,M,{n},{n}\n" for n in range(40)), "names, not ids"),
    ],
    ids=range(10),
)
def test_wrong_tables_are_explained(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        regress(tmp_path / "t.csv")


def test_command(tmp_path, selfrep):
    table = grid([cell for cell in FULL if cell[1:] != ("b", "c")]).replace({"M2": "[red]M\x1b2"})
    table.to_csv(tmp_path / "t.csv", index=False)
    result = json.loads(selfrep("regress", tmp_path / "t.csv", "--json").stdout)
    terms = {coefficient["term"]: coefficient for coefficient in result["coefficients"]}
    assert terms["M1"]["coef"] == pytest.approx(regress(table)["M1"].coef)
    assert [terms["b - c"][key] for key in ("coef", "p", "low", "high")] == [None] * 4
    assert result["interaction_test"].keys() == {"statistic", "df", "p"}
    shown = selfrep("regress", tmp_path / "t.csv", "--clustered").stdout
    assert "cannot identify: b - c" in shown and "Clustered p" in shown and "[red]M\ufffd2" in shown
