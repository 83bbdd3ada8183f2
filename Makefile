PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-lowest lint bench reference

demo: $(VENV)/.run
	$(BIN)/mmm examples/demo.mmm --seed 1
	$(BIN)/mmm examples/two_voices.mmm --seed 1
	$(BIN)/mmm examples/minuet.mmm --seed 1

test: $(VENV)/.test
	$(BIN)/pytest -q

# Left out of test-lowest for their time, by file name so that their folders may change.
LONG_TESTS := checker coherence conclusions docs examples folders hidden_enumerated hidden_peer \
	hidden_resources hmm_training limits mixture_learning music_scripts pinning pipeline \
	saul_jordan wheel
LOWEST := $(VENV)/lowest

# The test tools stay recent: only what mmmlang itself needs is held to its lower bound.
test-lowest: $(VENV)/.lowest
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
		--extra cluster pyproject.toml --output-file $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/pins.txt \
		--editable ".[test]"
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/pytest -q \
		-k "$(foreach name,$(LONG_TESTS),not test_$(name).py and) not depend_on_the"

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyDTMC asks for an old numpy, but what is timed of it runs on ours.
bench: $(VENV)/.bench
	$(BIN)/pip install --quiet --no-deps PyDTMC
	$(BIN)/python -m benchmarks

reference: $(VENV)/.run
	$(BIN)/python tools/reference.py

$(VENV)/.run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.%: $(VENV)/.run
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
