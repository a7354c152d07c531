# Needs Python 3.14 or later and Rust. Everything else is installed into .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist worksteal
SOURCES := $(shell find rust python -type f -not -name '*.pyc' -not -name '*.so') \
	Cargo.toml Cargo.lock pyproject.toml

.PHONY: demo test test-all lint bench measure wheel bare

demo: $(VENV)/binsift.stamp
	$(BIN)/binsift demo

# The quick tier, which needs no server or browser.
test: $(VENV)/binsift.stamp $(VENV)/dev.stamp
	cargo test --locked -p binsift-core
	$(PYTEST) -m "not slow"

# Adds calibration, clusters, servers, the browser, memory, and whatever else is slow.
test-all: test
	$(PYTEST) -m slow

lint: $(VENV)/binsift.stamp $(VENV)/dev.stamp
	cargo fmt --all --check
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-logo --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml binsift._core

# The peers pin older libraries than the tests need, so they get an environment of their own.
bench:
	$(MAKE) measure VENV=$(VENV)/peers

measure: $(VENV)/binsift.stamp $(VENV)/bench.stamp
	$(BIN)/python benches/run.py $(SECTIONS)

wheel: $(VENV)/binsift.stamp

# The wheel alone, as a user gets it: no extras, and away from the checkout. Then the same with the
# oldest Polars that it allows.
bare: $(VENV)/binsift.stamp
	.ci/bare dist/*.whl
	.ci/bare dist/*.whl "$$(grep -o 'polars>=[0-9.]*' pyproject.toml | tr '>' '=')"

$(VENV)/base.stamp: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/pip install --quiet --group build
	touch $@

$(VENV)/dev.stamp $(VENV)/bench.stamp: $(VENV)/%.stamp: $(VENV)/base.stamp
	$(BIN)/pip install --quiet --group $*
	touch $@

# Tests, benchmarks and the demo all run on the installed release wheel.
$(VENV)/binsift.stamp: $(VENV)/base.stamp $(SOURCES)
	rm -rf dist
	$(BIN)/maturin build --release --locked --out dist --interpreter $(BIN)/python
	$(BIN)/pip install --quiet --force-reinstall --no-deps dist/*.whl
	$(BIN)/pip install --quiet "$$(ls dist/*.whl)[all]"
	touch $@
