"""The tokenizers: `words`, `paper` and those of Hugging Face."""
