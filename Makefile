PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
# One more than the cores, since tests also wait for the disk and for tmux.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

.PHONY: demo test lint test-slow test-crashes test-agents test-install bench docs snapshots pins

demo: $(READY)
	$(BIN)/cockpit demo

# The tests start cockpit hundreds of times, and each start would compile it where Python writes no bytecode.
test: lint
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: $(READY)
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal -m slow

test-crashes: $(READY)
	nice $(BIN)/pytest -q -n auto -m crashes tests/resilience

test-agents: $(READY)
	tests/real_agents/run.sh

test-install: $(READY)
	tests/install/run.sh

bench: $(READY)
	$(BIN)/python benchmarks/targets.py

docs: $(READY)
	$(BIN)/python docs/make_keys.py
	$(BIN)/python docs/make_screen.py

snapshots: $(READY)
	$(BIN)/pytest -q tests/ui --snapshot-update

pins: $(READY)
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
