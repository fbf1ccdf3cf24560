VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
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

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) --version || { echo "Install Python $(VERSION), or name it: make PYTHON=PATH"; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/plain: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) -e ".[dev]"
	touch $@ .venv/plain
