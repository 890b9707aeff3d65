"""The synthetic example that `selfrep demo` audits."""

from pathlib import Path


def example_folder() -> Path:
    """A wheel carries a copy of the repository's `data/`; an editable install uses that folder itself."""
    package = Path(__file__).parents[1]
    return package / "data" if (package / "data").is_dir() else package.parents[1] / "data"
