import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import selfrep_sa

PACKAGE = Path(selfrep_sa.__file__).parent
LAYERS = [
    "base",
    "text",
    "corpus",
    "index",
    "views",
    "scoring",
    "repetition",
    "tracing",
    "explaining",
    "auditing",
    "profiling",
    "cleanup",
    "models",
    "studies",
    "web",
    "cli",
]


def imports():
    """For each module, the modules of the package that it imports, lazily or not."""
    files = {".".join(p.relative_to(PACKAGE).with_suffix("").parts): p for p in PACKAGE.rglob("[!_]*.py")}
    found = {}
    for module, path in files.items():
        nodes = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        names = {
            name
            for node in nodes
            for alias in node.names
            for name in (node.module, f"{node.module}.{alias.name}")
        }
        found[module] = {
            name.removeprefix("selfrep_sa.") for name in names if name.startswith("selfrep_sa.")
        } & files.keys()
    return found


def layer(module):
    return LAYERS.index(module.split(".")[0])


def test_imports_run_one_way():
    graph = imports()
    assert [(a, b) for a, imported in graph.items() for b in imported if layer(b) > layer(a)] == []
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_every_public_name_loads():
    assert all(getattr(selfrep_sa, name) is not None for name in selfrep_sa.__all__)


def test_no_folder_is_a_heap():
    sizes = Counter(path.parent.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("[!_]*.py"))
    assert [folder for folder, size in sizes.items() if size > 12 and folder != "cli"] == []


def test_tests_mirror_the_source():
    tests = Path(__file__).parent
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [folder for folder in folders if not (PACKAGE / folder).is_dir()] == []
    assert set(LAYERS) <= {folder.parts[0] for folder in folders if folder.parts}


def test_only_the_index_reads_the_suffix_array():
    readers = [
        path
        for path in PACKAGE.rglob("*.py")
        if re.search(r"\.order\.(suffixes|lcp|buckets)", path.read_text())
    ]
    assert {path.relative_to(PACKAGE).parts[0] for path in readers} == {"index"}


def test_a_public_class_name_has_one_meaning():
    trees = (ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
