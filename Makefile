PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt

.PHONY: run test environment fuzz lint bench pins

run: .venv/run.stamp
	@exec $(BIN)/linsep serve $(ARGS)

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# With nginx, PgBouncer, promtool, TLS, a full disk, a partition and other processors' kernels. Some need root.
environment: .venv/dev.stamp
	$(BIN)/pytest tests/environment $(ARGS)

# Schemathesis, with so many examples for each operation.
fuzz: .venv/dev.stamp
	FUZZ_EXAMPLES=$(or $(EXAMPLES),200) $(BIN)/pytest --timeout 3600 tests/service/test_schema_fuzzing.py

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Needs an idle machine. docs/performance/README.md says what each part needs.
bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks.$(or $(PART),interfaces) $(ARGS)

# Pins what is installed in .venv.
pins:
	$(BIN)/pip list --format freeze --exclude linsep --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/run.stamp
