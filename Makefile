PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench bench-series bench-serving faults

demo: .venv/installed
	$(BIN)/anomalyd demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is the folder of public data sets that docs/benchmarks.md describes.
bench: .venv/installed
	$(BIN)/python -m benchmarks.tabular --data "$(or $(DATA),$(error set DATA))" $(ARGS)

bench-series: .venv/installed
	$(BIN)/python -m benchmarks.series --data "$(or $(DATA),$(error set DATA))" $(ARGS)

bench-serving: .venv/installed
	$(BIN)/python -m benchmarks.serving $(ARGS)

faults: .venv/installed
	$(BIN)/python -m benchmarks.faults $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The secrets for docker compose. An existing file is left as it is.
.env:
	umask 077 && for name in POSTGRES_PASSWORD ANOMALYD_ADMIN_KEY; do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; done > $@
