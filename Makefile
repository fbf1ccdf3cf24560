PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install generated

demo: .venv/plain
	$(BIN)/rarebird demo --force

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

install: .venv/dev

generated: .venv/dev
	$(BIN)/python scripts/reference.py
	$(BIN)/python scripts/stubs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@ .venv/plain
