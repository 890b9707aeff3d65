import json

import pytest
from corpora import zipf_texts


@pytest.fixture
def training_file(tmp_path):
    """300 pairs. The advert ends every tenth article from record 4 on, and every tenth summary from 9 on."""
    articles, summaries = zipf_texts(300, 60), zipf_texts(305, 12, seed=1)[5:]
    rows = [
        {"id": f"r{k + 1}", "article": a, "summary": s}
        for k, (a, s) in enumerate(zip(articles, summaries, strict=True))
    ]
    rows[20]["summary"] = " "
    path = tmp_path / "train.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def answers():
    """All that an index can be asked, in a form that can be compared."""
    from selfrep_sa import all_repeats, repeats, score

    def ask(index, executor=None):
        queries = ["click here for more news", "w1 w1", "w2", "absent"]
        return (
            index.count(queries, executor=executor).tolist(),
            index.df(queries, executor=executor).tolist(),
            index.locate(queries, limit=40),
            index.next_tokens(queries),
            index.longest_matches(["w1 w2 w3 w1 w1 news"], executor=executor)[0].tolist(),
            [
                (
                    score(index, role=role, executor=executor).per_summary.repetition.tolist(),
                    repeats(index, role=role, executor=executor).families,
                    list(all_repeats(index, role=role, executor=executor)),
                )
                for role in index.roles
            ],
        )

    return ask
