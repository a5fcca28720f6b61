# Every target sets up what it needs under .venv and .cache. `make help` lists them.

PYTHON ?= python3
VENV := .venv
PEERS := .cache/peers
BENCHMARKS ?= $(patsubst benchmarks/%/__main__.py,%,$(wildcard benchmarks/*/__main__.py)) throughput
BASE ?= HEAD
INSTALLED := $(VENV)/.installed

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# macOS's make looks a bare command up in the PATH that it started with, unless a shell is named.
SHELL := /usr/bin/env bash

.PHONY: help demo test lint format schemas kafka faults bench constraints

help: ## List the targets.
	@awk -F ':.*## ' 'NF == 2 { printf "%-12s %s\n", $$1, $$2 }' Makefile

demo: $(INSTALLED) ## Show the bundled teams' decisions.
	veche demo

test: $(INSTALLED) ## Run the tests. ARGS goes to pytest.
	pytest $(ARGS)

lint: $(INSTALLED) ## Check style, types, layers, and the Protobuf contract against the commit BASE.
	ruff check
	ruff format --check
	mypy
	lint-imports
	buf lint schemas
	buf format --diff --exit-code schemas
	buf breaking schemas --against '.git#ref=$(BASE),subdir=schemas'

format: $(INSTALLED) ## Format the Python and the Protobuf.
	ruff check --fix-only
	ruff format
	buf format --write schemas

schemas: $(INSTALLED) ## Regenerate the Python messages from the .proto files.
	schemas/generate.sh

kafka: $(INSTALLED) ## Run Apache Kafka on 127.0.0.1:9092. Needs Java 17 and Maven.
	@python -m tools.kafka $(ARGS)

faults: $(INSTALLED) ## Kill workers and servers under load, then check that nothing was lost.
	python -m tests.faults $(ARGS)

constraints: $(INSTALLED) ## Pin every dependency in constraints.txt. ARGS=--upgrade moves the pins.
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt pyproject.toml $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt | $(VENV)/bin/uv
	uv pip install --quiet --python $(VENV) --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(VENV)/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Veche needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet uv
