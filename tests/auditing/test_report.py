from dataclasses import replace

import pytest

from selfrep_sa import audit, write_report
from selfrep_sa.auditing.views.report import audit_page
from selfrep_sa.auditing.views.sentences import answer
from selfrep_sa.auditing.views.terminal import print_audit

ORDINARY = [f"{k} was here for the first time {k}{k}" for k in range(3)] + ["other words"] * 2


def test_the_page_stays_under_5_mb_and_every_system_gets_its_share(tmp_path):
    padding = [" ".join(f"ж{k}ж{word}" for word in range(60)) for k in range(3)]
    summaries = [f"{own} один два три четыре пять {own}" for own in padding]
    result = audit(summaries, inputs=padding, train=summaries)
    (system,) = result.systems
    families = tuple(replace(system.families[0], rank=rank) for rank in range(1, 5001))
    systems = tuple(replace(system, name=f"system {k}", families=families) for k in range(12))
    page = audit_page(replace(result, systems=systems))
    assert 3_000_000 < len(page.encode()) < 5_000_000 and "of 60,000 families" in page
    assert all(f'id="family-{k}-20"' in page for k in range(1, 13))


def test_a_repeat_of_many_thousand_words_is_cut_short(tmp_path, capsys):
    text = " ".join(f"w{k}" for k in range(40_000))
    result = audit([text] * 3, train=[text])
    print_audit(result, write_report(result, tmp_path))
    assert (tmp_path / "report.html").stat().st_size < 100_000
    assert "from near-duplicate documents" in (shown := capsys.readouterr().out) and len(shown) < 3_000


@pytest.mark.parametrize("summaries", [["one"], ["one", "two"], ["?"], ORDINARY])
@pytest.mark.parametrize("evidence", [{}, {"train": ["x"], "references": ["y"], "top": 0}])
def test_the_smallest_audits_have_a_report(summaries, evidence, tmp_path, capsys):
    result = audit(summaries, **evidence)
    print_audit(result, write_report(result, tmp_path))
    headline = answer(result, result.systems[0]).headline
    assert headline in capsys.readouterr().out and headline in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("evidence", "headline"),
    [
        ({}, "The top-ranked repeat:"),
        ({"train": ORDINARY}, "Nothing stands out."),
        ({"train": ORDINARY[:3] + ["other words"] * 500}, "One phrase stands out:"),
        ({"inputs": [f"{text} {k}" for k, text in enumerate(ORDINARY)]}, "Nothing stands out."),
    ],
)
def test_the_headline_claims_no_more_than_the_evidence(evidence, headline):
    result = audit(ORDINARY, **evidence)
    assert answer(result, result.systems[0]).headline == headline
