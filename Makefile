PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: generate test lint format oracle pages proto

generate: $(VENV)/installed
	$(BIN)/ndops generate

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/ndops generate --check

format: $(VENV)/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix --extend-exclude generated .

oracle: $(VENV)/installed-dev
	$(BIN)/python -m tests.oracle.record $(FAMILIES)
	$(BIN)/python -m tests.oracle.record_files

pages: $(VENV)/installed-dev
	$(BIN)/python -m tests.support.pages

proto: $(VENV)/installed-dev
	$(BIN)/python -m grpc_tools.protoc -Ischema --descriptor_set_out=schema/op.desc op.proto

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ $(VENV)/installed
