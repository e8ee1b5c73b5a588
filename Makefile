# Which build of torch to install: cpu, or one of uv's GPU backends, such as auto or cu132.
TORCH ?= cpu
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin

.PHONY: demo test lint install pins bench bench-series bench-serving faults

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

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	@$(UV) venv --clear --quiet .venv || { echo "anomalyd needs Python $$(cat .python-version)," \
		"which is not installed and could not be fetched. Install it, and run make again."; exit 1; }
	@backend=--torch-backend=$(TORCH); \
	if ! UV_HTTP_RETRIES=0 $(UV) pip install --python .venv --quiet --dry-run --no-deps $$backend \
		--constraint constraints.txt torch 2>.venv/torch.log; then backend=; \
		echo "torch's $(TORCH) build cannot be fetched (.venv/torch.log says why), so PyPI's is" \
			"installed. On Linux that brings about 5 GB of CUDA libraries."; fi; \
	echo $$backend > .venv/torch-option
	$(UV) pip install --python .venv $$(cat .venv/torch-option) --compile-bytecode \
		--constraint constraints.txt --editable '.[dev]'
	touch $@

# Made outside this folder, where pyenv would insist on .python-version. Any Python will do.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv

# Moves every pin to its latest release. torch brings its own pins of the CUDA libraries.
pins: | $(UV)
	{ echo "# The versions that make, CI and the Docker image install. 'make pins' renews them."; \
	$(UV) pip compile pyproject.toml --extra dev --quiet --no-header --no-annotate \
		| grep -Ev '^(nvidia-|cuda-|triton=)'; } > constraints.txt

# The secrets for docker compose. An existing file is left as it is.
.env:
	umask 077 && for name in POSTGRES_PASSWORD ANOMALYD_ADMIN_KEY; do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; done > $@
