PYTHON ?= python3
ARGS ?=
PYTEST = .venv/bin/pytest $(ARGS)

.PHONY: run test lint lab system-test executable bench fuzz demo screenshots
run: .venv/run
	@.venv/bin/zhtop $(ARGS)

test: .venv/dev
	$(PYTEST)

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# From here on: root, on Debian 12.
lab: .venv/dev
	tools/debian-packages.sh lab
	$(PYTEST) tests/lab

system-test: .venv/dev
	tools/debian-packages.sh system
	$(PYTEST) tests/system

executable:
	tools/build-executable.sh

bench: .venv/dev
	tools/debian-packages.sh bench
	test -d build/peers || micromamba create --quiet --yes --prefix build/peers --channel conda-forge htop btop glances
	PATH="$(CURDIR)/build/peers/bin:$$PATH" .venv/bin/python -m tests.bench $(ARGS)

fuzz: .venv/dev
	.venv/bin/pip install --quiet atheris
	.venv/bin/python -m tests.fuzz recording -max_total_time=600
	.venv/bin/python -m tests.fuzz ring -max_total_time=600

demo: .venv/dev
	tools/debian-packages.sh lab
	.venv/bin/python -m tools.make_demo

screenshots: .venv/dev
	tools/debian-packages.sh screenshots
	.venv/bin/python -m tools.screenshots

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/run
