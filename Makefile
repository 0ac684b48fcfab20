# The Python that makes .venv. By default the one that .python-version names, or else a python3 that is new enough.
PYTHON ?=
ARGS ?=
PYTEST = .venv/bin/pytest
FUZZ_PYTHON = build/fuzz/bin/python

.PHONY: run test lint lab lab-smoke system-test executable bench fuzz demo screenshots always
run: .venv/run
	@.venv/bin/zhtop $(ARGS)

test: .venv/dev
	$(PYTEST) -n 4 $(ARGS)

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# From here on: root, on Debian 12.
lab: .venv/dev
	tools/debian-packages.sh lab
	$(PYTEST) tests/lab $(ARGS)

lab-smoke: .venv/dev
	tools/debian-packages.sh lab
	$(PYTEST) tests/lab -m smoke $(ARGS)

system-test: .venv/dev
	tools/debian-packages.sh system
	$(PYTEST) tests/system -n 3 --dist loadfile $(ARGS)

executable:
	tools/build-executable.sh

bench: .venv/dev
	tools/debian-packages.sh bench
	tools/conda-env.sh build/peers htop btop glances
	PATH="$(CURDIR)/build/peers/bin:$$PATH" .venv/bin/python -m tests.bench $(ARGS)

fuzz: build/fuzz/ready
	$(FUZZ_PYTHON) -m tests.fuzz recording -max_total_time=600 $(ARGS)
	$(FUZZ_PYTHON) -m tests.fuzz ring -max_total_time=600 $(ARGS)

demo: .venv/dev
	tools/debian-packages.sh lab
	.venv/bin/python -m tools.make_demo

screenshots: .venv/dev
	tools/debian-packages.sh screenshots
	.venv/bin/python -m tools.screenshots

# atheris has no build for Python 3.15. pip refuses zhtop on 3.14, so the fuzzer imports it from the checkout.
build/fuzz/ready: pyproject.toml
	tools/conda-env.sh build/fuzz python=3.14 pip
	tools/dependencies.sh $(FUZZ_PYTHON) > build/fuzz/requirements.txt
	$(FUZZ_PYTHON) -m pip install --quiet --root-user-action=ignore --requirement build/fuzz/requirements.txt atheris
	@touch $@

NEEDED := $(shell cat .python-version)
TOO_OLD = zhtop needs Python $(NEEDED): install it and put python$(NEEDED) on PATH or in PYTHON=, \
	or build dist/zhtop, which needs no Python, with 'make executable'
new_python = $(or $(shell tools/find-python.sh $(or $(PYTHON),python$(NEEDED) python3)),$(error $(TOO_OLD)))
venv_works = $(and $(wildcard .venv/bin/pip),$(shell tools/find-python.sh .venv/bin/python))

# Checked at every run: a .venv whose Python is too old or gone is made anew, and a PYTHON that is too old is refused.
.venv/pyvenv.cfg: always
	@: $(if $(PYTHON),"$(new_python)")
	$(if $(venv_works),,"$(new_python)" -m venv --clear .venv)

.venv/run: pyproject.toml .venv/pyvenv.cfg
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml .venv/pyvenv.cfg
	.venv/bin/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/run
