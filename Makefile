PYTHON ?= python3
ARGS ?=

.PHONY: run test lint
run: .venv/run
	@.venv/bin/zhtop $(ARGS)

test: .venv/dev
	.venv/bin/pytest

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/run
