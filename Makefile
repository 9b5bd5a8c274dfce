PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST = $(BIN)/pytest -n auto --dist loadgroup $(PYTEST_ARGS)
SLOW := slow or spark or consumers

.PHONY: demo test test-slow lint docs

demo: $(VENV)/.with-package
	@$(BIN)/biotope build
	@$(BIN)/biotope view

test: $(VENV)/.with-test
	$(PYTEST) -m "not ($(SLOW))"

test-slow: $(VENV)/.with-test
	$(PYTEST) -m "$(SLOW)"

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.with-test
	BIOTOPE_WRITE_DOCS=1 $(BIN)/pytest -q -k generated

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-package: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
