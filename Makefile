PYTHON ?= python3
BIN := .venv/bin
UV := $(shell command -v uv || echo .tools/bin/uv)
PYTEST := $(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run chat install test test-system lint format system-deps eval chaos bench constraints

run: install
	@exec $(BIN)/balie up --demo $(ARGS)

chat: install
	@exec $(BIN)/balie chat $(ARGS)

install: .venv/.installed

test: install
	$(PYTEST) -m "not system" $(ARGS)

# The slow tests, which drive Balie from outside: they install, start, kill, browse and fuzz it.
test-system: install
	$(PYTEST) -m system $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

eval: install
	$(BIN)/python -m regression $(ARGS)

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

chaos: install
	$(BIN)/python -m tests.crash.chaos $(ARGS)

system-deps:
	sh deploy/install-test-programs.sh

# Pins every dependency for every platform. Add ARGS=--upgrade for newer versions.
constraints: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-annotate --no-header \
		--group dev --output-file constraints.txt pyproject.toml $(ARGS)

.venv/.installed: pyproject.toml constraints.txt | $(UV)
	@$(PYTHON) deploy/check_python.py
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python .venv --constraints constraints.txt --editable . --group dev
	@touch $@

.tools/bin/uv:
	@$(PYTHON) deploy/check_python.py
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
