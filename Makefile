# Every target sets up what it needs under .venv and .cache. `make help` lists them.

PYTHON ?= python3
# Many tests wait for a server, so more of them run at once than a small machine has cores.
JOBS ?= 3
VENV := .venv
PEERS := .cache/peers
BENCHMARKS ?= $(sort throughput reasoner.aggregates $(patsubst benchmarks/%/__main__.py,%,$(wildcard benchmarks/*/__main__.py)))
# Every field that `make schemas` has seen. To break the contract on purpose, delete this file first.
CONTRACT := schemas/contract.binpb
INSTALLED := $(VENV)/.installed

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# macOS's make looks a bare command up in the PATH that it started with, unless a shell is named.
SHELL := /usr/bin/env bash

.PHONY: help demo example test lint format schemas dashboards reference kafka faults bench constraints

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z]+:/ { printf "%-12s %s\n", $$1, $$2 }' Makefile

demo: $(INSTALLED) ## Show the bundled teams' decisions.
	veche demo

example: $(INSTALLED) ## Decide claims from real Kafka and Debezium. Needs Java 17 and Maven.
	@python -m examples.claims

# Tests start hundreds of threads, and glibc would keep what each has freed in an arena of its own.
test: $(INSTALLED) ## Run the tests. ARGS goes to pytest.
	MALLOC_ARENA_MAX=2 pytest --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(INSTALLED) ## Check style, types, layers, and that the Protobuf contract is not broken.
	ruff check
	ruff format --check
	mypy
	lint-imports
	buf lint schemas
	buf format --diff --exit-code schemas
	buf breaking schemas --against $(CONTRACT)

format: $(INSTALLED) ## Format the Python and the Protobuf.
	ruff check --fix-only
	ruff format
	buf format --write schemas

schemas: $(INSTALLED) ## Regenerate the Python messages from the .proto files.
	if [ -f $(CONTRACT) ]; then buf breaking schemas --against $(CONTRACT); fi
	buf build schemas --exclude-source-info --output $(CONTRACT)
	schemas/generate.sh

dashboards: $(INSTALLED) ## Regenerate the Grafana dashboards from tools/dashboards.py.
	python -m tools.dashboards

reference: $(INSTALLED) ## Regenerate the Python reference from the docstrings, and the AsyncAPI document.
	python -m tools.python_reference
	python -m tools.asyncapi_reference

kafka: $(INSTALLED) ## Run Apache Kafka on 127.0.0.1:9092. Needs Java 17 and Maven.
	@python -m tools.kafka $(ARGS)

faults: $(INSTALLED) ## Kill workers and servers under load, then check that nothing was lost.
	python -m tests.faults $(ARGS)

bench: $(PEERS)/.installed ## Run the benchmarks, or those that BENCHMARKS names, beside their peers.
	set -e; for name in $(BENCHMARKS); do PATH="$(CURDIR)/$(PEERS)/bin:$$PATH" python -m benchmarks.$$name $(ARGS); done

constraints: $(VENV)/bin/uv ## Pin every dependency in constraints.txt. ARGS=--upgrade moves the pins.
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt pyproject.toml $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt | $(VENV)/bin/uv
	uv pip install --quiet --python $(VENV) --constraint constraints.txt --editable '.[dev]'
	@touch $@

# The peers have requirements of their own, which constraints.txt must not bind.
$(PEERS)/.installed: pyproject.toml benchmarks/requirements.txt | $(VENV)/bin/uv
	uv venv --quiet --allow-existing --python $(VENV)/bin/python $(PEERS)
	uv pip install --quiet --python $(PEERS) --editable '.[dev]' --requirement benchmarks/requirements.txt
	@touch $@

$(VENV)/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Veche needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet uv
