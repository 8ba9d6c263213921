PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.DEFAULT_GOAL := help
.PHONY: help install train ui test test-slow lint format bench strength

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "  make %-10s %s\n", $$1, $$2}'

install: $(INSTALLED) ## Make .venv and install into it

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

train: install ## Learn chess from nothing, for two minutes (more flags: ARGS="--minutes 10")
	$(BIN)/tdleaf train $(ARGS)

ui: install ## Show the runs in the MLflow UI
	$(BIN)/tdleaf ui $(ARGS)

test: install ## Run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install ## Run the long tests: crashes, sweeps, the other games, a tracking server, a browser, a built wheel
	$(BIN)/pytest -m slow

lint: install ## Check style, types and the layering of the packages
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: install ## Format the code, and write docs/settings.md from the schema
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	$(BIN)/python docs/make_settings.py

bench: install ## Time the search and training (to race other builds: ARGS="--stockfish PATH --halogen PATH")
	$(BIN)/tdleaf bench $(ARGS)

strength: install ## Train, and play other engines on a clock, for about two hours (ARGS="--engines PATH ...")
	$(BIN)/python benchmarks/strength.py $(ARGS)
