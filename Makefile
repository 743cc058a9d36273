PYTHON ?= python3
BIN := .venv/bin
BENCH ?= peers logs commands inputs outputs python
# EMR's system Python, which runs the bootstrap's installer. It is also the last with a wheel of nysol.
OLD_PYTHON := build/python3.11

.PHONY: demo test test-browser test-cluster bench lint

demo: .venv/installed
	$(BIN)/mrfsm mine scripts/demo.txt -H hierarchies/demo.tsv -s 4 -g 1 --min-length 2 --closed

test: .venv/installed-dev
	$(BIN)/pytest -n auto

# Needs chromium on the PATH.
test-browser: .venv/installed-dev
	$(BIN)/pytest tests/browser

# Needs what scripts/test-cluster/run needs. The tests have no network, so what they install is
# fetched first.
test-cluster: .venv/installed-dev .venv/installed-test-cluster $(OLD_PYTHON)/installed
	$(BIN)/python -m tests.cluster.mirror_packages
	scripts/pack-environment build/environment.tar.gz
	scripts/test-cluster/run $(BIN)/pytest tests/cluster -n 2 --dist loadgroup --durations 10

bench: .venv/installed-dev build/peers/installed
	$(BIN)/python scripts/bench $(BENCH)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q mrfsm jobs
	touch $@

# One extra of setup.cfg.
.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

$(OLD_PYTHON)/installed:
	rm -rf $(OLD_PYTHON)
	scripts/install-python 3.11 $(OLD_PYTHON)
	touch $@

build/peers/installed: scripts/bench/peers.txt $(OLD_PYTHON)/installed
	$(OLD_PYTHON)/bin/python -m venv --clear build/peers
	build/peers/bin/pip install --quiet -r $<
	touch $@
