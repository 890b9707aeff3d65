PYTHON ?= python3
BIN := .venv/bin
WORK := benchmarks/.work

.PHONY: demo test lint docs oldest models peers

demo: .venv/.installed
	$(BIN)/selfrep demo

# Tests that need torch, Chromium or the public data skip, with the reason, where those are missing.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.installed-dev
	$(BIN)/python tools/api_reference.py

# Runs the demo on the lowest version of each library that pyproject.toml allows.
oldest: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/oldest
	$(BIN)/uv pip install --quiet --python build/oldest --resolution lowest-direct .
	build/oldest/bin/selfrep demo -o build/oldest/demo
	build/oldest/bin/selfrep index data/train.jsonl -o build/oldest/index
	build/oldest/bin/selfrep profile build/oldest/index -o build/oldest/profile
	build/oldest/bin/selfrep clean data/train.jsonl -o build/oldest/plan
	build/oldest/bin/selfrep clean data/train.jsonl --apply build/oldest/plan/plan.csv -o build/oldest/cleaned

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
