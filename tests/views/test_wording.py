from selfrep_sa.views.tables import Exhibit
from selfrep_sa.views.wording import distinct_labels


def test_labels_keep_what_tells_long_names_apart():
    runs = [f"/data/experiments/summarization/{run}/checkpoint-500/outputs.txt" for run in ("warm", "cold")]
    assert distinct_labels(runs) == ["…warm…", "…cold…"]
    assert distinct_labels(["a/out.txt", "b/out.txt"]) == ["a/out.txt", "b/out.txt"]
    alike = ["x" * 50 + "1", "x" * 50 + "2", "y"]
    assert distinct_labels(alike) == alike


def test_a_small_p_value_is_not_shown_as_zero():
    table = Exhibit("Terms", ["Coef", "p"], [[0.0001, 0.0], [1.0, 0.0314], [1.0, None]], p_values=["p"])
    assert table.cells == [["0.00", "<0.001"], ["1.00", "0.031"], ["1.00", "–"]]
