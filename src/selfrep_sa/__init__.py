"""Find the phrases a summarizer repeats, trace them to its training data, and clean them out."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so this import is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
