import ast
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
