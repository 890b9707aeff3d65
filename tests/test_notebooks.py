from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
PRINTED = {
    "audit-a-system": ["in-training   Click here for all the latest"],
    "trace-a-phrase": [
        "in-training: record",
        "near-variant  In our",
        "stitched      is",
        "not-found     This",
    ],
    "run-the-regression": ["Parrot repeats more than Plain: True", "Domain shift matters: True"],
}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook_runs_and_gives_its_answer(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=300).execute(cwd=NOTEBOOKS)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert all(answer in printed for answer in PRINTED[path.stem]), printed
    assert any("text/html" in output.get("data", {}) for output in outputs)
