PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: test quick trials lint conformance cluster agents chaos overnight long bench eval docs lock

# The end-to-end tests often wait, so two of them share each core.
CORES := $(shell nproc 2> /dev/null || sysctl -n hw.ncpu)
WORKERS ?= $(shell expr 2 \* $(CORES))

test: lint
	$(BIN)/pytest -n $(WORKERS) --maxprocesses 16 -m "not trial"

# The tests that start no Tasuki process.
quick: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not trial" tests/unit tests/board

# The long tests that `test` leaves out, such as those in Chromium and the short chaos runs.
# Then a sample of the others with every process in a new interpreter, which shows a missing import.
trials: .venv/.dev
	$(BIN)/pytest -n auto -m trial
	$(BIN)/pytest -n auto -m smoke --no-fork

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Every test that drives a real agent.
conformance: .venv/.dev
	$(BIN)/pytest -n auto tests/conformance

# Several hosts, Ray, and on PostgreSQL the tests that can show a fault of the store.
# The longest tests are in tests/cluster, so they start first.
cluster: .venv/.dev
	$(BIN)/pytest -n auto --postgres tests/cluster tests/board tests/e2e

# The pinned agents that the tests drive, which need Node 22; an MCP server; axe; GitHub's schema; and Hermes.
# The tests never use one that you have installed yourself.
agents: .tools/hermes/bin/hermes
	PATH="$(CURDIR)/.tools/node/bin:$$PATH" npm install --silent --no-save --no-package-lock --prefix .tools \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
		axe-core@4.14.1 @octokit/graphql-schema@16.0.0
	PATH="$(CURDIR)/.tools/node/bin:$$PATH" npm install --silent --no-save --no-package-lock --prefix .tools/mcp \
		@modelcontextprotocol/server-everything@2026.8.31

.tools/hermes/bin/hermes:
	$(PYTHON) -m venv .tools/hermes
	.tools/hermes/bin/pip install --quiet --disable-pip-version-check hermes-agent==0.19.0

chaos: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m support.chaos --tasks 1000 --kills 500
	PYTHONPATH=tests $(BIN)/python -m support.chaos_git --tasks 60 --files 2000 --kills 300

overnight: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m support.overnight

# The combinations that CI has no time for, such as every dishonest pass with every framework.
long: .venv/.dev
	$(BIN)/pytest -n auto tests/long

bench: .venv/.dev agents
	$(BIN)/python bench/run.py
	$(BIN)/python bench/fleet.py
	$(BIN)/python bench/postgres.py

# Small goals with hidden tests, for a real model: make eval RUNNER=api MODEL=PROVIDER:NAME
# ARGS takes the further options of evals/run.py.
eval: .venv/.dev
	$(BIN)/python evals/run.py $(if $(RUNNER),--runner '$(RUNNER)') $(if $(MODEL),--model '$(MODEL)') $(ARGS)

docs: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m support.command_reference > docs/commands.md

# Pins every dependency at its latest version.
lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tasuki needs Python 3.11 or later. Set PYTHON to one.")'
	@echo "Installing Tasuki into $(CURDIR)/.venv"
	@$(PYTHON) -m venv .venv
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
