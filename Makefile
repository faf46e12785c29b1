PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: generate test lint format oracle pages bench proto

generate: $(VENV)/installed
	$(BIN)/ndops generate

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/ndops generate --check

format: $(VENV)/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix --extend-exclude generated .

oracle: $(VENV)/installed-dev
	$(BIN)/python -m tests.oracle.record $(FAMILIES)
	$(BIN)/python -m tests.oracle.record_files
	$(BIN)/python -m tests.oracle.record_graphs
	$(BIN)/python -m tests.oracle.record_single_ops
	$(BIN)/python -m tests.oracle.training

pages: $(VENV)/installed-dev
	$(BIN)/python -m tests.support.pages

# SCHEMA is ND4J's nd4j-op-def.pbtxt. Without it, Maven fetches the jar that holds one.
bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(SCHEMA) $(if $(WRITE),--write)

proto: $(VENV)/installed-dev
	$(BIN)/python -m grpc_tools.protoc -Ischema --descriptor_set_out=schema/op.desc op.proto
	$(BIN)/python -m grpc_tools.protoc -Ischema/tensorflow messages.proto \
		--descriptor_set_out=runtime/ndops_runtime/formats/tensorflow/messages.desc

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ $(VENV)/installed

$(VENV)/installed-bench: $(VENV)/installed-dev
	$(BIN)/python -c "import torchvision, transformers, yaml" 2>/dev/null || $(BIN)/python -m pip install -q -e ".[bench]"
	touch $@

# The tests in .ci/frameworks need torch and JAX. Compiling all of those would take minutes.
.venv-ci/installed: pyproject.toml
	$(PYTHON) -m venv .venv-ci
	.venv-ci/bin/python -m pip install -q --no-compile -e ".[dev,ci]"
	touch $@
