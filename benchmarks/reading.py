"""The cost of reading each format and layout: `python benchmarks/reading.py [SRC]`.

`SRC` is the `src` folder of another checkout, such as the last release, to be timed side by side.
Reading is all of `Source.batches()`: from the file to the documents, before any tokenizing.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pandas
from generated import texts
from harness import HERE, WORK, heading, row, run

ARTICLES, PAIRS, SHEET_ROWS = 16_000, 100_000, 5_000

TIMER = """
import json, sys
from timing import best_of
from selfrep_sa.corpus.sources import open_sources

def read(path):
    for source in open_sources(path):
        for _ in source.batches():
            pass

print(json.dumps([best_of(lambda: read(path), 3) for path in sys.argv[1:]]))
"""


def write_lines(records, path):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


FORMATS = {
    "txt": lambda table, path: path.write_text("\n".join(table.iloc[:, -1])),
    "jsonl": lambda table, path: write_lines(table.to_dict("records"), path),
    "jsonl.zst": lambda table, path: path.write_bytes(compressed(path.with_suffix("").read_bytes())),
    "json": lambda table, path: table.to_json(path, orient="records", force_ascii=False),
    "csv": lambda table, path: table.to_csv(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "arrow": lambda table, path: table.to_feather(path),
    "xlsx": lambda table, path: table[:SHEET_ROWS].to_excel(path, index=False),
}


def compressed(data):
    import pyarrow

    return pyarrow.compress(data, "zstd", asbytes=True)


def turn(role, content):
    return {"role": role, "content": content}


def tool_call(text):
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "find", "arguments": json.dumps({"q": text})},
    }
    return {"role": "assistant", "content": None, "tool_calls": [call]}


TOOLS = [
    {
        "type": "function",
        "function": {"name": "find", "description": "Finds the pages that answer a question."},
    }
]
LAYOUTS = {
    "flat: prompt, completion": lambda a, b, c, d: [
        {"prompt": a, "completion": b},
        {"prompt": c, "completion": d},
    ],
    "chat": lambda *said: [{"messages": [*map(turn, ("user", "assistant") * 2, said)]}],
    "chat, content in parts": lambda *said: [
        {"messages": [*map(turn, ("user", "assistant") * 2, ([{"type": "text", "text": s}] for s in said))]}
    ],
    "chat with tool calls": lambda a, b, c, d: [
        {"tools": TOOLS, "messages": [turn("user", a), tool_call(b), turn("tool", c), turn("assistant", d)]}
    ],
    "preference": lambda a, b, c, d: [
        {
            "prompt": [turn("system", a), turn("user", b)],
            "chosen": [turn("assistant", c)],
            "rejected": [turn("assistant", d)],
        }
    ],
}


def seconds(paths, source):
    environment = {**os.environ, "PYTHONPATH": f"{source}{os.pathsep}{HERE}"}
    return json.loads(run(sys.executable, "-c", TIMER, *paths, env=environment))


def formats(folder, other):
    articles = pandas.DataFrame({"id": range(ARTICLES), "text": [*texts(ARTICLES, 400, 1)]})
    pairs = pandas.DataFrame({"id": range(PAIRS), "year": 2020, "outlet": "Gazette"})
    pairs = pairs.assign(document=[*texts(PAIRS, 40, 2)], summary=[*texts(PAIRS, 15, 3)])
    paths = []
    for name, table in (("articles", articles), ("short pairs with metadata", pairs)):
        for suffix, write in FORMATS.items():
            paths.append(folder / f"{name}.{suffix}")
            write(table, paths[-1])
    ours = seconds(paths, HERE.parent / "src")
    theirs = seconds(paths, other) if other else ours
    heading("File", "MB", "ms", "ms, other checkout", "Ratio")
    for path, new, old in zip(paths, ours, theirs, strict=True):
        compared = (f"{1e3 * old:.0f}", f"{new / old:.2f}") if other else ("", "")
        row(path.name, f"{path.stat().st_size / 1e6:.0f}", f"{1e3 * new:.0f}", *compared)


def layouts(folder):
    heading("JSONL layout", "Words a turn", "MB", "ns a byte", "Times the flat layout's")
    for words in (15, 150):
        said = [*texts(4_000_000 // words // 4 * 4, words, 4)]
        paths = [folder / f"layout{number}.jsonl" for number in range(len(LAYOUTS))]
        for path, make in zip(paths, LAYOUTS.values(), strict=True):
            write_lines((each for at in range(0, len(said), 4) for each in make(*said[at : at + 4])), path)
        sizes = [path.stat().st_size for path in paths]
        costs = [
            1e9 * time / size for time, size in zip(seconds(paths, HERE.parent / "src"), sizes, strict=True)
        ]
        for name, size, cost in zip(LAYOUTS, sizes, costs, strict=True):
            row(name, words, f"{size / 1e6:.0f}", f"{cost:.2f}", f"{cost / costs[0]:.2f}")


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        formats(Path(scratch), sys.argv[1] if sys.argv[1:] else None)
        layouts(Path(scratch))
