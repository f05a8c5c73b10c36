PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo setup test test-all lint

demo: .venv/service-installed  ## The service, the emulator and a generated drive together
	$(BIN)/hexacue demo

setup: .venv/all-installed  ## .venv/bin/hexacue, with every extra

test: setup  ## The quick tests
	$(BIN)/pytest -n 2 -m "not slow"

test-all: setup  ## The slow tests too
	$(BIN)/pytest -n 2

lint: setup  ## Style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Hexacue needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/service-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/all-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[offline,dev]'
	@touch $@ .venv/service-installed
