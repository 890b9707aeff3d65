PYTHON ?= python3
BIN := .venv/bin
WORK := benchmarks/.work

.PHONY: demo test lint models peers

demo: .venv/.installed
	$(BIN)/selfrep demo

# Tests that need torch, Chromium or the public data skip, with the reason, where those are missing.
test: .venv/.installed-dev
	$(BIN)/pytest $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Adds torch and transformers, for `generate`, `finetune` and their tests. TORCH can name a version.
TORCH ?= torch
models: .venv/.installed-models

# The peers of benchmarks/, each where its own pins cannot clash with ours.
peers:
	$(PYTHON) -m venv $(WORK)/peers
	$(WORK)/peers/bin/pip install --quiet infini-gram tokengrams transformers numpy
	$(PYTHON) -m venv $(WORK)/diversity
	$(WORK)/diversity/bin/pip install --quiet --no-deps diversity
	$(WORK)/diversity/bin/pip install --quiet nltk numpy tqdm
	$(PYTHON) -m venv $(WORK)/datatrove
	$(WORK)/datatrove/bin/pip install --quiet datatrove "xxhash<4" spacy nltk orjson regex tokenizers

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev,hf,cluster]"
	touch $@

.venv/.installed-models: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev,hf,cluster,models]" "$(TORCH)"
	touch $@ .venv/.installed-dev
