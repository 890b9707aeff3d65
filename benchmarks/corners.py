"""Every command, function, format and script at two sizes: `python benchmarks/corners.py [TABLE...]`.

The usual size is 10,000 summaries of 50 words, and as many training pairs with inputs of 200.
`explain` is timed by explain.py, since in generated text every word looks like a made-up name.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas
import pyarrow
from generated import CYRILLIC, LATIN, texts
from harness import SELFREP, WORK, duration, heading, row, run
from timing import best_of

import selfrep_sa as sr

USUAL = 10_000
CASES = [(alphabet, size) for alphabet in (LATIN, CYRILLIC) for size in (USUAL, 10 * USUAL)]
COLUMNS = "Latin", "× 10", "Cyrillic", "× 10"


class Case:
    """The files of one script and size."""

    def __init__(self, folder, alphabet, size):
        self.folder = Path(folder, f"{alphabet[0]}{size}")
        self.folder.mkdir()
        self.summaries, self.inputs = texts(size, 50, 1, alphabet), texts(size, 200, 2, alphabet)
        self.phrases = [" ".join(text.split()[:8]) for text in self.summaries[: size // 10]]
        self.table = pandas.DataFrame({"id": [f"r{k}" for k in range(size)], "summary": self.summaries})
        for name in ("summaries", "inputs", "phrases"):
            (self.folder / f"{name}.txt").write_text("\n".join(getattr(self, name)))
        (self.folder / "some.txt").write_text("\n".join(self.summaries[: size // 100]))
        pairs = self.table.assign(article=texts(size, 200, 3, alphabet), summary=texts(size, 50, 4, alphabet))
        self.train = self.folder / "train.jsonl"
        pairs.to_json(self.train, orient="records", lines=True, force_ascii=False)
        sr.build_index(self.train, self.folder / "index")
        self.index = sr.Index.open(self.folder / "index")

    def fresh(self):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return self.folder / "out"


COMMANDS = [
    "score summaries.txt",
    "score summaries.txt --inputs inputs.txt",
    "repeats summaries.txt",
    "repeats summaries.txt --all",
    "audit summaries.txt --inputs inputs.txt --train index -o out",
    "profile train.jsonl -o out",
    "profile index -o out",
    "index train.jsonl -o out",
    "info index",
    "verify index",
    "score index",
    "repeats index --role input",
    "trace --phrases phrases.txt --in index",
    "trace --texts some.txt --in index",
    "clean train.jsonl -o plan",
    "clean train.jsonl --apply plan/plan.csv -o out",
]

FUNCTIONS = {
    "score": lambda c: sr.score(c.summaries),
    "compare": lambda c: sr.compare([c.summaries, c.phrases]),
    "repeats": lambda c: sr.repeats(c.summaries),
    "all_repeats": lambda c: list(sr.all_repeats(c.summaries)),
    "audit, write_report": lambda c: sr.write_report(sr.audit(c.summaries, train=c.index), c.fresh()),
    "profile": lambda c: sr.profile(c.index),
    "trace": lambda c: sr.trace(c.phrases[0], c.index),
    "trace_all": lambda c: sr.trace_all(c.phrases, c.index),
    "trace_text": lambda c: sr.trace_text(c.summaries[0], c.index),
    "trace_texts": lambda c: sr.trace_texts(c.summaries[: len(c.summaries) // 100], c.index),
    "build_index": lambda c: sr.build_index(c.train, c.fresh()),
    "Index.of": lambda c: sr.Index.of(c.inputs),
    "Index.open": lambda c: sr.Index.open(c.folder / "index"),
    "Index.count": lambda c: c.index.count(c.phrases),
    "Index.df": lambda c: c.index.df(c.phrases),
    "Index.locate": lambda c: c.index.locate([" ".join(p.split()[:3]) for p in c.phrases], limit=2),
    "Index.longest_matches": lambda c: c.index.longest_matches(c.summaries),
    "Index.next_tokens": lambda c: c.index.next_tokens([" ".join(p.split()[:4]) for p in c.phrases]),
    "plan_cleanup, apply_cleanup": lambda c: sr.apply_cleanup(c.train, sr.plan_cleanup(c.train), c.fresh()),
}


def write_lines(table, path):
    with pyarrow.output_stream(path) as file:
        file.write(table.to_json(orient="records", lines=True, force_ascii=False).encode())


def write_folder(table, path):
    path.mkdir()
    for name, text in zip(table.id, table.summary, strict=True):
        (path / f"{name}.txt").write_text(text)


def write_chats(table, path):
    turns = (
        [{"role": "user", "content": "Go on."}, {"role": "assistant", "content": s}] for s in table.summary
    )
    write_lines(pandas.DataFrame({"id": table.id, "messages": list(turns)}), path)


FORMATS = {
    "txt": lambda table, path: path.write_text("\n".join(table.summary)),
    "jsonl": write_lines,
    "chat.jsonl": write_chats,
    "jsonl.gz": write_lines,
    "jsonl.zst": write_lines,
    "escaped.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "json": lambda table, path: table.to_json(path, orient="records", force_ascii=False),
    "keyed.json": lambda table, path: path.write_text(json.dumps(dict(table.to_numpy()), ensure_ascii=False)),
    "csv": lambda table, path: table.to_csv(path),
    "tsv": lambda table, path: table.to_csv(path, sep="\t"),
    "parquet": lambda table, path: table.to_parquet(path),
    "arrow": lambda table, path: table.to_feather(path),
    "xlsx": lambda table, path: table.to_excel(path),
    "folder": write_folder,
}


def commands(cases):
    heading("selfrep ...", *COLUMNS)
    for command in COMMANDS:
        times = [
            best_of(lambda c=c, w=command: (c.fresh(), run(SELFREP, *w.split(), cwd=c.folder)), 2)
            for c in cases
        ]
        row(f"`{command}`", *map(duration, times))


def functions(cases):
    heading("Python", *COLUMNS)
    for name, call in FUNCTIONS.items():
        row(f"`{name}`", *(duration(best_of(lambda c=c, f=call: f(c), 2)) for c in cases))


def formats(cases):
    heading("selfrep score on", *COLUMNS)
    for suffix, write in FORMATS.items():
        paths = [case.folder / f"form.{suffix}" for case in cases]
        for case, path in zip(cases, paths, strict=True):
            write(case.table, path)
        row(suffix, *(duration(best_of(lambda p=path: run(SELFREP, "score", p), 2)) for path in paths))


def main(names):
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        cases = [Case(folder, alphabet, size) for alphabet, size in CASES]
        for table in (commands, functions, formats):
            if not names or table.__name__ in names:
                table(cases)


if __name__ == "__main__":
    main(sys.argv[1:])
